package mapper

import (
	"io"
	"slices"
)

// seeker finds the first offset from the given one on that is written, or that is not. It returns
// -1 if there is none.
type seeker func(offset int64, written bool) (int64, error)

// zeros reports whether unwritten storage reads as zeros, and so may be called a hole.
func zeros(fill []byte) bool { return len(fill) == 0 || slices.Max(fill) == 0 }

func uniform(isWritten bool) seeker {
	return func(offset int64, written bool) (int64, error) {
		if written == isWritten {
			return offset, nil
		}
		return -1, nil
	}
}

// seeker searches a grid of the whole dataset.
func (c *chunks) seeker(g *grid) seeker {
	// search looks in the sub-array that the axes from depth on span, whose first chunk is base.
	var search func(depth int, offset, base int64, written bool) (int64, error)
	search = func(depth int, offset, base int64, written bool) (int64, error) {
		a := &g.axes[depth]
		for i, head := offset/a.outStride, offset%a.outStride; i < a.Count; i, head = i+1, 0 {
			number, err := c.index.next(base+i/a.chunk*a.numberStride, base+a.cells()*a.numberStride, written)
			if err != nil || number < 0 {
				return -1, err
			}
			along := (number - base) / a.numberStride
			if along > i/a.chunk {
				i, head = along*a.chunk, 0
			}
			if depth == len(g.axes)-1 {
				return i, nil
			}
			if found, err := search(depth+1, head, base+along*a.numberStride, written); err != nil || found >= 0 {
				return i*a.outStride + found, err
			}
		}
		return -1, nil
	}
	return func(offset int64, written bool) (int64, error) { return search(0, offset, 0, written) }
}

// next returns the first chunk in [from, to) that is written, or that is not, or else -1. A chunk
// that cannot be located counts as written, so that a reader meets its error.
func (x *index) next(from, to int64, written bool) (int64, error) {
	if written && to-from > x.perPage {
		// In a vast, sparse dataset, listing the written chunks beats asking for each.
		if listed, complete := x.written(); complete {
			if i, _ := slices.BinarySearch(listed, from); i < len(listed) && listed[i] < to {
				return listed[i], nil
			}
			return -1, nil
		}
	}
	for from < to {
		page, err := x.wideFrom(from)
		if err != nil {
			return -1, err
		}
		for _, chunk := range page[:min(int64(len(page)), to-from)] {
			if (chunk.Size > 0 || chunk.Problem != "") == written {
				return from, nil
			}
			from++
		}
	}
	return -1, nil
}

// SeekData returns the first offset from the given one on that is not in a hole, and SeekHole the
// first that is. A hole is unwritten storage that reads as zeros, or the end. Both return io.EOF if
// there is no such offset.
func (s *Stream) SeekData(offset int64) (int64, error) {
	found, err := s.seek(offset, true)
	if err == nil && found < 0 {
		return 0, io.EOF
	}
	return found, err
}

// SeekHole is described at SeekData.
func (s *Stream) SeekHole(offset int64) (int64, error) {
	found, err := s.seek(offset, false)
	if err == nil && found < 0 {
		return s.size, nil
	}
	return found, err
}

func (s *Stream) seek(offset int64, written bool) (int64, error) {
	if offset < 0 || offset >= s.size {
		return 0, io.EOF
	}
	if sparse, ok := s.dataset.store.(withHoles); ok {
		return sparse.seek(offset, written)
	}
	return uniform(true)(offset, written)
}

// withHoles is a store that knows where it is unwritten.
type withHoles struct {
	store
	seek seeker
}
