package physical

import (
	"context"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
)

// EachNumber goes through the result of Values in order, until use fails.
func EachNumber(ctx context.Context, floats *array.Array, use func(float64) error) error {
	elements, err := OpenElements(ctx, floats)
	if err != nil {
		return err
	}
	defer elements.Close()
	for range floats.Count() {
		element, err := elements.Next()
		if err != nil {
			return err
		}
		value, _ := dtype.FloatOf(element)
		if err := use(value); err != nil {
			return err
		}
	}
	return nil
}

// NoData returns the numbers of an array that are declared to mean no data, the chief one first. HDF5's own
// fill value counts unless it is zero, which is mostly a value too.
func NoData(ctx context.Context, a *array.Array) ([]float64, error) {
	if a.IsMapped() {
		return []float64{math.NaN()}, nil
	}
	attributes, err := attribute.Load(ctx, a, attribute.Small)
	if err != nil {
		return nil, err
	}
	declared := slices.Concat(attributes.Numbers("_FillValue"), attributes.Numbers("missing_value"))
	d := catalog.FirstDataset(a)
	storage, err := d.Storage(ctx)
	if err != nil {
		return nil, err
	}
	if !storage.ZeroFill() {
		declared = append(declared, attribute.ParseNumbers(storage.FillJSON, d.Types().Converted)...)
	}
	element, _ := a.ElementType().Element()
	var values []float64
	for _, number := range declared {
		if element.Class == dtype.Float && element.Size == 4 {
			number.Float = float64(float32(number.Float))
		}
		values = append(values, number.Float)
	}
	return values, nil
}
