package mapper

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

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

// chunks loads the decoded chunks of one dataset.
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

// job is one chunk to decode.
type job struct {
	hdf5.Chunk
	number int64
	dst    []byte
	err    error
}

func (c *chunks) prepare(entry int64, parts cache.Parts) (load, error) {
	first := entry * c.perEntry
	located, err := c.index.from(first)
	if err != nil {
		return load{}, fmt.Errorf("chunk %v: %w", c.corner(first), err)
	}
	var admission *gate
	var storedBytes int64
	for part := range parts.All() {
		storedBytes += min(located[part].Size, c.storedLimit())
		if admission != c.helped {
			admission = c.gateFor(first+int64(part), located[part])
		}
	}
	return load{gate: admission, bytes: c.workingBytes(storedBytes), run: func(parts cache.Parts, dst []byte) (failures map[int]error) {
		jobs := make([]job, 0, bits.OnesCount64(uint64(parts)))
		for part := range parts.All() {
			jobs = append(jobs, job{Chunk: located[part], number: first + int64(part), dst: dst[int64(part)*c.size:][:c.size]})
		}
		c.decodeAll(jobs)
		for _, j := range jobs {
			if j.err != nil {
				if failures == nil {
					failures = map[int]error{}
				}
				failures[int(j.number-first)] = j.err
			}
		}
		return failures
	}}, nil
}

// workingBytes is about what a load needs beside its output.
func (c *chunks) workingBytes(stored int64) int64 { return stored + int64(c.pipeline.ScratchBytes()) }

// storedLimit is far beyond what any codec makes of a chunk.
func (c *chunks) storedLimit() int64 { return 4*c.size + 1<<20 }

// decodeAll fills each job's dst or sets its err. Chunks that lie together are read together.
func (c *chunks) decodeAll(jobs []job) {
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(a.Offset, b.Offset) })
	var requests sync.WaitGroup
	for rest := jobs; len(rest) > 0; {
		n := 1
		switch j := &rest[0]; {
		case j.Problem != "":
			j.err = errors.New(j.Problem)
		case j.Size == 0:
			fillWith(j.dst, c.storage.Fill, 0)
		default:
			if j.err = c.plausible(j); j.err != nil {
				break
			}
			if c.needsHelper(j.number, j.Chunk) {
				j.err = c.decodeInHelper(j)
				break
			}
			for n < len(rest) && follows(rest[n-1].Chunk, rest[n].Chunk, c.reach.gap) && c.plausible(&rest[n]) == nil && !c.needsHelper(rest[n].number, rest[n].Chunk) {
				n++
			}
			if run := rest[:n]; c.remote && n < len(rest) {
				requests.Go(func() { c.decodeRun(run) })
			} else {
				c.decodeRun(run)
			}
		}
		rest = rest[n:]
	}
	requests.Wait()
	for i := range jobs {
		if j := &jobs[i]; j.err != nil {
			j.err = fmt.Errorf("chunk %v: %w", c.corner(j.number), j.err)
		} else {
			c.swap.Apply(j.dst)
		}
	}
}

func follows(a, b hdf5.Chunk, gap int64) bool {
	return b.Size > 0 && b.Offset >= a.Offset+a.Size && b.Offset <= a.Offset+a.Size+gap
}

// plausible refuses a stored chunk before any memory is spent on it.
func (c *chunks) plausible(j *job) error {
	if j.Size > c.storedLimit() {
		return fmt.Errorf("the chunk index is damaged: %d bytes are stored for a chunk of %d", j.Size, c.size)
	}
	return c.ref.File.Info().CheckRange(j.Offset, j.Size)
}

// decodeRun decodes chunks that follow each other in the file.
func (c *chunks) decodeRun(jobs []job) {
	start, last := jobs[0].Offset, &jobs[len(jobs)-1]
	size := int(last.Offset + last.Size - start)
	decodeFrom := func(w *worker, stored []byte) error {
		return w.withBuffer(&w.scratch, c.pipeline.ScratchBytes(), func(scratch []byte) error {
			for i := range jobs {
				j := &jobs[i]
				j.err = w.decoder.Decode(c.pipeline, j.dst, stored[j.Offset-start:][:j.Size], scratch, c.mask(j.number, j.Chunk))
			}
			c.engine.decoded.Add(int64(len(jobs)))
			return nil
		})
	}
	read := func(stored []byte) error { return c.ref.File.Read(stored[:size], start) }
	var err error
	if c.remote {
		// No worker waits for the network. Few sizes of buffer let one load reuse another's.
		err = withBorrowed(c.engine.cache, min(1<<bits.Len(uint(size)), size+int(c.reach.entryBytes)), func(stored []byte) error {
			if err := read(stored); err != nil {
				return err
			}
			return c.engine.withWorker(func(w *worker) error { return decodeFrom(w, stored) })
		})
	} else {
		err = c.engine.withWorker(func(w *worker) error {
			return w.withBuffer(&w.stored, size, func(stored []byte) error {
				if err := read(stored); err != nil {
					return err
				}
				return decodeFrom(w, stored)
			})
		})
	}
	for i := 0; err != nil && i < len(jobs); i++ {
		jobs[i].err = err
	}
}

func (c *chunks) needsHelper(number int64, stored hdf5.Chunk) bool {
	return stored.Size > 0 && !c.pipeline.Handles(c.mask(number, stored))
}

func (c *chunks) gateFor(number int64, stored hdf5.Chunk) *gate {
	if c.needsHelper(number, stored) {
		return c.helped
	} else if c.remote {
		return c.engine.remote
	}
	return c.engine.local
}

func (c *chunks) decodeInHelper(j *job) error {
	for i, filter := range c.storage.Filters {
		if !filter.Available && j.Mask&(1<<i) == 0 {
			return filter.MissingError()
		}
	}
	c.engine.decoded.Add(1)
	return c.engine.helpers.ReadChunk(c.ref, j.number, j.dst)
}

// mask is the set of filters that a chunk skipped.
func (c *chunks) mask(number int64, stored hdf5.Chunk) uint32 {
	if c.storage.RawEdges {
		for axis, start := range c.corner(number) {
			if start+c.storage.Chunk[axis] > c.shape[axis] {
				return 1<<len(c.storage.Filters) - 1
			}
		}
	}
	return stored.Mask
}

func (c *chunks) corner(number int64) []int64 {
	corner := slices.Clone(c.shape)
	hdf5.ChunkCorner(corner, c.shape, c.storage.Chunk, number)
	return corner
}
