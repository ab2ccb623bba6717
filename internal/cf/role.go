package cf

import (
	"regexp"
	"strings"

	"h5fuse/internal/attribute"
)

// Role is what CF identifies a coordinate as.
type Role uint8

// The roles. Latitude and Longitude are in degrees on the Earth. X and Y are any other horizontal axes, such as
// those of a projection or of a rotated pole.
const (
	NoRole Role = iota
	Time
	Latitude
	Longitude
	X
	Y
)

var (
	northUnits  = regexp.MustCompile(`(?i)^degrees?[_ ]?(?:north|n)$`)
	eastUnits   = regexp.MustCompile(`(?i)^degrees?[_ ]?(?:east|e)$`)
	degreeUnits = regexp.MustCompile(`(?i)^deg(?:rees?)?$`)
)

var rolesByStandardName = map[string]Role{
	"time": Time, "latitude": Latitude, "longitude": Longitude,
	"projection_x_coordinate": X, "projection_x_angular_coordinate": X, "grid_longitude": X,
	"projection_y_coordinate": Y, "projection_y_angular_coordinate": Y, "grid_latitude": Y,
}

var rolesByAxis = map[string]Role{"T": Time, "X": X, "Y": Y}

// RoleNamed is the one that a name such as lat commonly stands for.
func RoleNamed(name string) Role {
	switch strings.ToLower(name) {
	case "time":
		return Time
	case "lat", "latitude":
		return Latitude
	case "lon", "longitude":
		return Longitude
	}
	return NoRole
}

// RoleOf a coordinate goes by its attributes. Its name counts only where those say no more than "degrees".
func RoleOf(name string, a attribute.Set) Role {
	units := strings.TrimSpace(a.Text("units"))
	stated := rolesByStandardName[a.Text("standard_name")]
	named := RoleNamed(name)
	inDegrees := degreeUnits.MatchString(units)
	switch {
	case stated == X || stated == Y || stated == Time:
		return stated
	case northUnits.MatchString(units):
		return Latitude
	case eastUnits.MatchString(units):
		return Longitude
	case stated != NoRole && (inDegrees || units == ""):
		return stated
	case inDegrees && (named == Latitude || named == Longitude):
		return named
	}
	if _, isTime := ClockOf(units, a.Text("calendar")); isTime {
		return Time
	}
	return rolesByAxis[strings.ToUpper(a.Text("axis"))]
}
