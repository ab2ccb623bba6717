package layout

import (
	"bytes"
	"context"
	"slices"

	"h5fuse/internal/hdf5"
)

// RepeatedText is variable-length strings that all hold it.
type RepeatedText string

func (t RepeatedText) isCheap() bool { return true }

func (t RepeatedText) render(_ context.Context, _, count int64, format hdf5.Format, _ int64) (rendered []byte, sizes []int64, err error) {
	line := []byte(t + "\n")
	sizes = slices.Repeat([]int64{int64(len(line))}, int(count))
	if format.SizesOnly {
		return nil, sizes, nil
	}
	return bytes.Repeat(line, int(count)), sizes, nil
}
