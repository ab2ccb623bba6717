// Package viewtest has a dataset in memory, and the steps that the tests of all views share.
package viewtest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
)

// The types that most tests need.
var (
	Uint8     = &dtype.Type{Class: dtype.Integer, Size: 1}
	Int16     = &dtype.Type{Class: dtype.Integer, Size: 2, Signed: true}
	Int32     = &dtype.Type{Class: dtype.Integer, Size: 4, Signed: true}
	Float64   = &dtype.Type{Class: dtype.Float, Size: 8}
	Bool      = &dtype.Type{Class: dtype.Bool, Size: 1}
	VarString = &dtype.Type{Class: dtype.VarString, Size: 8}
)

// ErrUnreadable is the error of a Dataset that is Unreadable.
var ErrUnreadable = errors.New("the dataset is unreadable")

// Dataset is a table.Dataset in memory. Its test fails if anything is left open at the end.
type Dataset struct {
	FillValues []float64
	// Unreadable, once set, makes every read of the raw bytes fail.
	Unreadable atomic.Bool

	t       testing.TB
	element *dtype.Type
	shape   []int64
	raw     content.Section
	offsets []int64
	open    atomic.Int64
}

// New takes the raw bytes of a flat type. A nil shape makes a null dataset.
func New(t testing.TB, element *dtype.Type, shape []int64, raw content.Section) *Dataset {
	d := &Dataset{t: t, element: element, shape: shape, raw: raw}
	t.Cleanup(func() {
		if open := d.open.Load(); open != 0 {
			t.Errorf("a dataset was left open %d times", open)
		}
	})
	return d
}

// Numbers has one axis unless a shape is given.
func Numbers[T any](t testing.TB, element *dtype.Type, values []T, shape ...int64) *Dataset {
	var order binary.ByteOrder = binary.LittleEndian
	if element.BigEndian {
		order = binary.BigEndian
	}
	raw, err := binary.Append(nil, order, values)
	if err != nil {
		t.Fatal(err)
	}
	return New(t, element, shapeOr(shape, len(values)), content.Bytes(raw))
}

// Strings are of varying length, and have one axis unless a shape is given.
func Strings(t testing.TB, texts []string, shape ...int64) *Dataset {
	var lines []byte
	offsets := []int64{0}
	for _, text := range texts {
		lines = append(lines, text...)
		lines = append(lines, '\n')
		offsets = append(offsets, int64(len(lines)))
	}
	d := New(t, VarString, shapeOr(shape, len(texts)), content.Bytes(lines))
	d.offsets = offsets
	return d
}

// FixedStrings pads texts to the size of a type, with spaces or NULs as that says.
func FixedStrings(t testing.TB, element *dtype.Type, texts []string) *Dataset {
	padding := "\x00"
	if element.SpacePadded {
		padding = " "
	}
	var raw []byte
	for _, text := range texts {
		raw = append(raw, text...)
		raw = append(raw, strings.Repeat(padding, element.Size-len(text))...)
	}
	return New(t, element, []int64{int64(len(texts))}, content.Bytes(raw))
}

func shapeOr(shape []int64, count int) []int64 {
	if shape == nil {
		return []int64{int64(count)}
	}
	return shape
}

// Shape implements table.Dataset.
func (d *Dataset) Shape() []int64 { return d.shape }

// ElementType implements table.Dataset.
func (d *Dataset) ElementType() *dtype.Type { return d.element }

// Count implements table.Dataset.
func (d *Dataset) Count() int64 {
	count := int64(1)
	for _, length := range d.shape {
		count *= length
	}
	return count
}

// Fills implements table.Dataset.
func (d *Dataset) Fills(context.Context) ([]float64, error) { return d.FillValues, nil }

// Sliced implements table.Dataset, only for a step along each of two axes.
func (d *Dataset) Sliced(index string) (table.Dataset, error) {
	var down, across int64
	if _, err := fmt.Sscanf(index, "::%d,::%d", &down, &across); err != nil {
		return nil, err
	}
	height, width := d.shape[0], d.shape[1]
	size := d.raw.Size() / height / width
	var pixels []content.Section
	for y := int64(0); y < height; y += down {
		for x := int64(0); x < width; x += across {
			pixels = append(pixels, content.Slice(d.raw, (y*width+x)*size, size))
		}
	}
	shape := append([]int64{(height + down - 1) / down, (width + across - 1) / across}, d.shape[2:]...)
	return New(d.t, d.element, shape, content.Concat(pixels...)), nil
}

// Member implements table.Dataset. Views need it only for compounds that are not flat, which this cannot hold.
func (d *Dataset) Member([]string) table.Dataset { panic("viewtest has no members") }

// Open implements table.Dataset.
func (d *Dataset) Open(context.Context) (content.Content, error) {
	read := func(ctx context.Context, dst []byte, _, offset int64) error {
		if d.Unreadable.Load() {
			return ErrUnreadable
		}
		return content.ReadFull(ctx, d.raw, dst, offset)
	}
	return d.counted(content.LargeRecords(d.raw.Size(), 1, read)), nil
}

// OpenOffsets implements table.Dataset.
func (d *Dataset) OpenOffsets(context.Context) (content.Content, int64, error) {
	var longest int64
	for i := 1; i < len(d.offsets); i++ {
		longest = max(longest, d.offsets[i]-d.offsets[i-1])
	}
	encoded, err := binary.Append(nil, binary.LittleEndian, d.offsets)
	if err != nil {
		return nil, 0, err
	}
	return d.counted(content.Bytes(encoded)), longest, nil
}

func (d *Dataset) counted(section content.Section) content.Content {
	d.open.Add(1)
	return content.Closing(content.Computed(section), closer{d})
}

type closer struct{ of *Dataset }

func (c closer) Close() error {
	c.of.open.Add(-1)
	return nil
}
