package physical

import (
	"context"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
)

// EachNumber goes through the result of Values in order, until use fails.
func EachNumber(ctx context.Context, floats *array.Array, use func(float64) error) error {
	return EachElement(ctx, floats, func(element []byte) error {
		value, _ := dtype.FloatOf(element)
		return use(value)
	})
}

// EachElement goes through an array of small, flat elements in order, until use fails.
func EachElement(ctx context.Context, a *array.Array, use func(element []byte) error) error {
	data, err := a.Open(ctx)
	if err != nil {
		return err
	}
	defer data.Close()
	if data.Size() > scanBytes {
		data.ExpectScan()
	}
	size := a.ElementType().Size
	buffer := make([]byte, min(data.Size(), int64(scanBytes/size*size)))
	for offset := int64(0); offset < data.Size(); offset += int64(len(buffer)) {
		block := buffer[:min(int64(len(buffer)), data.Size()-offset)]
		if err := content.ReadFull(ctx, data, block, offset); err != nil {
			return err
		}
		for at := 0; at < len(block); at += size {
			if err := use(block[at : at+size]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Missing takes Values, and is true where those are.
func Missing(values *array.Array) *array.Array {
	return values.Convert(isNaN{values.ElementType().Size})
}

// isNaN takes floats of a size.
type isNaN struct{ size int }

func (isNaN) String() string    { return "is NaN" }
func (isNaN) Type() *dtype.Type { return &dtype.Type{Class: dtype.Bool, Size: 1} }

func (n isNaN) Apply(buffer []byte, count int64) error {
	for i := range int(count) {
		value, _ := dtype.FloatOf(buffer[i*n.size:][:n.size])
		buffer[i] = 0
		if math.IsNaN(value) {
			buffer[i] = 1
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
