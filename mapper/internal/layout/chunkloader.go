package layout

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"time"

	"h5fuse/cache"
	"h5fuse/internal/buffer"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/task"
	"h5fuse/mapper/internal/schedule"
	"h5fuse/mapper/internal/spill"
)

// job is one chunk to decode.
type job struct {
	hdf5.Chunk
	number int64
	dst    []byte
	err    error
	took   time.Duration // to fetch and decode
}

// Prepare implements schedule.Loader.
func (c *Chunked) Prepare(ctx context.Context, entry int64, parts cache.Parts) (schedule.Load, error) {
	first := entry * c.perEntry
	located, err := c.index.from(ctx, first)
	if err != nil {
		return schedule.Load{}, c.inChunk(first, err)
	}
	gate, storedBytes := c.env.Local, int64(0)
	for part := range parts.All() {
		if number := first + int64(part); !c.spilled.Has(number) {
			if storedBytes += min(located[part].Size, c.storedLimit()); gate != c.helped {
				gate = c.gateFor(number, located[part])
			}
		}
	}
	jobs := make([]job, 0, bits.OnesCount64(uint64(parts)))
	load := schedule.Load{Gate: gate, Bytes: c.workingBytes(storedBytes), Traits: cache.Traits{Cheap: gate == c.env.Local && !c.readTwice}}
	load.Afterwards = func(ctx context.Context, filled *cache.Entry) func() {
		if c.remote {
			return c.spilled.KeepFetched(spill.Fetched{Entry: entry, Parts: storedParts(jobs, first)})
		}
		return c.spilled.KeepRevisited(ctx, filled, decodedChunks(jobs))
	}
	load.Fill = func(ctx context.Context, parts cache.Parts, dst []byte) (failures map[int]error) {
		for part := range parts.All() {
			j := job{Chunk: located[part], number: first + int64(part), dst: dst[int64(part)*c.size:][:c.size]}
			if !c.spilled.Read(j.dst, j.number, 0) {
				jobs = append(jobs, j)
			}
		}
		c.decodeAll(ctx, jobs)
		for _, j := range jobs {
			if j.err != nil {
				if failures == nil {
					failures = map[int]error{}
				}
				failures[int(j.number-first)] = j.err
			}
		}
		return failures
	}
	return load, nil
}

// storedParts are those of an entry whose jobs read from the file. The entry starts with chunk first.
func storedParts(jobs []job, first int64) (parts cache.Parts) {
	for _, j := range jobs {
		if j.Size > 0 {
			parts |= 1 << (j.number - first)
		}
	}
	return parts
}

// decodedChunks leaves out the jobs that failed, and those that only gave fill.
func decodedChunks(jobs []job) iter.Seq[spill.Decoded] {
	return func(yield func(spill.Decoded) bool) {
		for _, j := range jobs {
			if j.err != nil || j.Size == 0 {
				continue
			}
			if !yield(spill.Decoded{Cell: j.number, Data: j.dst, Took: j.took}) {
				return
			}
		}
	}
}

// workingBytes is about what a load needs beside its output.
func (c *Chunked) workingBytes(stored int64) int64 { return stored + int64(c.pipeline.ScratchBytes()) }

// storedLimit is beyond what any codec makes of a chunk. The worst is VBZ, at 4.25 times.
func (c *Chunked) storedLimit() int64 { return 5*c.size + 1<<20 }

// decodeAll fills each job's dst or sets its err.
func (c *Chunked) decodeAll(ctx context.Context, jobs []job) {
	if c.ref.File.Info().Writer == nil {
		c.decodeLocated(ctx, jobs)
	} else {
		c.decodeGrowing(ctx, jobs)
	}
}

// decodeLocated trusts the jobs' addresses. Chunks that lie together are read together.
func (c *Chunked) decodeLocated(ctx context.Context, jobs []job) {
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(a.Offset, b.Offset) })
	var runs [][]job // of a remote file
	for rest := jobs; len(rest) > 0; {
		n, j := 1, &rest[0]
		switch j.err = c.plausible(j.Chunk); {
		case j.err != nil:
		case j.Size == 0:
			fillWith(j.dst, c.storage.Fill, 0)
		case c.needsHelper(j.number, j.Chunk):
			j.err = c.decodeInHelper(ctx, j)
		default:
			for n < len(rest) && follows(rest[n-1].Chunk, rest[n].Chunk, c.batching.gap) && c.plausible(rest[n].Chunk) == nil && !c.needsHelper(rest[n].number, rest[n].Chunk) {
				n++
			}
			if c.remote {
				runs = append(runs, rest[:n])
			} else {
				c.decodeNeighbours(ctx, rest[:n])
			}
		}
		rest = rest[n:]
	}
	panicked := c.decodeRemote(ctx, runs, c.sharedStretches(ctx, jobs, runs))
	for i := range jobs {
		j := &jobs[i]
		if j.err = cmp.Or(j.err, panicked); j.err != nil {
			j.err = c.inChunk(j.number, j.err)
		} else {
			c.swap.Apply(j.dst)
		}
	}
}

// decodeRemote fetches runs of neighbours side by side. It fails only if one of them panics.
func (c *Chunked) decodeRemote(ctx context.Context, runs [][]job, stretches []*stretch) error {
	var requests task.Fan
	for i, shared := range stretches {
		requests.Go(func() error {
			if shared == nil {
				c.decodeNeighbours(ctx, runs[i])
			} else {
				c.decodeInStretch(ctx, runs[i], *shared)
			}
			return nil
		})
	}
	return requests.Wait()
}

