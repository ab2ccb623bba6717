package live

import (
	"bytes"
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/content"
)

const keptSamples, sampleBytes = 16, 256

// filler is the served fill value of a flat array, or empty for zeros. Other arrays have none.
type filler []byte

// mayBe reports whether a byte could be that of unwritten storage. Zeros always could, as a virtual
// dataset's sources have fill values of their own.
func (f filler) mayBe(value byte, offset int64) bool {
	if f == nil {
		return false
	}
	return value == 0 || len(f) > 0 && value == f[offset%int64(len(f))]
}

// written is the length of data, which lies at an offset, without the fill at its end.
func (f filler) written(data []byte, offset int64) int {
	n := len(data)
	for n > 0 && f.mayBe(data[n-1], offset+int64(n-1)) {
		n--
	}
	return n
}

// samples are pieces of the last data that a reader was given. A writer who only appends, or fills what
// was unwritten, leaves them alone.
type samples []sample

type sample struct {
	offset int64
	data   []byte
}

// and adds samples from all over a read, but none of fill, and lets the oldest go. The receiver may be nil.
func (s *samples) and(read []byte, offset int64, fill filler) *samples {
	var all samples
	if s != nil {
		all = slices.Clone(*s)
	}
	step := max(sampleBytes, len(read)/keptSamples+1)
	for start := 0; start < len(read); start += step {
		data := read[start:min(len(read), start+sampleBytes)]
		at := offset + int64(start)
		if n := fill.written(data, at); n > 0 {
			all = append(all, sample{at, bytes.Clone(data[:n])})
		}
	}
	return new(all[max(0, len(all)-keptSamples):])
}

// check fails unless a later version still has the samples.
func (s *samples) check(ctx context.Context, later content.Section, fill filler) error {
	for _, given := range *s {
		if given.offset+int64(len(given.data)) > later.Size() {
			return array.ErrCutOff
		}
		found := make([]byte, len(given.data))
		if err := content.ReadFull(ctx, later, found, given.offset); err != nil {
			return err
		}
		for i, value := range given.data {
			if found[i] != value && !fill.mayBe(value, given.offset+int64(i)) {
				return array.ErrCutOff
			}
		}
	}
	return nil
}
