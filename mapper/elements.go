package mapper

import (
	"bytes"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// elements is an array of elements that differ in size.
type elements interface {
	// render returns count elements end to end, and the size of each. Expected is their total, or 0.
	render(first, count int64, format hdf5.Format, expected int64) (rendered []byte, sizes []int64, err error)
}

// helperElements are a dataset's own elements, which libhdf5 fetches from the heap.
type helperElements struct {
	helpers    *hdf5.Pool
	ref        hdf5.Ref
	chunkBytes int64
}

func (h helperElements) render(first, count int64, format hdf5.Format, expected int64) ([]byte, []int64, error) {
	return h.helpers.Elements(h.ref, first, count, format, expected+h.chunkBytes)
}

// mappedElements are elements taken from other arrays.
type mappedElements struct {
	*mapped
	elementType *dtype.Type
}

func (x mappedElements) render(first, count int64, format hdf5.Format, expected int64) ([]byte, []int64, error) {
	parts, sizes := make([][]byte, count), make([]int64, count)
	for i := range parts {
		parts[i], sizes[i] = x.fill, int64(len(x.fill))
	}
	// Only strings are small enough for those in a gap to be cheaper than another call to a helper.
	gap := int64(0)
	if x.elementType.Class == dtype.VarString {
		gap = 64
	}
	err := x.each(first, first+count, gap, func(s *mappedSource, low, high int64, moves []move) error {
		rendered, spanSizes, err := s.elements.render(low, high-low, format, expected)
		if err != nil {
			return s.named(err)
		}
		span := make([][]byte, len(spanSizes))
		for i := 0; i < len(span) && !format.SizesOnly; i++ {
			span[i], rendered = rendered[:spanSizes[i]], rendered[spanSizes[i]:]
		}
		for _, m := range moves {
			copy(parts[m.target-first:][:m.length], span[m.source-low:])
			copy(sizes[m.target-first:][:m.length], spanSizes[m.source-low:])
		}
		return nil
	})
	return bytes.Join(parts, nil), sizes, err
}
