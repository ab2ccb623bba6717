package layout

import (
	"cmp"
	"context"
	"slices"

	"h5fuse/cache"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper/internal/schedule"
)

const (
	// The chunks that start in one window of a remote file make a stretch.
	stretchWindow = 2 << 20
	// leastSavedRequests make it worth fetching more than a load needs.
	leastSavedRequests = 3
)

// stretch is a part of a remote file that is mostly one dataset's chunks. Writers often store those in
// another order than that of their numbers, so the chunks of one load lie between those of others. Such
// loads share one request for the stretch, through the cache.
type stretch struct {
	start, end int64
	// chunkBytes lie in it. The rest belongs to others.
	chunkBytes int64
}

func windowOf(chunk hdf5.Chunk) int64 { return chunk.Offset / stretchWindow }

// stretchIn covers those of some chunks that start in a window.
func (c *Chunked) stretchIn(window int64, chunks []hdf5.Chunk) stretch {
	s := stretch{start: (window + 1) * stretchWindow}
	for _, chunk := range chunks {
		if chunk.Size == 0 || windowOf(chunk) != window || c.plausible(chunk) != nil {
			continue
		}
		s.start = min(s.start, chunk.Offset)
		s.end = max(s.end, chunk.Offset+chunk.Size)
		s.chunkBytes += chunk.Size
	}
	return s
}

func (s stretch) isDense() bool { return 2*s.chunkBytes >= s.end-s.start }

func (s stretch) holds(jobs []job) bool {
	last := jobs[len(jobs)-1]
	return jobs[0].Offset >= s.start && last.Offset+last.Size <= s.end
}

func (c *Chunked) stretchKey(s stretch) cache.Key {
	return cache.Key{File: c.ref.File.Info().ID, Object: uint64(s.start), Variant: storedStretches, Index: s.end}
}

// skipsChunks is true of the load of a slice, whose reader may never want what lies between.
func skipsChunks(jobs []job) bool {
	byNumber := func(a, b job) int { return cmp.Compare(a.number, b.number) }
	return slices.MaxFunc(jobs, byNumber).number-slices.MinFunc(jobs, byNumber).number >= int64(len(jobs))
}

// sharedStretches has a stretch or nil for each of a load's runs of neighbours, which are in the order of the file.
func (c *Chunked) sharedStretches(ctx context.Context, jobs []job, runs [][]job) []*stretch {
	shared := make([]*stretch, len(runs))
	if len(runs) < 2 || skipsChunks(jobs) || c.ref.File.Info().Writer != nil {
		return shared
	}
	number := runs[0][0].number
	page, err := c.index.from(ctx, number-number%c.index.perPage) // which holds all the chunks of an entry
	if err != nil {
		return shared
	}
	for from, to := 0, 0; from < len(runs); from = to {
		window := windowOf(runs[from][0].Chunk)
		for to < len(runs) && windowOf(runs[to][0].Chunk) == window {
			to++
		}
		s := c.stretchIn(window, page)
		if !s.isDense() || to-from <= leastSavedRequests && !c.isCached(s) {
			continue
		}
		for i := from; i < to; i++ {
			if s.holds(runs[i]) {
				shared[i] = &s
			}
		}
	}
	return shared
}

func (c *Chunked) isCached(s stretch) bool {
	entry := c.env.Cache.Find(c.stretchKey(s))
	if entry != nil {
		entry.Release(0)
	}
	return entry != nil
}

// withStretch lends use the bytes of a stretch, of which it reads so many. It passes no gate, since its
// caller has a place at one.
func (c *Chunked) withStretch(ctx context.Context, s stretch, usedBytes int64, use func([]byte) error) error {
	size := s.end - s.start
	entry, err := c.env.Cache.Obtain(c.stretchKey(s), int(size), cache.Traits{Padding: int(max(0, size-s.chunkBytes))})
	if err != nil {
		return err
	}
	defer entry.Release(int(usedBytes))
	load := schedule.Load{Fill: func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		return schedule.FailAll(parts, c.ref.File.Read(ctx, dst, s.start))
	}}
	for {
		if claimed := entry.Claim(1); claimed != 0 {
			entry.Finish(claimed, load.Run(ctx, claimed, entry.Bytes()))
		}
		err := entry.Wait(ctx, 1)
		if err == nil {
			return use(entry.Bytes())
		}
		if ctx.Err() != nil || !fault.IsCancellation(err) {
			return err
		}
	}
}
