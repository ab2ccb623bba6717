package mapper

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"h5fuse/cache"
	"h5fuse/decode"
	"h5fuse/internal/hdf5"
)

// reach says how a file is best read.
type reach struct {
	entryBytes int64 // of small chunks make one task
	gap        int64 // may lie between chunks that are read together
}

// localReach has tasks long enough to hide the cost of scheduling, and spans a node of the chunk index.
var localReach = reach{entryBytes: 128 << 10, gap: 8 << 10}

// chunks is a chunked dataset. This file picks the store that suits it; chunks.go loads for them all.
type chunks struct {
	engine   *Engine
	ref      hdf5.Ref
	shape    []int64
	storage  *hdf5.Storage
	size     int64 // of a decoded chunk
	perEntry int64
	index    *index
	pipeline *decode.Pipeline
	swap     decode.TypeMap
	helped   *gate
	fill     []byte // as served
	reach    reach
	remote   bool
}

// chunkBytes is the size of a decoded chunk, if that is within the limit.
func (e *Engine) chunkBytes(object *hdf5.Object, storage *hdf5.Storage) (int64, error) {
	size, err := hdf5.Product(int64(object.Types.Stored.Size), storage.Chunk)
	if err == nil && storage.Layout == hdf5.Chunked && size > e.options.MaxChunkBytes {
		err = fmt.Errorf("a decoded chunk takes %s, past the limit of %s; raise it with --max-chunk",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(e.options.MaxChunkBytes)))
	}
	return size, err
}

func (e *Engine) newChunks(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage, swap decode.TypeMap) (*chunks, error) {
	size, err := e.chunkBytes(object, storage)
	if err != nil {
		return nil, err
	}
	count := int64(1)
	for i, n := range object.Shape {
		count *= ceilDiv(n, storage.Chunk[i])
	}
	filters := make([]decode.Filter, len(storage.Filters))
	for i, filter := range storage.Filters {
		filters[i] = decode.Filter{ID: filter.ID, Params: filter.Params}
	}
	fill := slices.Clone(storage.Fill)
	swap.Apply(fill)
	perEntry := e.cellsPerEntry(size, reachOf(ref.File).entryBytes)
	return &chunks{
		engine: e, ref: ref, shape: object.Shape, storage: storage, size: size, perEntry: perEntry, swap: swap,
		index: newIndex(e, ref, count, size, perEntry), pipeline: decode.NewPipeline(filters, int(size)), helped: e.helperGate(),
		fill: fill, reach: reachOf(ref.File), remote: ref.File.Info().Remote,
	}, nil
}

func (c *chunks) key() cache.Key {
	key := cache.Key{File: c.ref.File.Info().ID, Object: c.ref.Addr, Variant: storedChunks}
	if !c.swap.Identity() {
		key.Variant = swappedChunks
	}
	return key
}

// whole returns the store of the whole dataset.
func (c *chunks) whole(elementBytes int64) store {
	g := newGrid(c.shape, c.storage.Chunk, elementBytes, wholeRanges(c.shape))
	var s store = direct{chunks: c, grid: g}
	if len(c.storage.Filters) > 0 || !c.swap.Identity() || c.remote || !g.suitsDirect() {
		s = c.cached(g)
	}
	if zeros(c.fill) {
		return withHoles{s, c.seeker(g)}
	}
	return s
}

// cached returns the store of a grid of the dataset's chunks.
func (c *chunks) cached(g *grid) store {
	t := &tiled{c.engine, g, c.key(), c.perEntry, c, c.remote}
	// Reading ahead takes two rows, in three quarters of the cache.
	if row := t.pace().memory; row > c.engine.options.CacheBytes/8*3 {
		return c.slabbed(g, row)
	}
	return t
}
