package physical

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

const (
	// scanBytes are read at a time.
	scanBytes = 256 << 10
	// maxElementBytes is the longest element that is held, in order to be compared.
	maxElementBytes = 16 << 20
)

// Elements reads those of an array in order. It must be closed.
type Elements struct {
	t       *dtype.Type
	data    *bufio.Reader
	offsets *bufio.Reader // nil if all elements have one size
	start   int64
	element []byte
	opened  []content.Content
}

// OpenElements starts to read ahead.
func OpenElements(ctx context.Context, a *array.Array) (*Elements, error) {
	data, err := a.Open(ctx)
	if err != nil {
		return nil, err
	}
	e := &Elements{t: a.ElementType()}
	e.data = e.scan(ctx, data)
	if a.IsFlat() {
		return e, nil
	}
	offsets, _, err := a.OpenOffsets(ctx)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.offsets = e.scan(ctx, offsets)
	if e.start, err = e.nextOffset(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Elements) scan(ctx context.Context, opened content.Content) *bufio.Reader {
	e.opened = append(e.opened, opened)
	if opened.Size() > scanBytes {
		opened.ExpectScan()
	}
	return bufio.NewReaderSize(content.Reader(ctx, opened), int(min(opened.Size(), scanBytes)))
}

func (e *Elements) nextOffset() (int64, error) {
	var offset [8]byte
	_, err := io.ReadFull(e.offsets, offset[:])
	return int64(binary.LittleEndian.Uint64(offset[:])), err
}

// Next returns an element's bytes, or a string's text. They are valid until the next call.
func (e *Elements) Next() ([]byte, error) {
	size := int64(e.t.Size)
	if e.offsets != nil {
		end, err := e.nextOffset()
		if err != nil {
			return nil, err
		}
		size, e.start = end-e.start, end
	}
	if size > maxElementBytes {
		return nil, fault.New(fault.Unsupported, fmt.Sprintf("an element of %d bytes is past the limit for comparing, which is %d", size, maxElementBytes))
	}
	e.element = slices.Grow(e.element[:0], int(size))[:size]
	if _, err := io.ReadFull(e.data, e.element); err != nil {
		return nil, err
	}
	switch e.t.Class {
	case dtype.String:
		return e.t.Text(e.element), nil
	case dtype.VarString:
		return e.element[:size-1], nil // without its newline
	}
	return e.element, nil
}

// Close implements io.Closer.
func (e *Elements) Close() (err error) {
	for _, opened := range e.opened {
		err = errors.Join(err, opened.Close())
	}
	return err
}

// firstDifference goes through two arrays of one shape. Describe returns "" for elements that are the same.
func firstDifference(ctx context.Context, a, wanted *array.Array, describe func(element, wanted []byte) string) (string, error) {
	elements, err := OpenElements(ctx, a)
	if err != nil {
		return "", err
	}
	defer elements.Close()
	wantedElements, err := OpenElements(ctx, wanted)
	if err != nil {
		return "", fmt.Errorf("%s: %w", wanted.Path(), err)
	}
	defer wantedElements.Close()
	for i := range a.Count() {
		element, err := elements.Next()
		if err != nil {
			return "", err
		}
		wantedElement, err := wantedElements.Next()
		if err != nil {
			return "", fmt.Errorf("%s: %w", wanted.Path(), err)
		}
		if difference := describe(element, wantedElement); difference != "" {
			return fmt.Sprintf("at index %s is %s", indexText(i, a.Shape()), difference), nil
		}
	}
	return "", nil
}

// indexText spells the index of the element with a number in row-major order.
func indexText(number int64, shape []int64) string {
	if len(shape) <= 1 {
		return fmt.Sprint(number)
	}
	index := make([]int64, len(shape))
	for axis, length := range slices.Backward(shape) {
		index[axis] = number % length
		number /= length
	}
	return dtype.Tuple(index)
}

// integerBits reads a little-endian integer, and extends its sign if it has one.
func integerBits(element []byte, t *dtype.Type) uint64 {
	var word [8]byte
	copy(word[:], element[:t.Size])
	bits := binary.LittleEndian.Uint64(word[:])
	if !t.Signed {
		return bits
	}
	unused := 64 - 8*t.Size
	return uint64(int64(bits<<unused) >> unused)
}
