package geo

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
	"h5fuse/internal/coordinate"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

const (
	// maxSide of a map has its coordinates held in memory. A longer array is no map.
	maxSide = 4 << 20
	// unevenness, as a share of a cell, is allowed for coordinates that were rounded. A Gaussian grid has more.
	unevenness = 0.005
)

// axis is one of the two of a map.
type axis struct {
	number      int // among the array's
	name, units string
	role        cf.Role
	// positions run one way, or else there are none. Longitudes go on past the seam.
	positions []float64
	bits      int // of the floats that they were
	// isCurved says that the positions hold only along one line through the middle of the map.
	isCurved bool
}

func (x *axis) runsEast() bool  { return x.role == cf.Longitude || x.role == cf.X }
func (x *axis) runsNorth() bool { return x.role == cf.Latitude || x.role == cf.Y }

// step is the mean one, or 0.
func (x *axis) step() float64 {
	if len(x.positions) < 2 {
		return 0
	}
	return (x.decimal(len(x.positions)-1) - x.decimal(0)) / float64(len(x.positions)-1)
}

func (x *axis) spacing() float64 { return math.Abs(x.step()) }

func (x *axis) limits() (least, greatest float64) {
	first, last := x.decimal(0), x.decimal(len(x.positions)-1)
	return min(first, last), max(first, last)
}

// decimal is what the writer of a float32 such as 0.1 has meant.
func (x *axis) decimal(i int) float64 {
	meant, _ := strconv.ParseFloat(strconv.FormatFloat(x.positions[i], 'g', -1, x.bits), 64) // it has just been spelt
	return meant
}

func (x *axis) isRegular() bool {
	step := x.step()
	if step == 0 || x.isCurved {
		return false
	}
	tolerance := unevenness * math.Abs(step)
	if least, greatest := x.limits(); x.bits == 32 {
		const float32Precision = 1.0 / (1 << 23)
		tolerance += min(float32Precision*max(-least, greatest), math.Abs(step)/2)
	}
	first := x.decimal(0)
	for i, position := range x.positions {
		if math.Abs(position-(first+float64(i)*step)) > tolerance {
			return false
		}
	}
	return true
}

// survey looks at the coordinates of an array.
type survey struct {
	unpacker *physical.Unpacker
	array    *array.Array
}

// horizontalAxes are the last two, by their own coordinates or else by auxiliary ones. Either may be nil.
func (s survey) horizontalAxes(ctx context.Context) (east, north *axis, err error) {
	axes, err := s.array.Axes(ctx)
	if err != nil {
		return nil, nil, err
	}
	var own []coordinate.Variable
	for number := len(axes) - 2; number < len(axes); number++ {
		v, err := coordinate.OfAxis(ctx, axes[number], number)
		if err != nil {
			return nil, nil, err
		}
		if v != nil {
			own = append(own, *v)
		}
	}
	east, north, err = s.pairAmong(ctx, own)
	if east != nil && north != nil || err != nil {
		return east, north, err
	}
	auxiliaries, err := coordinate.Auxiliaries(ctx, s.array)
	if err != nil {
		return nil, nil, err
	}
	return s.pairAmong(ctx, auxiliaries)
}

func (s survey) pairAmong(ctx context.Context, variables []coordinate.Variable) (east, north *axis, err error) {
	for _, v := range variables {
		x, err := s.axisOf(ctx, v)
		switch {
		case err != nil:
			return nil, nil, err
		case x == nil:
		case x.runsEast() && east == nil:
			east = x
		case x.runsNorth() && north == nil:
			north = x
		}
	}
	if east != nil && north != nil && east.number == north.number {
		return nil, nil, nil // a track, or a section
	}
	return east, north, nil
}

// axisOf returns nil unless a variable is horizontal, and varies along the last two axes. If it varies along both,
// latitude stands for the rows and longitude for the columns.
func (s survey) axisOf(ctx context.Context, v coordinate.Variable) (*axis, error) {
	attributes, err := attribute.Load(ctx, v.Array, attribute.Small)
	if err != nil {
		return nil, err
	}
	x := &axis{name: v.Name, units: strings.TrimSpace(attributes.Text("units")), isCurved: len(v.Axes) > 1}
	x.role, err = s.roleOf(ctx, v.Name, attributes)
	if err != nil || !x.runsEast() && !x.runsNorth() || !physical.IsNumeric(v.Array.ElementType()) {
		return nil, err
	}
	rows, columns := len(s.array.Shape())-2, len(s.array.Shape())-1
	hasRows, hasColumns := slices.Contains(v.Axes, rows), slices.Contains(v.Axes, columns)
	switch {
	case hasRows && (!hasColumns || x.runsNorth()):
		x.number = rows
	case hasColumns:
		x.number = columns
	default:
		return nil, nil
	}
	if s.array.Shape()[x.number] > maxSide {
		return nil, nil
	}
	return x, s.readPositions(ctx, x, v)
}

// roleOf goes by the name if a coordinate has no units. Plain x and y, as a photograph has, need a grid mapping too.
func (s survey) roleOf(ctx context.Context, name string, a attribute.Set) (cf.Role, error) {
	role, named := cf.RoleOf(name, a), cf.RoleNamed(name)
	if !a.Has("units") && !a.Has("standard_name") && named != cf.NoRole {
		return named, nil
	}
	if role != cf.NoRole {
		return role, nil
	}
	own, err := attribute.Load(ctx, s.array, attribute.Small)
	if !own.Has("grid_mapping") {
		return cf.NoRole, err
	}
	return map[string]cf.Role{"x": cf.X, "y": cf.Y}[strings.ToLower(name)], nil
}

func (s survey) readPositions(ctx context.Context, x *axis, v coordinate.Variable) error {
	line := make([]mapper.Range, len(v.Axes))
	for i, length := range v.Array.Shape() {
		line[i] = mapper.Range{Start: length / 2, Step: 1, Count: 1}
		if v.Axes[i] == x.number {
			line[i] = mapper.Range{Step: 1, Count: length}
		}
	}
	values, err := s.unpacker.Values(ctx, v.Array.Box(line...))
	if err != nil {
		return err
	}
	x.bits = 8 * values.ElementType().Size
	err = physical.EachNumber(ctx, values, func(position float64) error {
		if !x.isCurved || !math.IsNaN(position) { // a swath may lack places, as a disc does its corners
			x.positions = append(x.positions, position)
		}
		return nil
	})
	if x.role == cf.Longitude && !runsOneWay(x.positions) {
		unwrap(x.positions)
	}
	if !x.isCurved && !runsOneWay(x.positions) {
		x.positions = nil
	}
	return err
}

func runsOneWay(positions []float64) bool {
	rises, falls := true, true
	for i := 1; i < len(positions); i++ {
		rises = rises && positions[i] > positions[i-1]
		falls = falls && positions[i] < positions[i-1]
	}
	return rises || falls
}

// unwrap takes each step between longitudes the short way round.
func unwrap(degrees []float64) {
	for i := 1; i < len(degrees); i++ {
		degrees[i] -= 360 * math.Round((degrees[i]-degrees[i-1])/360)
	}
}
