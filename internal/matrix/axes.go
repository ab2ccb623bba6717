package matrix

import (
	"context"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/mapper"
)

// LabelledAxis takes a function that finds the labels, or nil if there are none. It is called only when they are needed.
func LabelledAxis(name string, length int64, find func(context.Context) (*array.Array, error)) array.Axis {
	checked := func(ctx context.Context) (*array.Array, error) {
		labels, err := find(ctx)
		if labels != nil && (len(labels.Shape()) != 1 || labels.Count() != length) {
			return nil, fmt.Errorf("the matrix is damaged: %s has %d labels for an axis of %d", labels.Path(), labels.Count(), length)
		}
		return labels, err
	}
	return array.Axis{Name: name, Indexes: mapper.Range{Step: 1, Count: length}, AllCoordinates: checked}
}
