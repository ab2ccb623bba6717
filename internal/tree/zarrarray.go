package tree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/view"
	zarrview "h5fuse/internal/view/zarr"
	"h5fuse/internal/zarr"
	"h5fuse/mapper"
)

const (
	// zarrChunkBytes is the most that chunks are grown to.
	zarrChunkBytes = 4 << 20
	// stringBytes is what a variable-length string is reckoned as.
	stringBytes = 64
	// maxListedChunks keeps the offsets in a directory from overflowing. More can still be opened by name.
	maxListedChunks = math.MaxInt64 >> 16
)

// zarrLayout is a dataset as an array of a Zarr store.
type zarrLayout struct {
	*Dataset
	key                  string
	conventions          cf.Attributes
	axes                 []axis
	storage              *hdf5.Storage
	shape, chunk         []int64
	array                *zarr.Array
	fill                 []byte
	metadata, attributes []byte
}

func (a *zarrLayout) load(ctx context.Context) (err error) {
	var document *Document
	if err = a.problem(); err == nil {
		document, err = a.attributed().document(ctx)
	}
	if err == nil {
		a.storage, err = a.group.tree.files.Storage(ctx, a.ref)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.key, err)
	}
	a.conventions = document.Conventions()
	a.axes = a.axesBy(a.conventions)
	return nil
}

// pad gives a variable the lengths of its unlimited dimensions, as netCDF does.
func (a *zarrLayout) pad(longest map[string]int64) {
	for _, x := range a.axes {
		a.shape = append(a.shape, max(x.Count, longest[x.dimension]))
	}
}

// growChunks multiplies the file's chunks from the last axis on, into as even parts as they allow. An
// axis that may grow gets a length that seldom changes with it.
func growChunks(shape, stored []int64, elementBytes int64, grows bool) []int64 {
	chunk := slices.Repeat([]int64{1}, len(shape))
	for axis := 0; len(stored) == len(shape) && axis < len(shape); axis++ {
		if chunk[axis] = stored[axis]; axis > 0 || !grows {
			chunk[axis] = max(1, min(stored[axis], shape[axis]))
		}
	}
	for axis := len(shape) - 1; axis >= 0; axis-- {
		size, _ := hdf5.Product(elementBytes, chunk) // a vast one is refused when it is read
		across, most := max(1, (shape[axis]+chunk[axis]-1)/chunk[axis]), max(1, zarrChunkBytes/max(1, size))
		if parts := (across + most - 1) / most; axis > 0 || !grows {
			chunk[axis] = max(1, min(shape[axis], (across+parts-1)/parts*chunk[axis]))
		} else {
			chunk[axis] *= min(most, 1<<bits.Len64(uint64(across-1)))
		}
	}
	return chunk
}

// describe says why Zarr cannot have the dataset, if so.
func (a *zarrLayout) describe(dimensions *zarr.Dimensions) (err error) {
	t := zarrview.ChunkType(a.ElementType())
	elementBytes := int64(t.Size)
	if element, _ := t.Element(); a.object.Null {
		return errors.New("a null dataset has no shape")
	} else if t.Class == dtype.VarString {
		elementBytes = stringBytes
	} else if !t.Flat() || element != t && element.Structured() {
		return errors.New("Zarr has no type for sequences, references, or compounds that hold those or lie in arrays") //nolint:staticcheck // a proper name
	}
	a.chunk = growChunks(a.shape, a.storage.Chunk, elementBytes, a.join != nil || a.origin.Writer != nil)
	if a.array, err = zarr.NewArray(a.shape, a.chunk, t); err != nil {
		return err
	}
	shown := zarr.Shown(a.conventions)
	maps.DeleteFunc(shown, func(name string, _ json.RawMessage) bool { return a.hasApplied(name) })
	if a.array.FillValue = zarr.AsFill(t, shown["_FillValue"]); a.array.FillValue != nil {
		delete(shown, "_FillValue")
	} else if a.packing != nil {
		a.array.FillValue = zarr.Quoted("NaN")
	} else if t.Class == dtype.VarString {
		a.array.Filters = []zarr.Codec{{ID: "vlen-utf8"}}
	}
	if a.fill = a.servedFill(a.storage); a.fill == nil && a.conventions.IsNetCDF() {
		a.fill = cf.DefaultFill(t)
	}
	shown["_ARRAY_DIMENSIONS"] = dimensions.Name(a.array.Shape, a.dimensionNames(a.conventions), a.conventions)
	a.attributes, a.conventions, a.storage = shown.Encode(), cf.Attributes{}, nil
	a.metadata, err = json.Marshal(a.array)
	return err
}

// zarrArray is the directory of an array. Every chunk is there, decoded.
type zarrArray struct {
	name
	layout *zarrLayout
}

func (z *zarrArray) Type() fs.FileMode                  { return fs.ModeDir }
func (z *zarrArray) Stat(context.Context) (Stat, error) { return z.groupStat(), nil }

func (z *zarrArray) Lookup(_ context.Context, name string) (Node, error) {
	a := z.layout
	if text := map[string][]byte{".zarray": a.metadata, ".zattrs": a.attributes}[name]; text != nil {
		return textFile(z.child(name, ID{}, z.origin), a.Dataset, text), nil
	}
	corner, indexes := make([]int64, len(a.shape)), strings.Split(name, ".")
	for axis := range corner {
		index, err := strconv.ParseInt(indexes[min(axis, len(indexes)-1)], 10, 64)
		if err != nil || index < 0 || index >= (a.shape[axis]+a.chunk[axis]-1)/a.chunk[axis] {
			return nil, ErrNoEntry
		}
		corner[axis] = index * a.chunk[axis]
	}
	if entry := z.chunkAt(corner); entry.Name == name {
		return entry.Node, nil
	}
	return nil, ErrNoEntry
}

func (z *zarrArray) chunkAt(corner []int64) Entry {
	a, ranges := z.layout, make([]mapper.Range, len(corner))
	for axis, start := range corner {
		if ranges[axis].Step = 1; start < a.axes[axis].Count {
			ranges[axis].Start, ranges[axis].Count = start, min(a.chunk[axis], a.axes[axis].Count-start)
		}
	}
	key, p := a.array.ChunkKey(corner), a.part
	p.slice = view.Box(ranges...)
	at := z.child(key, ID{}, z.origin)
	box := a.with(at.child("", ID{}, a.origin), p)
	return Entry{key, newViewFile(at, box, false, zarrview.Chunk(box, a.chunk, a.fill))}
}

func (z *zarrArray) List(ctx context.Context) (Listing, error) {
	a, own := z.layout, []string{".zarray", ".zattrs"}
	return listingOf(len(own)+int(min(maxListedChunks, hdf5.ChunkCount(a.shape, a.chunk))), func(i int) Entry {
		if i < len(own) {
			node, _ := z.Lookup(ctx, own[i]) // these are always there
			return Entry{own[i], node}
		}
		corner := make([]int64, len(a.shape))
		hdf5.ChunkCorner(corner, a.shape, a.chunk, int64(i-len(own)))
		return z.chunkAt(corner)
	}), nil
}
