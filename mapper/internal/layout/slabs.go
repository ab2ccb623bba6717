package layout

import (
	"context"
	"errors"

	"h5fuse/cache"
	"h5fuse/decode"
	"h5fuse/internal/buffer"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
	"h5fuse/mapper/internal/spill"
)

// maxSlabBytes keeps the slabs of one huge chunk small enough to read ahead by.
const maxSlabBytes = 4 << 20

// slabLoader loads thin slices of chunks, for a dataset whose row of chunks is too large for the
// cache. A sequential read crosses the whole row for each plane, so an LRU of whole chunks would
// never hit. A row of slabs does fit; and the chunk that is decoded for one slab is spilled to disk,
// from where the next ones come.
type slabLoader struct {
	chunks   *Chunked
	slabs    *geometry.Slabs
	perEntry int64
	row      *spill.Row // nil if chunks are not to be spilled
}

// slabbed has a plan for when there is a spill, and another for when there is none or it has failed.
type slabbed struct {
	holes
	env            *Env
	spilling, bare *tiled
}

// slabbed returns the store for a grid of whole chunks whose row takes rowBytes.
func (c *Chunked) slabbed(whole *geometry.Grid, rowBytes int64, h holes, shallow bool) Store {
	bareBytes := c.env.CacheBytes / 8 * 5 // each row of slabs costs a decode, so few are better than overlap
	return &slabbed{h, c.env, c.cut(whole, c.env.CacheBytes/4, maxSlabBytes, rowBytes, shallow), c.cut(whole, bareBytes, bareBytes, 0, shallow)}
}

func (c *Chunked) cut(whole *geometry.Grid, target, largest, spilledRowBytes int64, shallow bool) *tiled {
	e := c.env
	s := &slabLoader{chunks: c, slabs: whole.Cut(target, largest)}
	s.perEntry = e.cellsPerEntry(s.slabs.CellBytes, localBatching.entryBytes)
	if s.slabs.Row(s.perEntry).CachedBytes > 2*target {
		s.perEntry = 1 // the selection uses few of the slabs that would share an entry
	}
	key := c.key()
	key.Variant = e.newVariant()
	if spilledRowBytes > 0 {
		s.row = &spill.Row{Chunks: c.spilled, Slabs: s.slabs, Key: key, Bytes: spilledRowBytes, Shallow: shallow}
	}
	return &tiled{env: e, grid: s.slabs.Grid, key: key, perEntry: s.perEntry, loader: s, remote: c.remote}
}

func (s *slabbed) Read(ctx context.Context, dst []byte, offset int64) error {
	if s.env.Spill.HoldsRows() {
		if err := s.spilling.Read(ctx, dst, offset); !errors.Is(err, cache.ErrSpillFailed) {
			return err
		}
	}
	return s.bare.Read(ctx, dst, offset)
}

func (s *slabbed) Lend(offset, size int64) *schedule.Loan {
	if s.env.Spill.HoldsRows() {
		return s.spilling.Lend(offset, size)
	}
	return s.bare.Lend(offset, size)
}

func (s *slabbed) Prefetch(ctx context.Context, offset, size int64) {
	if s.env.Spill.HoldsRows() {
		s.spilling.Prefetch(ctx, offset, size)
	}
}

func (s *slabbed) AheadCost(ctx context.Context) schedule.AheadCost { return s.spilling.AheadCost(ctx) }

// slabJob is one slab to load.
type slabJob struct {
	job
	slab   int64
	band   spill.Band
	stream *decode.Stream // nil if the chunk is decoded in memory
}

func (s *slabLoader) Prepare(ctx context.Context, entry int64, parts cache.Parts) (schedule.Load, error) {
	c := s.chunks
	load := schedule.Load{Gate: c.env.Local, Traits: cache.Traits{Cheap: s.row != nil && !c.readTwice}}
	jobs := make([]slabJob, s.perEntry)
	for part := range parts.All() {
		j := &jobs[part]
		j.number, j.slab = s.slabs.Split(entry*s.perEntry + int64(part))
		located, err := c.index.from(ctx, j.number)
		if err != nil {
			return schedule.Load{}, c.inChunk(j.number, err)
		}
		j.Chunk = located[0]
		if s.row != nil {
			s.chooseBand(j)
		}
		workingBytes := c.size + c.workingBytes(j.Size)
		if j.stream != nil {
			workingBytes = streamBytes
		}
		if j.Size > 0 && (s.row == nil || !j.band.IsSpilled()) {
			load.Gate, load.Bytes = c.gateFor(j.number, j.Chunk), workingBytes
		}
	}
	load.Fill = func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		failures := map[int]error{}
		for part := range parts.All() {
			if err := s.loadSlab(ctx, jobs[part], dst[int64(part)*s.slabs.CellBytes:]); err != nil {
				failures[part] = err
			}
		}
		return failures
	}
	return load, nil
}

// chooseBand also decides whether the chunk is streamed.
func (s *slabLoader) chooseBand(j *slabJob) {
	c := s.chunks
	j.band = s.row.BandOf(j.number, j.slab)
	if !j.band.IsWholeChunk() || c.decodesInMemory(j.Size) {
		return
	}
	j.stream = c.pipeline.Stream(c.mask(j.number, j.Chunk))
	if j.stream != nil {
		j.band = j.band.InVariant(expandedChunks)
	}
}

func (s *slabLoader) loadSlab(ctx context.Context, j slabJob, dst []byte) error {
	c, start := s.chunks, s.slabs.Offset(j.slab)
	dst = dst[:s.slabs.Offset(j.slab+1)-start]
	switch {
	case j.Size == 0 && j.Problem == nil:
		fillWith(dst, c.fill, start)
		return nil
	case s.row == nil:
		return c.withDecoded(ctx, j.job, func(chunk []byte) { copy(dst, chunk[start:]) })
	case j.stream != nil:
		return c.readStreamed(ctx, j, dst, start)
	}
	return j.band.Read(ctx, dst, start, func(use func(chunk []byte)) error { return c.withDecoded(ctx, j.job, use) })
}

func (c *Chunked) withDecoded(ctx context.Context, j job, use func(chunk []byte)) error {
	return buffer.Borrow(c.env.Cache, c.size, func(chunk []byte) error {
		jobs := []job{j}
		jobs[0].dst = chunk
		if c.decodeAll(ctx, jobs); jobs[0].err == nil {
			use(chunk)
		}
		return jobs[0].err
	})
}
