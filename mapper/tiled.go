package mapper

import "h5fuse/cache"

// maxCellsPerEntry is the number of parts that a cache entry has.
const maxCellsPerEntry = 64

// tiled is a store whose bytes lie in the cells of a grid. Small cells share a cache entry with
// their neighbours, so that a run of them is one pread and one task.
type tiled struct {
	engine   *Engine
	grid     *grid
	key      cache.Key // but for Index
	perEntry int64
	loader   loader
	remote   bool
}

// cellsPerEntry aims for entries of the given size, within a small share of the cache.
func (e *Engine) cellsPerEntry(cellBytes, entryBytes int64) int64 {
	return max(1, min(maxCellsPerEntry, min(entryBytes, e.options.CacheBytes/32)/cellBytes))
}

// eachEntry passes on the entries that a plan needs, each with its pieces.
func (t *tiled) eachEntry(p *plan, use func(wanted, []piece)) {
	for rest := p.pieces; len(rest) > 0; {
		want := wanted{key: t.key, loader: t.loader}
		want.key.Index = rest[0].cell / t.perEntry
		first, n := want.key.Index*t.perEntry, 0
		want.size = int(min(t.perEntry, t.grid.cells()-first) * t.grid.cellBytes)
		for ; n < len(rest) && rest[n].cell < first+t.perEntry; n++ {
			want.parts |= 1 << (rest[n].cell - first)
		}
		use(want, rest[:n])
		rest = rest[n:]
	}
}

func (t *tiled) read(dst []byte, offset int64) error {
	return t.grid.eachPlan(offset, int64(len(dst)), func(p *plan, skipped int64) error {
		f := fetch{engine: t.engine}
		t.eachEntry(p, func(want wanted, pieces []piece) {
			f.get(want, func(entry []byte) (size int) {
				for _, part := range pieces {
					size += p.scatter(dst[skipped:], entry[part.cell%t.perEntry*t.grid.cellBytes:], part)
				}
				return size
			})
		})
		return f.wait()
	})
}

func (t *tiled) lend(offset, size int64) (data []byte, entry *cache.Entry) {
	if size > t.grid.planLimit() {
		return nil, nil
	}
	_ = t.grid.eachPlan(offset, size, func(p *plan, _ int64) error {
		if len(p.pieces) > 1 || !p.contiguous(p.pieces[0]) {
			return nil
		}
		t.eachEntry(p, func(want wanted, pieces []piece) {
			if entry = t.engine.cache.Find(want.key); entry != nil && entry.Has(want.parts) {
				t.engine.hits.Add(1)
				data = entry.Bytes()[pieces[0].cell%t.perEntry*t.grid.cellBytes+pieces[0].in:][:size]
			} else if entry != nil {
				entry.Release(0)
			}
		})
		return nil
	})
	return data, entry
}

func (t *tiled) prefetch(offset, size int64) {
	_ = t.grid.eachPlan(offset, size, func(p *plan, _ int64) error {
		t.eachEntry(p, func(want wanted, _ []piece) { t.engine.prefetch(want) })
		return nil
	})
}

func (t *tiled) pace() pace {
	r := t.grid.row()
	cells := min(r.cells*t.perEntry, max(r.cells, r.spread))
	// The product cannot be met if it overflows, so it may as well saturate.
	return pace{stride: r.outBytes, memory: min(cells, maxSize/t.grid.cellBytes) * t.grid.cellBytes, remote: t.remote}
}
