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

// wgs84 is the code of latitude and longitude where a file states no other.
const wgs84 = 4326

// System is a coordinate reference system.
type System struct {
	EPSG uint16
	// IsGeographic is true of one in degrees, and false of a projection.
	IsGeographic bool
}

// mapping is what a grid mapping says. It is zero for an array without one.
type mapping struct {
	System
	// isShifted says that its degrees count from another pole or meridian than the Earth's.
	isShifted bool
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
	metreText     = regexp.MustCompile(`(?i)^(?:m|met(?:er|re)s?)$`)
	kilometreText = regexp.MustCompile(`(?i)^(?:km|kilomet(?:er|re)s?|1000 ?m(?:et(?:er|re)s?)?)$`)
	footText      = regexp.MustCompile(`(?i)^(?:US[_ ]survey[_ ])?(?:ft|foot|feet)$|^0\.3048\d* met(?:er|re)$`)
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
	case areDegrees:
		return System{wgs84, true}, 1
	case !areOthers || lengthUnitOf(north.units) != unit:
	case m.IsGeographic && (unit == unstated || strings.HasPrefix(east.units, "degree")):
		return m.System, 1
	case m.IsGeographic || unit == other:
	case unit == unstated || unit == m.lengthUnit || m.lengthUnit == unstated && unit != kilometres:
		return m.System, 1
	case unit == kilometres && (m.lengthUnit == metres || m.lengthUnit == unstated):
		return m.System, 1000
	}
	return System{}, 0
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
	wktUnit  = regexp.MustCompile(`(?s)^.*UNIT\["([^"]*)"`)
	codeText = regexp.MustCompile(`(?i)^\[?"?(?:EPSG:+)?(\d+)"?\]?$`)
)

func readMapping(a attribute.Set) mapping {
	name := a.Text("grid_mapping_name")
	m := mapping{isShifted: strings.HasPrefix(name, "rotated_")}
	wkt := cmp.Or(a.Text("crs_wkt"), a.Text("spatial_ref"))
	if found := wktCode.FindStringSubmatch(wkt); found != nil {
		m.System = System{parseCode(found[2]), found[1] != "PROJC"}
	}
	for _, attribute := range []string{"epsg_code", "epsg", "EPSG_code", "EPSG"} {
		if found := codeText.FindSubmatch(a.Values[attribute]); found != nil && m.EPSG == 0 {
			m.EPSG = parseCode(string(found[1]))
			m.IsGeographic = name == "latitude_longitude" || m.EPSG == wgs84
		}
	}
	m.IsGeographic = m.IsGeographic && m.EPSG != 0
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
