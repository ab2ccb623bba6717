package zarr

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/internal/zarr"
)

const (
	// chunkBytes is the most that the file's chunks are multiplied to.
	chunkBytes = 4 << 20
	// Along an axis that may grow, the last chunk is mostly padding. So a chunk there takes no more than
	// growingChunks of the file's, unless those are less than smallChunkBytes together.
	growingChunks   = 256
	smallChunkBytes = 64 << 10
	// stringBytes is what a variable-length string is reckoned as.
	stringBytes = 64
	// attributeBytes is what keeping one takes, beside its text.
	attributeBytes = 64
)

// layout is an array as a store has it.
type layout struct {
	array        *array.Array
	shape, chunk []int64
	zarray       *zarr.Array
	fill         []byte
	// metadata is the text of .zarray.
	metadata []byte
	// attributes lack the names of the dimensions.
	attributes zarr.Attributes
	// encoding is the same for layouts whose chunks a reader decodes in the same way.
	encoding key.Key
	// key is the same for layouts with the same chunks.
	key key.Key
	// isComposite says that the array's bytes lie in other files than its own.
	isComposite bool
	growth      groupGrowth
}

func (l *layout) footprint() int64 {
	bytes := int64(len(l.metadata)) + 2*l.array.Footprint()
	for name, value := range l.attributes {
		bytes += int64(len(name) + len(value) + attributeBytes)
	}
	return bytes
}

// attributesWith is the text of .zattrs.
func (l *layout) attributesWith(dimensions json.RawMessage) []byte {
	all := maps.Clone(l.attributes)
	all["_ARRAY_DIMENSIONS"] = dimensions
	return all.Encode()
}

// newLayout takes a variable that fits Zarr.
func newLayout(ctx context.Context, v *variable, growth groupGrowth) (*layout, error) {
	if err := v.readStorage(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", v.name, fault.Required(err))
	}
	t := ChunkType(v.array.ElementType())
	elementBytes := int64(t.Size)
	if t.Class == dtype.VarString {
		elementBytes = stringBytes
	}
	l := &layout{array: v.array, shape: v.shape, fill: v.fill, growth: growth}
	l.isComposite = v.storage.Layout == hdf5.Virtual || v.storage.Layout == hdf5.External
	l.chunk = chunkShape(v.shape, v.storedChunk(), elementBytes, v.mayGrowAlong)
	if v.array.IsMapped() && t.Class == dtype.Float {
		l.fill = notANumber(t.Size)
	} else if l.fill == nil && cf.IsNetCDF(v.attributes) {
		l.fill = cf.DefaultFill(t)
	}
	if err := l.encodeMetadata(v, t); err != nil {
		return nil, err
	}
	l.encoding = key.Key{}.With(v.attributes.Text("units")).With(string(l.zarray.Dtype)).With(string(l.zarray.FillValue)).WithNumbers(l.zarray.Chunks...)
	if v.array.IsMapped() {
		// A reader of stored floats would apply their scale to physical values of the same type too.
		l.encoding = l.encoding.With("physical")
	}
	l.key = l.encoding.And(v.array.Key()).WithNumbers(l.shape...)
	return l, nil
}

func notANumber(size int) []byte {
	if size == 4 {
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(math.NaN())))
	}
	return binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.NaN()))
}

func (l *layout) encodeMetadata(v *variable, t *dtype.Type) (err error) {
	l.zarray, err = zarr.NewArray(l.shape, l.chunk, t)
	if err != nil {
		return err
	}
	shown := zarr.Shown(v.attributes)
	l.zarray.FillValue = zarr.AsFill(t, shown["_FillValue"])
	switch {
	case l.zarray.FillValue != nil:
		delete(shown, "_FillValue")
	case v.array.IsMapped() && t.Class == dtype.Float:
		l.zarray.FillValue = zarr.Quoted("NaN")
	case t.Class == dtype.VarString:
		l.zarray.Filters = []zarr.Codec{{ID: "vlen-utf8"}}
	}
	l.attributes = shown
	l.metadata, err = json.Marshal(l.zarray)
	return err
}

// storedChunk is the piece that the file stores at a time. In a join of datasets without chunks, that
// is a row, or all the rows of the first member if it is small.
func (v *variable) storedChunk() []int64 {
	if len(v.storage.Chunk) == len(v.shape) {
		return v.storage.Chunk
	}
	if v.storage.Chunk != nil && len(v.storage.Chunk) == len(v.shape)-1 { // the join has added an axis
		return slices.Concat([]int64{1}, v.storage.Chunk)
	}
	chunk := slices.Repeat([]int64{1}, len(v.shape))
	if members := v.array.Members(); members != nil && members[0].Count()*int64(v.array.ElementType().Size) <= chunkBytes {
		axis := v.array.JoinedAxis()
		chunk[axis] = max(1, members[0].Shape()[axis])
	}
	return chunk
}

// chunkShape multiplies the file's chunks along the fixed axes, from the last on, into parts that are as even
// as they allow. Any room that is left goes to an axis that may grow. The result does not depend on the length
// of such an axis, so that appending changes no chunk.
//
// Of several such axes only the first is multiplied. Writers often leave all axes unlimited and append
// only along the first, so a longer chunk along the others would be padding in every row.
func chunkShape(shape, stored []int64, elementBytes int64, mayGrow func(axis int) bool) []int64 {
	chunk := slices.Clone(stored)
	var fixed, growing []int
	for axis := range chunk {
		if mayGrow(axis) {
			growing = append(growing, axis)
			continue
		}
		fixed = append(fixed, axis)
		chunk[axis] = max(1, min(chunk[axis], shape[axis]))
	}
	timesInto := func(bytes int64) int64 {
		size, _ := hdf5.Product(elementBytes, chunk) // a vast one is refused when it is read
		return max(1, bytes/max(1, size))
	}
	for _, axis := range slices.Backward(fixed) {
		across := max(1, ceilDiv(shape[axis], chunk[axis]))
		parts := ceilDiv(across, timesInto(chunkBytes))
		chunk[axis] = max(1, min(shape[axis], ceilDiv(across, parts)*chunk[axis]))
	}
	if len(growing) > 0 {
		chunk[growing[0]] *= min(timesInto(chunkBytes), max(growingChunks, timesInto(smallChunkBytes)))
	}
	return chunk
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
