package array

import (
	"context"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

var errCoordinatesToCome = source.Changed{Reason: "the last of them are still being written"}

// Axis is one of an array's.
type Axis struct {
	// Name is the axis's label, or else its dimension. It is empty if there is neither.
	Name string
	// Dimension is the name under which several arrays share the axis, if they do.
	Dimension string
	// DimensionPath tells dimensions of one name apart. It is that of Scale in its file.
	DimensionPath string
	// Scale returns the dataset that stands for the dimension, or nil. Its values need not be coordinates.
	// It is nil itself if there can be none.
	Scale func(context.Context) (*Array, error)
	// Indexes are those of the whole array that a selection has kept.
	Indexes mapper.Range
	// IsSelfDescribing is true if the array's own values are the coordinates.
	IsSelfDescribing bool
	// AllCoordinates returns those of the whole axis, or nil. It is nil itself if there can be none.
	AllCoordinates func(context.Context) (*Array, error)
	// Aliases, unless nil, are other labels for the whole axis, by which it can be selected from too.
	Aliases *Array
}

// UnnamedAxes returns those of a shape about which nothing else is known.
func UnnamedAxes(shape []int64) []Axis {
	axes := make([]Axis, len(shape))
	for i, length := range shape {
		axes[i].Indexes = mapper.Range{Step: 1, Count: length}
	}
	return axes
}

// NamesOf has an empty one for an axis that has none.
func NamesOf(axes []Axis) []string {
	names := make([]string, len(axes))
	for i, axis := range axes {
		names[i] = axis.Name
	}
	return names
}

// Coordinates returns one for each of the axis's indexes, as they are stored, or nil if it has none.
func (x Axis) Coordinates(ctx context.Context) (*Array, error) {
	if x.AllCoordinates == nil {
		return nil, nil
	}
	all, err := x.AllCoordinates(ctx)
	if all == nil || err != nil {
		return nil, err
	}
	if len(all.shape) != 1 {
		return nil, nil
	}
	if x.Indexes.Count > 0 && !hdf5.Contains(all.shape, boundsOf(x.Indexes)) {
		if all.IsUnfinished() {
			return nil, errCoordinatesToCome
		}
		return nil, nil
	}
	return all.Box(x.Indexes), nil
}
