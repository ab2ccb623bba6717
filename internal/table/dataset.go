package table

import (
	"context"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
)

// Dataset is an array that can be read. Its dynamic type must be comparable: columns whose datasets
// are equal share what they read.
type Dataset interface {
	// Shape is nil for a null dataset, and empty for a scalar.
	Shape() []int64
	ElementType() *dtype.Type
	Count() int64
	// Sliced applies the text between a pair of brackets.
	Sliced(index string) (Dataset, error)
	// Fills are the values that are declared to mean no data, the chief one first.
	Fills(context.Context) ([]float64, error)
	// Member takes a path for dtype.Type.At.
	Member(path []string) Dataset
	Open(context.Context) (content.Content, error)
	// OpenOffsets gives where each of the elements starts, if they differ in size, and the size of the longest.
	OpenOffsets(context.Context) (positions content.Content, longest int64, err error)
}
