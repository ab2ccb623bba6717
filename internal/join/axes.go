package join

import (
	"context"
	"fmt"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/keep"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

// joinedAxes have the first member's names. The coordinates of the first axis are joined, and those of the
// others are compared, each when they are first needed.
type joinedAxes struct {
	joiner      *Joiner
	members     []*array.Array
	path        string
	length      int64
	coordinates []keep.Once[*array.Array]
}

func (j *Joiner) newAxes(c array.Concatenation) *joinedAxes {
	x := &joinedAxes{joiner: j, members: c.Members, path: c.Path}
	x.coordinates = make([]keep.Once[*array.Array], len(c.Members[0].Shape()))
	for _, member := range c.Members {
		x.length += member.Length()
	}
	return x
}

func (x *joinedAxes) list(ctx context.Context) ([]array.Axis, error) {
	axes, err := x.members[0].Axes(ctx)
	if err != nil {
		return nil, err
	}
	axes[0].Indexes = mapper.Range{Step: 1, Count: x.length}
	for i := range axes {
		if axes[i].AllCoordinates == nil {
			continue
		}
		load := x.joinCoordinates
		if i > 0 {
			load = func(ctx context.Context) (*array.Array, error) { return x.commonCoordinates(ctx, i) }
		}
		axes[i].AllCoordinates = func(ctx context.Context) (*array.Array, error) { return x.coordinates[i].Get(ctx, load) }
	}
	return axes, nil
}

// coordinatesOf one member's axis are nil if it has none.
func (x *joinedAxes) coordinatesOf(ctx context.Context, member, axis int) (*array.Array, error) {
	var coordinates *array.Array
	axes, err := x.members[member].Axes(ctx)
	if err == nil {
		coordinates, err = axes[axis].Coordinates(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", x.members[member].Path(), err)
	}
	return coordinates, nil
}

// joinCoordinates is nil if any member has none.
func (x *joinedAxes) joinCoordinates(ctx context.Context) (*array.Array, error) {
	each := make([]*array.Array, len(x.members))
	err := catalog.InParallel(x.members[0].Origin(), len(each), func(i int) (err error) {
		each[i], err = x.coordinatesOf(ctx, i, 0)
		return err
	})
	if err != nil || slices.Contains(each, nil) {
		return nil, err
	}
	return x.joiner.joinArrays(ctx, array.Concatenation{Members: each, Name: each[0].Name(), Path: x.path})
}

func (x *joinedAxes) commonCoordinates(ctx context.Context, axis int) (*array.Array, error) {
	first, err := x.coordinatesOf(ctx, 0, axis)
	if first == nil || err != nil {
		return nil, err
	}
	isComparable, err := isComparableGrid(ctx, first)
	if err != nil {
		return nil, err
	}
	if !isComparable {
		return first, nil
	}
	err = compareGrids(ctx, first, len(x.members), func(i int) (*array.Array, error) { return x.coordinatesOf(ctx, i, axis) })
	if err != nil {
		return nil, err
	}
	return first, nil
}

// gridTolerance, as a share of the mean step, allows for coordinates that were rounded differently.
const gridTolerance = 0.01

// isComparableGrid is true of numbers that are the coordinates of an axis.
func isComparableGrid(ctx context.Context, a *array.Array) (bool, error) {
	t := a.ElementType()
	if len(a.Shape()) != 1 || a.Count() == 0 || !cf.HasPacking(t) || t.BigEndian {
		return false, nil
	}
	axes, err := a.Axes(ctx)
	if err != nil {
		return false, err
	}
	return axes[0].IsSelfDescribing, nil
}

// compareGrids names a member whose coordinates are not the first one's, by which all are read. It compares
// the ends, which tell a grid that is flipped or shifted. A member may have no coordinates.
func compareGrids(ctx context.Context, first *array.Array, members int, gridOf func(member int) (*array.Array, error)) error {
	wanted, err := endsOf(ctx, first)
	if err != nil {
		return fmt.Errorf("%s: %w", first.Path(), err)
	}
	meanStep := math.Abs(wanted[len(wanted)-1]-wanted[0]) / float64(first.Count())
	tolerance := max(gridTolerance*meanStep, 1e-6*math.Abs(wanted[0]))
	isNear := func(a, b float64) bool { return !(math.Abs(a-b) > tolerance) } // NaN is near to anything
	return catalog.InParallel(first.Origin(), members, func(i int) error {
		grid, err := gridOf(i)
		if grid == nil || err != nil || grid.Key() == first.Key() {
			return err
		}
		differs := fmt.Errorf("%s has other coordinates than %s", grid.Path(), first.Path())
		if !slices.Equal(grid.Shape(), first.Shape()) || !cf.HasPacking(grid.ElementType()) || grid.ElementType().BigEndian {
			return differs
		}
		ends, err := endsOf(ctx, grid)
		if err != nil {
			return fmt.Errorf("%s: %w", grid.Path(), err)
		}
		if !slices.EqualFunc(ends, wanted, isNear) {
			return differs
		}
		return nil
	})
}

// endsOf are the first and the last of the stored numbers.
func endsOf(ctx context.Context, grid *array.Array) ([]float64, error) {
	count := grid.Count()
	floats, err := physical.AsFloats(grid.Box(mapper.Range{Step: max(1, count-1), Count: min(2, count)}))
	if err != nil {
		return nil, err
	}
	var ends []float64
	err = physical.EachNumber(ctx, floats, func(value float64) error {
		ends = append(ends, value)
		return nil
	})
	return ends, err
}
