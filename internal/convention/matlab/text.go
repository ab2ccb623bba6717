package matlab

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"

	"h5fuse/internal/array"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/mapper"
)

const (
	// utf8Growth is the most bytes of UTF-8 for one unit of UTF-16.
	utf8Growth = 3
	unitBytes  = 2
	// maxUnits of one string are decoded at once.
	maxUnits   = 8 << 20
	blockBytes = 256 << 10
)

// stringsOf takes an array of UTF-16. Its strings run along MATLAB's second axis, which is stored as the last but one.
// A slice that has dropped that axis has single characters.
func stringsOf(a *array.Array) (*array.Array, error) {
	rank := len(a.Unselected().Shape())
	if t := a.ElementType(); rank < 2 || t.Size != unitBytes || t.BigEndian {
		return nil, fault.Absent("MATLAB's text is not stored as little-endian UTF-16 here")
	}
	units := a.WithAllAxes()
	along := rank - 2
	length := units.Shape()[along]
	if length > maxUnits {
		return nil, fault.New(fault.Unsupported, fmt.Sprintf("a string of MATLAB's is past the limit of %d characters", maxUnits))
	}
	shape := slices.Delete(slices.Clone(units.Shape()), along, along+1)
	t := &dtype.Type{Class: dtype.String, Size: int(max(1, utf8Growth*length))}
	return array.Compute(array.Computation{Name: a.Name(), Shape: shape, Type: t, Inputs: []*array.Array{units}, Recipe: text{shape, int64(t.Size)}}), nil
}

// text is the recipe for strings. A block has some that differ only in their last index.
type text struct {
	shape       []int64
	stringBytes int64
}

func (text) String() string { return "MATLAB's text" }

func (t text) Open(_ context.Context, engine *mapper.Engine, inputs []*array.Array, ranges []mapper.Range) (*mapper.Dataset, error) {
	width, pages := t.shape[len(t.shape)-1], int64(1)
	for _, length := range t.shape[:len(t.shape)-1] {
		pages *= length
	}
	perBlock := max(1, blockBytes/t.stringBytes)
	perPage := (width + perBlock - 1) / perBlock
	blocks := mapper.Blocks{
		Count:        pages * perPage,
		Start:        func(block int64) int64 { return (block/perPage*width + block%perPage*perBlock) * t.stringBytes },
		WorkingBytes: 3 * perBlock * t.stringBytes,
		Render: func(ctx context.Context, block int64, dst []byte) error {
			strings := mapper.Range{Start: block % perPage * perBlock, Step: 1, Count: int64(len(dst)) / t.stringBytes}
			return t.render(ctx, inputs[0], block/perPage, strings, dst)
		},
	}
	return engine.Derive(blocks, 0).Select(t.shape, ranges, t.stringBytes), nil
}

func (t text) render(ctx context.Context, units *array.Array, page int64, strings mapper.Range, dst []byte) error {
	along := len(t.shape) - 1
	length := units.Shape()[along]
	box := make([]mapper.Range, along+2)
	box[along], box[along+1] = mapper.Range{Step: 1, Count: length}, strings
	for axis, size := range slices.Backward(t.shape[:along]) {
		box[axis] = mapper.Range{Start: page % size, Step: 1, Count: 1}
		page /= size
	}
	stored, err := units.Box(box...).ReadAll(ctx)
	if err != nil {
		return err
	}
	clear(dst)
	one := make([]uint16, length)
	for i := range strings.Count {
		for n := range length {
			one[n] = binary.LittleEndian.Uint16(stored[(n*strings.Count+i)*unitBytes:])
		}
		copy(dst[i*t.stringBytes:], string(utf16.Decode(one)))
	}
	return nil
}
