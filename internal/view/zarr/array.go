package zarr

import (
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/internal/tabulate"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// maxListedChunks keeps the offsets in a directory from overflowing. More can still be opened by name.
const maxListedChunks = math.MaxInt64 >> 16

// arrayDir is the directory of an array. Every chunk is there.
type arrayDir struct {
	readers *readers
	at      place
	latest  *layout
	// dimensions gives the names of the axes, which may take a pass through the whole group.
	dimensions func(context.Context) (json.RawMessage, error)
}

func (d *arrayDir) Version() key.Key { return d.latest.key }
func (d *arrayDir) Volatile() bool   { return false }

func (d *arrayDir) Lookup(ctx context.Context, name string) (view.Entry, error) {
	switch name {
	case ".zarray":
		return d.metadataEntry(), nil
	case ".zattrs":
		return d.attributesEntry(ctx)
	}
	served, err := d.readers.served(d.at, d.latest)
	if err != nil {
		return view.Entry{}, err
	}
	corner, found := served.cornerOf(name)
	if found {
		return d.chunkEntry(served, corner), nil
	}
	if _, isNew := d.latest.cornerOf(name); isNew {
		return view.Entry{}, errChanged
	}
	return view.Entry{}, fault.ErrAbsent
}

func (d *arrayDir) List(ctx context.Context) (view.Listing, error) {
	attributes, err := d.attributesEntry(ctx)
	if err != nil {
		return view.Listing{}, err
	}
	l := d.latest
	d.readers.noteListing(d.at, l)
	files := []view.Entry{d.metadataEntry(), attributes}
	entry := func(_ context.Context, i int) (view.Entry, error) {
		if i < len(files) {
			return files[i], nil
		}
		corner := make([]int64, len(l.shape))
		hdf5.ChunkCorner(corner, l.shape, l.chunk, int64(i-len(files)))
		return d.chunkEntry(l, corner), nil
	}
	return view.Listing{Count: len(files) + int(min(maxListedChunks, hdf5.ChunkCount(l.shape, l.chunk))), Entry: entry}, nil
}

func (d *arrayDir) attributesEntry(ctx context.Context) (view.Entry, error) {
	dimensions, err := d.dimensions(ctx)
	if err != nil {
		return view.Entry{}, err
	}
	return textEntry(".zattrs", d.latest.attributesWith(dimensions)), nil
}

func (d *arrayDir) metadataEntry() view.Entry {
	entry := textEntry(".zarray", d.latest.metadata)
	entry.File.Serve = func(ctx context.Context) (content.Content, error) {
		d.readers.promise(ctx, d.at, d.latest)
		return entry.File.Open(ctx)
	}
	return entry
}

// chunkEntry asks again at each opening which layout is served, since the kernel keeps names for long.
// On ESTALE it looks the name up again, and repeats the opening.
func (d *arrayDir) chunkEntry(l *layout, corner []int64) view.Entry {
	entry := l.chunkEntry(corner)
	entry.File.Serve = func(ctx context.Context) (content.Content, error) {
		served, err := d.readers.serve(ctx, d.at, d.latest)
		if err != nil {
			return nil, err
		}
		if served.key != l.key {
			return nil, errChanged
		}
		return entry.File.Open(ctx)
	}
	return entry
}

// cornerOf finds the first element of the chunk with a name.
func (l *layout) cornerOf(name string) (corner []int64, found bool) {
	indexes := strings.Split(name, ".")
	if len(indexes) < len(l.shape) {
		return nil, false
	}
	corner = make([]int64, len(l.shape))
	for axis := range corner {
		index, err := strconv.ParseInt(indexes[axis], 10, 64)
		if err != nil || index < 0 || index >= ceilDiv(l.shape[axis], l.chunk[axis]) {
			return nil, false
		}
		corner[axis] = index * l.chunk[axis]
	}
	return corner, l.zarray.ChunkKey(corner) == name
}

func (l *layout) chunkEntry(corner []int64) view.Entry {
	ranges := make([]mapper.Range, len(corner))
	for axis, start := range corner {
		ranges[axis].Step = 1
		// The array may be shorter than its dimension, and Chunk pads it.
		if length := min(l.shape[axis], l.array.Shape()[axis]); start < length {
			ranges[axis].Start = start
			ranges[axis].Count = min(l.chunk[axis], length-start)
		}
	}
	box := l.array.Box(ranges...)
	return view.Entry{Name: l.zarray.ChunkKey(corner), Shows: box, File: Chunk(tabulate.Dataset(box), l.chunk, l.fill), Version: l.key}
}
