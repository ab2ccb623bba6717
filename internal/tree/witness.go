package tree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"h5fuse/internal/content"
)

const samples, sampleBytes = 16, 256

// filler is the served fill value of a flat dataset, or empty for zeros. Other datasets have none.
type filler []byte

// mayBe reports whether a byte could be that of unwritten storage. Zeros always could, as a virtual
// dataset's sources have fill values of their own.
func (f filler) mayBe(value byte, offset int64) bool {
	return f != nil && (value == 0 || len(f) > 0 && value == f[offset%int64(len(f))])
}

// written is the length of data, which lies at an offset, without the fill at its end.
func (f filler) written(data []byte, offset int64) int {
	n := len(data)
	for n > 0 && f.mayBe(data[n-1], offset+int64(n-1)) {
		n--
	}
	return n
}

// witness is samples of the last data that a reader was given. A writer who only appends, or fills what
// was unwritten, leaves them alone.
type witness []sample

type sample struct {
	offset int64
	data   []byte
}

// and adds samples from all over a read, but none of fill, and lets the oldest go. The receiver may be nil.
func (w *witness) and(read []byte, offset int64, fill filler) *witness {
	var all witness
	if w != nil {
		all = slices.Clone(*w)
	}
	for start, step := 0, max(sampleBytes, len(read)/samples+1); start < len(read); start += step {
		data, at := read[start:min(len(read), start+sampleBytes)], offset+int64(start)
		if n := fill.written(data, at); n > 0 {
			all = append(all, sample{at, bytes.Clone(data[:n])})
		}
	}
	return new(all[max(0, len(all)-samples):])
}

func (w *witness) check(ctx context.Context, later content.Section, fill filler) error {
	for _, s := range *w {
		found := make([]byte, len(s.data))
		if n, err := later.ReadAt(ctx, found, s.offset); n < len(found) && errors.Is(err, io.EOF) {
			return errOverwritten
		} else if n < len(found) {
			return err
		}
		for i, value := range s.data {
			if found[i] != value && !fill.mayBe(value, s.offset+int64(i)) {
				return errOverwritten
			}
		}
	}
	return nil
}
