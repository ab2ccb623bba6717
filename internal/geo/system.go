package geo

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
)

const (
	// wgs84 is the code of latitude and longitude where a file states no other.
	wgs84 = 4326
	// EPSG's codes in this range are all in degrees. So are some others, which only their WKT tells.
	firstGeographic, lastGeographic = 4120, 4326
)

// System is a coordinate reference system.
type System struct {
	EPSG uint16
	// IsGeographic is true of one in degrees, and false of a projection.
	IsGeographic bool
	// Unit, unless 0, is EPSG's code for that of the positions, where the file does not say which the system has.
	Unit uint16
}

// mapping is what a grid mapping says. It is zero for an array without one.
type mapping struct {
	System
	// isShifted says that its degrees count from another pole or meridian than the Earth's.
	isShifted bool
	// isStated says that it names a system, and one that is not just WGS 84.
	isStated bool
	// lengthUnit is that of a projection, if the mapping states it.
	lengthUnit lengthUnit
}

type lengthUnit uint8

const (
	unstated lengthUnit = iota
	metres
	kilometres
	feet
	other
)

var (
	metreText      = regexp.MustCompile(`(?i)^(?:m|met(?:er|re)s?)$`)
	kilometreText  = regexp.MustCompile(`(?i)^(?:km|kilomet(?:er|re)s?|1000 ?m(?:et(?:er|re)s?)?)$`)
	footText       = regexp.MustCompile(`(?i)^(?:US[_ ]survey[_ ])?(?:ft|foot|feet)$|^0\.3048\d* met(?:er|re)$`)
	surveyFootText = regexp.MustCompile(`(?i)^US|^0\.3048006`)
)

func lengthUnitOf(text string) lengthUnit {
	switch {
	case text == "":
		return unstated
	case metreText.MatchString(text):
		return metres
	case kilometreText.MatchString(text):
		return kilometres
	case footText.MatchString(text):
		return feet
	}
	return other
}

// systemOf some axes is zero unless it is certain. The factor turns their positions into its units.
func (m *mapping) systemOf(east, north *axis) (system System, factor float64) {
	areDegrees := east.role == cf.Longitude && north.role == cf.Latitude
	areOthers := east.role == cf.X && north.role == cf.Y
	unit := lengthUnitOf(east.units)
	switch {
	case m.isShifted:
	case areDegrees && m.IsGeographic:
		return m.System, 1
	case areDegrees && !m.isStated:
		return System{EPSG: wgs84, IsGeographic: true}, 1
	case !areOthers || lengthUnitOf(north.units) != unit:
	case m.IsGeographic && (unit == unstated || strings.HasPrefix(east.units, "degree")):
		return m.System, 1
	case m.IsGeographic || unit == other:
	case unit == unstated || unit == m.lengthUnit:
		return m.System, 1
	case m.lengthUnit == unstated:
		return m.inUnit(unit, east.units)
	case unit == kilometres && m.lengthUnit == metres:
		return m.System, 1000
	}
	return System{}, 0
}

// inUnit overrides a system's unit, which a code alone does not tell.
func (s System) inUnit(unit lengthUnit, spelt string) (_ System, factor float64) {
	const metre, foot, surveyFoot = 9001, 9002, 9003
	switch {
	case unit != feet:
		s.Unit = metre
	case surveyFootText.MatchString(spelt):
		s.Unit = surveyFoot
	default:
		s.Unit = foot
	}
	if unit == kilometres {
		return s, 1000
	}
	return s, 1
}

// sharedMapping is nil if the members of a join differ in theirs, as tiles in two zones of UTM do.
func sharedMapping(ctx context.Context, a *array.Array, axisName string) (*mapping, error) {
	members := a.MembersRead()
	mappings := make([]mapping, len(members))
	err := catalog.InParallel(a.Origin(), len(members), func(i int) (err error) {
		mappings[i], err = mappingOf(ctx, catalog.FirstDataset(members[i]), axisName)
		return err
	})
	if err != nil || len(slices.Compact(mappings)) > 1 {
		return nil, err
	}
	return &mappings[0], nil
}

func mappingOf(ctx context.Context, d *catalog.Dataset, axisName string) (mapping, error) {
	attributes, err := attribute.Load(ctx, d, attribute.Small)
	name := mappingName(attributes.Text("grid_mapping"), axisName)
	if name == "" || err != nil {
		return mapping{}, err
	}
	variable, _, err := d.Referred(ctx, name)
	if variable == nil || err != nil {
		return mapping{}, err
	}
	attributes, err = attribute.Load(ctx, variable, attribute.Small)
	return readMapping(attributes), err
}

// mappingName also takes CF's longer form, "crsA: x y crsB: lat lon".
func mappingName(text, axisName string) string {
	words := strings.Fields(text)
	if len(words) == 1 {
		return words[0]
	}
	current := ""
	for _, word := range words {
		if name, isName := strings.CutSuffix(word, ":"); isName {
			current = name
		} else if word == axisName {
			return current
		}
	}
	return ""
}

var (
	// wktCode is that of the whole system, which stands last and inside only the outermost brackets.
	wktCode = regexp.MustCompile(`(?s)^\s*(PROJC|GEO[GD]C)R?S\[.*,\s*(?:AUTHORITY|ID)\["EPSG",\s*"?(\d+)"?\]\s*(?:,\s*REMARK\["[^"]*"\]\s*)?\]\s*$`)
	// wktUnit finds the last unit, which in a projection is that of its axes.
	wktUnit   = regexp.MustCompile(`(?s)^.*UNIT\["([^"]*)"`)
	wgs84Text = regexp.MustCompile(`(?i)^\s*GEO[GD]CR?S\["(?:GCS_)?WGS[ _]?(?:19)?84`)
	codeText  = regexp.MustCompile(`(?i)^\[?"?(?:EPSG:+)?(\d+)"?\]?$`)
)

func readMapping(a attribute.Set) mapping {
	name := a.Text("grid_mapping_name")
	m := mapping{isShifted: strings.HasPrefix(name, "rotated_")}
	wkt := cmp.Or(a.Text("crs_wkt"), a.Text("spatial_ref"))
	if found := wktCode.FindStringSubmatch(wkt); found != nil {
		m.System = System{EPSG: parseCode(found[2]), IsGeographic: found[1] != "PROJC"}
	}
	for _, attribute := range []string{"epsg_code", "epsg", "EPSG_code", "EPSG"} {
		if found := codeText.FindSubmatch(a.Values[attribute]); found != nil && m.EPSG == 0 {
			m.EPSG = parseCode(string(found[1]))
			m.IsGeographic = name == "latitude_longitude" || name == "" && m.EPSG >= firstGeographic && m.EPSG <= lastGeographic || m.EPSG == wgs84
		}
	}
	m.IsGeographic = m.IsGeographic && m.EPSG != 0
	m.isStated = m.EPSG != 0 || wkt != "" && !wgs84Text.MatchString(wkt)
	if found := wktUnit.FindStringSubmatch(wkt); found != nil {
		m.lengthUnit = lengthUnitOf(found[1])
	}
	if meridian := a.Numbers("longitude_of_prime_meridian"); m.EPSG == 0 && len(meridian) == 1 && meridian[0].Float != 0 {
		m.isShifted = true
	}
	return m
}

// parseCode is 0 for one that a GeoTIFF cannot hold.
func parseCode(digits string) uint16 {
	const first, last = 1024, 32766
	code, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || code < first || code > last {
		return 0
	}
	return uint16(code)
}
