package mapper

import (
	"fmt"
	"slices"

	"h5fuse/cache"
)

// maxSlabBytes keeps the slabs of one huge chunk small enough to read ahead by.
const maxSlabBytes = 4 << 20

// slabs loads thin slices of chunks, for a dataset whose row of chunks is too large for the cache.
// A sequential read crosses the whole row for each plane, so an LRU of whole chunks would never
// hit. A row of slabs does fit; and the chunk that is decoded for one slab is spilled to disk,
// from where the next ones come.
type slabs struct {
	chunks   *chunks
	grid     *grid
	axis     int // along which chunks are cut; each slab has one position on the axes before it
	perEntry int64
	perBand  int64 // slabs of a chunk that are spilled together: all, unless the row exceeds the spill too
	key      cache.Key
}

// slabbed returns the store for a grid of whole chunks whose row takes rowBytes.
func (c *chunks) slabbed(whole *grid, rowBytes int64) store {
	e := c.engine
	target, spill, largest := e.options.CacheBytes/4, e.spill.Limit(), int64(maxSlabBytes)
	if spill < target {
		target = e.options.CacheBytes / 8 * 5 // each row of slabs costs a decode, so few are better than overlap
		largest = target
	}
	s := &slabs{chunks: c, grid: &grid{axes: slices.Clone(whole.axes)}, key: c.key()}
	for s.axis = range s.grid.axes {
		a := &s.grid.axes[s.axis]
		a.cell = 1
		s.grid.setStrides()
		across, _ := s.grid.across(s.axis)
		if fit := target / a.inStride / across; s.axis == len(s.grid.axes)-1 || fit > 0 && a.perChunk() > 1 && a.inStride <= largest {
			a.cell = max(1, min(a.chunk, fit, largest/a.inStride))
			a.cell = ceilDiv(a.chunk, ceilDiv(a.chunk, a.cell)) // as even as they can be
			s.grid.setStrides()
			break
		}
	}
	perChunk := s.slabsPerChunk()
	s.perBand = max(1, min(perChunk, int64(float64(perChunk)*float64(spill)/float64(rowBytes)*0.9)))
	s.perEntry = e.cellsPerEntry(s.grid.cellBytes, localReach.entryBytes)
	if (&tiled{grid: s.grid, perEntry: s.perEntry}).pace().memory > 2*target {
		s.perEntry = 1 // the selection uses few of the slabs that would share an entry
	}
	s.key.Variant = e.newVariant()
	return &tiled{e, s.grid, s.key, s.perEntry, s, c.remote}
}

func (s *slabs) slabsPerChunk() int64 {
	count := int64(1)
	for _, a := range s.grid.axes {
		count *= a.cellsPerChunk
	}
	return count
}

// split returns the chunk of a cell, and the cell's number within it.
func (s *slabs) split(cell int64) (chunk, slab int64) {
	for _, a := range s.grid.axes {
		along := cell / a.numberStride
		chunk, slab = chunk*ceilDiv(a.extent, a.chunk)+along/a.cellsPerChunk, slab*a.cellsPerChunk+along%a.cellsPerChunk
		cell %= a.numberStride
	}
	return chunk, slab
}

// offset is where a slab starts in its chunk. One past the last slab starts at the chunk's end.
func (s *slabs) offset(slab int64) int64 {
	a := &s.grid.axes[s.axis]
	return min(s.chunks.size, (slab/a.cellsPerChunk*a.chunk+slab%a.cellsPerChunk*a.cell)*a.inStride)
}

func (s *slabs) bandKey(chunk, slab int64) cache.Key {
	key := s.key
	key.Index = chunk*s.slabsPerChunk() + slab/s.perBand
	return key
}

func (s *slabs) prepare(entry int64, parts cache.Parts) (load, error) {
	c := s.chunks
	work, jobs := load{gate: c.engine.local}, make([]job, s.perEntry)
	for part := range parts.All() {
		number, slab := s.split(entry*s.perEntry + int64(part))
		located, err := c.index.from(number)
		if err != nil {
			return load{}, fmt.Errorf("chunk %v: %w", c.corner(number), err)
		}
		jobs[part] = job{Chunk: located[0], number: number}
		if located[0].Size > 0 && !c.engine.spill.Has(s.bandKey(number, slab)) {
			work.gate, work.bytes = c.gateFor(number, located[0]), c.size+c.workingBytes(located[0].Size)
		}
	}
	work.run = func(parts cache.Parts, dst []byte) map[int]error {
		failures := map[int]error{}
		for part := range parts.All() {
			_, slab := s.split(entry*s.perEntry + int64(part))
			if err := s.loadSlab(jobs[part], slab, dst[int64(part)*s.grid.cellBytes:]); err != nil {
				failures[part] = err
			}
		}
		return failures
	}
	return work, nil
}

func (s *slabs) loadSlab(j job, slab int64, dst []byte) error {
	c, start, band := s.chunks, s.offset(slab), slab-slab%s.perBand
	dst = dst[:s.offset(slab+1)-start]
	if j.Size == 0 && j.Problem == "" {
		fillWith(dst, c.fill, start)
		return nil
	}
	return c.engine.spill.Read(s.bandKey(j.number, slab), dst, start-s.offset(band), func(keep func([]byte)) error {
		return withBorrowed(c.engine.cache, int(c.size), func(chunk []byte) error {
			jobs := []job{j}
			jobs[0].dst = chunk
			if c.decodeAll(jobs); jobs[0].err == nil {
				keep(chunk[s.offset(band):s.offset(band+s.perBand)])
			}
			return jobs[0].err
		})
	})
}
