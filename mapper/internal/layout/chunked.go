package layout

import (
	"context"
	"slices"

	"h5fuse/cache"
	"h5fuse/decode"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
	"h5fuse/mapper/internal/spill"
)

// Chunked is a chunked dataset of a flat type. It picks the store that suits a selection of it, and
// loads chunks for them all.
type Chunked struct {
	env          *Env
	ref          hdf5.Ref
	shape        []int64
	storage      *hdf5.Storage
	elementBytes int64
	size         int64 // of a decoded chunk
	perEntry     int64
	index        *index
	spilled      *spill.Cells
	pipeline     *decode.Pipeline
	swap         decode.TypeMap
	helped       *schedule.Gate
	fill         []byte // as served
	batching     batching
	remote       bool
	readTwice    bool // a scan is known to be followed by another
	probing      bool // what is decoded only decides a shape, and is never served
}

// Chunked takes the size of a decoded chunk, and the swap that follows decoding.
func (e *Env) Chunked(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage, size int64, swap decode.TypeMap) *Chunked {
	filters := make([]decode.Filter, len(storage.Filters))
	for i, filter := range storage.Filters {
		filters[i] = filter.Filter
	}
	c := &Chunked{
		env: e, ref: ref, shape: object.Shape, storage: storage, elementBytes: int64(object.Types.Stored.Size), size: size, swap: swap,
		pipeline: decode.NewPipeline(filters, int(size)), helped: e.NewHelperGate(e.HelperCalls),
		fill: slices.Clone(storage.Fill), batching: batchingOf(ref.File), remote: ref.File.Info().Remote,
	}
	swap.Apply(c.fill)
	c.perEntry = e.cellsPerEntry(size, c.batching.entryBytes)
	c.index = newIndex(e, ref, hdf5.ChunkCount(object.Shape, storage.Chunk), size, c.perEntry)
	if int64(len(storage.Located)) == c.index.count && ref.File.Info().Writer == nil {
		c.index.all = storage.Located
	}
	c.spilled = &spill.Cells{Loader: e.Spill, Key: c.key(), Count: c.index.count, Size: size, PerEntry: c.perEntry, Remote: c.remote}
	return c
}

func (c *Chunked) key() cache.Key {
	key := cache.Key{File: c.ref.File.Info().ID, Object: c.ref.Addr, Variant: storedChunks}
	if !c.swap.Identity() {
		key.Variant = swappedChunks
	}
	return key
}

func (c *Chunked) grid(ranges []geometry.Range) *geometry.Grid {
	return geometry.NewGrid(c.shape, c.storage.Chunk, c.elementBytes, ranges)
}

// Whole returns the store of the whole dataset.
func (c *Chunked) Whole() Store {
	g := c.grid(geometry.Whole(c.shape))
	var h holes
	if c.storage.ZeroFill() {
		h = holes{index: c.index, whole: g}
	}
	if len(c.storage.Filters) == 0 && c.swap.Identity() && !c.remote && g.SuitsDirect() {
		return &direct{h, c, g}
	}
	return c.cached(g, h, false)
}

// Selected returns the store of a range along each axis.
func (c *Chunked) Selected(ranges []geometry.Range) Store {
	return c.cached(c.grid(ranges), holes{}, ranges[0].Count < min(c.shape[0], c.storage.Chunk[0]))
}

// cacheForRows is the least cache in which rows of a size are read ahead: two take three quarters of it.
func cacheForRows(rowBytes int64) int64 { return geometry.CeilDiv(rowBytes, 3) * 8 }

// SequentialCache is the least cache with which a sequential read reads ahead and never spills.
func SequentialCache(object *hdf5.Object, storage *hdf5.Storage) int64 {
	return cacheForRows(geometry.NewGrid(object.Shape, storage.Chunk, int64(object.Types.Stored.Size), geometry.Whole(object.Shape)).Row(1).CachedBytes)
}

func (c *Chunked) cached(g *geometry.Grid, h holes, shallow bool) Store {
	row := g.Row(c.perEntry).CachedBytes
	if !c.fitsCache(row) {
		return c.slabbed(g, row, h, shallow)
	}
	// Read knows better than to load a whole chunk from the spill, and what to do if that fails.
	awaits := func(missing schedule.Request) bool { return !c.spilled.ServesPieces(missing.Key.Index) }
	return &tiled{
		holes: h, env: c.env, grid: g, key: c.key(), perEntry: c.perEntry, loader: c, remote: c.remote, spilled: c.spilled, awaits: awaits,
		onlyDecodes: !c.remote && c.pipeline.Handles(0) && c.ref.File.Info().Writer == nil,
	}
}

// fitsCache reports whether a row of chunks stays whole. The next row may then have no room to be read ahead,
// but that costs less than the way through the spill.
func (c *Chunked) fitsCache(rowBytes int64) bool {
	if cacheForRows(rowBytes) <= c.env.CacheBytes {
		return true
	}
	room := c.env.CacheBytes / 8 * 5 // which the cache never lends to others
	if rowBytes == c.size {
		room = c.env.CacheBytes / 4 * 3 // a chunk that is in use is not evicted
	}
	return rowBytes <= room && c.decodesInMemory(c.size/2)
}

// decodesInMemory reports whether decoding a chunk at once stays within the bound on memory.
func (c *Chunked) decodesInMemory(storedBytes int64) bool {
	const overdraft = 32 << 20
	return c.size+c.workingBytes(storedBytes) <= c.env.CacheBytes+overdraft
}

// holes finds the unwritten chunks of a whole dataset whose fill is zeros. The zero value finds none.
type holes struct {
	plain
	index *index
	whole *geometry.Grid
}

func (h holes) Seek(ctx context.Context, offset int64, data bool) (int64, error) {
	if h.index == nil {
		return h.plain.Seek(ctx, offset, data)
	}
	return h.whole.Search(offset, func(from, to int64) (int64, error) { return h.index.next(ctx, from, to, data) })
}