func (c *Chunked) decodeInStretch(ctx context.Context, jobs []job, s stretch) {
	var usedBytes int64
	for _, j := range jobs {
		usedBytes += j.Size
	}
	err := c.withStretch(ctx, s, usedBytes, func(stored []byte) error {
		return c.env.WithWorker(ctx, func(w *schedule.Worker) error { return c.decodeStored(w, jobs, stored[jobs[0].Offset-s.start:]) })
	})
	for i := range jobs {
		jobs[i].err = cmp.Or(err, jobs[i].err)
	}
}

func follows(a, b hdf5.Chunk, gap int64) bool {
	return b.Size > 0 && b.Offset >= a.Offset+a.Size && b.Offset <= a.Offset+a.Size+gap
}

// plausible refuses a stored chunk before any memory is spent on it.
func (c *Chunked) plausible(chunk hdf5.Chunk) error {
	if chunk.Problem != nil {
		return chunk.Problem
	} else if chunk.Size > c.storedLimit() {
		return c.wrongSize(chunk)
	}
	return c.ref.File.Info().CheckRange(chunk.Offset, chunk.Size)
}

func (c *Chunked) wrongSize(chunk hdf5.Chunk) error {
	return fmt.Errorf("the chunk index is damaged: %d bytes are stored for a chunk of %d", chunk.Size, c.size)
}

// decodeNeighbours decodes chunks that follow each other in the file. No worker waits for a disk or a server.
func (c *Chunked) decodeNeighbours(ctx context.Context, jobs []job) {
	start, last := jobs[0].Offset, &jobs[len(jobs)-1]
	size := last.Offset + last.Size - start
	var took time.Duration
	timed := func(work func() error) error {
		defer func(started time.Time) { took += time.Since(started) }(time.Now())
		return work()
	}
	decodeFrom := func(w *schedule.Worker, stored []byte) error {
		return timed(func() error { return c.decodeStored(w, jobs, stored) })
	}
	var err error
	atOnce := false
	if !c.remote {
		err = c.env.WithWorker(ctx, func(w *schedule.Worker) error {
			return w.WithStored(size, func(stored []byte) error {
				if atOnce = c.ref.File.ReadAtOnce(stored, start); !atOnce {
					return nil
				}
				return decodeFrom(w, stored)
			})
		})
	}
	if !atOnce && err == nil {
		// Few sizes of buffer let one load reuse another's.
		err = buffer.Borrow(c.env.Cache, min(1<<bits.Len64(uint64(size)), size+c.batching.entryBytes), func(stored []byte) error {
			if err := timed(func() error { return c.readStored(ctx, stored[:size], start) }); err != nil {
				return err
			}
			return c.env.WithWorker(ctx, func(w *schedule.Worker) error { return decodeFrom(w, stored) })
		})
	}
	for i := range jobs {
		jobs[i].took, jobs[i].err = took/time.Duration(len(jobs)), cmp.Or(err, jobs[i].err)
	}
}

func (c *Chunked) readStored(ctx context.Context, dst []byte, offset int64) error {
	if c.remote {
		return c.ref.File.Read(ctx, dst, offset)
	}
	return c.env.WaitForDisk(func() error { return c.ref.File.Read(ctx, dst, offset) })
}

// decodeStored takes the file's bytes from the first job's on.
func (c *Chunked) decodeStored(w *schedule.Worker, jobs []job, stored []byte) error {
	return w.WithScratch(int64(c.pipeline.ScratchBytes()), func(scratch []byte) error {
		for i := range jobs {
			j := &jobs[i]
			own := stored[j.Offset-jobs[0].Offset:][:j.Size]
			j.err = c.unlessDecodedBefore(j, own, func() error {
				return w.Decode(c.pipeline, j.dst, own, scratch, c.mask(j.number, j.Chunk), int(c.neededBytes(j.number)))
			})
		}
		return nil
	})
}

func (c *Chunked) needsHelper(number int64, stored hdf5.Chunk) bool {
	return stored.Size > 0 && !c.pipeline.Handles(c.mask(number, stored))
}

func (c *Chunked) gateFor(number int64, stored hdf5.Chunk) *schedule.Gate {
	if c.needsHelper(number, stored) {
		return c.helped
	} else if c.remote {
		return c.env.Remote
	}
	return c.env.Local
}

func (c *Chunked) decodeInHelper(ctx context.Context, j *job) error {
	for i, filter := range c.storage.Filters {
		if !filter.Available && j.Mask&(1<<i) == 0 {
			return filter.MissingError()
		}
	}
	defer func(started time.Time) { j.took = time.Since(started) }(time.Now())
	if c.keepsContent() {
		return c.decodeContentInHelper(ctx, j)
	}
	c.env.Decoded.Add(1)
	return c.env.Metadata.ReadChunk(ctx, c.ref, j.number, j.dst)
}

// mask is the set of filters that a chunk skipped.
func (c *Chunked) mask(number int64, stored hdf5.Chunk) uint32 {
	if c.storage.RawEdges {
		for axis, start := range c.corner(number) {
			if start+c.storage.Chunk[axis] > c.shape[axis] {
				return 1<<len(c.storage.Filters) - 1
			}
		}
	}
	return stored.Mask
}

// neededBytes is the least that a chunk must decode to.
func (c *Chunked) neededBytes(number int64) int64 {
	return hdf5.NeededBytes(c.shape, c.storage.Chunk, c.size, number)
}

func (c *Chunked) corner(number int64) []int64 {
	corner := slices.Clone(c.shape)
	hdf5.ChunkCorner(corner, c.shape, c.storage.Chunk, number)
	return corner
}

func (c *Chunked) inChunk(number int64, err error) error {
	return fmt.Errorf("chunk %v: %w", c.corner(number), err)
}
