package physical

import (
	"bufio"
	"context"
	"io"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
)

// scanBytes are read at a time.
const scanBytes = 1 << 20

// AsFloats returns an array's stored numbers, with no convention applied.
func AsFloats(a *array.Array) (*array.Array, error) {
	packing, err := cf.PackingOf(attribute.Set{}, a.ElementType(), nil)
	if err != nil {
		return nil, err
	}
	return a.Map(packing, nil), nil
}

// EachNumber goes through the result of Values or AsFloats in order, until use fails.
func EachNumber(ctx context.Context, floats *array.Array, use func(float64) error) error {
	opened, err := floats.Open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	opened.ExpectScan()
	numbers := bufio.NewReaderSize(content.Reader(ctx, opened), int(min(opened.Size(), scanBytes)))
	number := make([]byte, floats.ElementType().Size)
	for range floats.Count() {
		if _, err := io.ReadFull(numbers, number); err != nil {
			return err
		}
		value, _ := dtype.FloatOf(number)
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
