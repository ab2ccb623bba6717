package layout

import (
	"context"

	"h5fuse/cache"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
	"h5fuse/mapper/internal/spill"
)

const (
	// maxCellsPerEntry is the number of parts that a cache entry has.
	maxCellsPerEntry = 64
	// Pieces shorter than leastLentBytes are gathered faster by us than by the kernel.
	leastLentBytes = 1 << 10
	// maxLentPieces leaves room for a header in the 1,024 that one system call takes.
	maxLentPieces  = 1023
	maxLentEntries = 32
)

// tiled is a store whose bytes lie in the cells of a grid. Small cells share a cache entry with
// their neighbours, so that a run of them is one pread and one task.
type tiled struct {
	holes
	env      *Env
	grid     *geometry.Grid
	key      cache.Key // but for Index
	perEntry int64
	loader   schedule.Loader
	remote   bool
	// onlyDecodes is for schedule.AheadCost.
	onlyDecodes bool
	// spilled, unless nil, may serve pieces of cells past the cache.
	spilled *spill.Cells
	// awaits, unless nil, says whether a loan may wait for an entry that is missing.
	awaits func(missing schedule.Request) bool
}

// cellsPerEntry aims for entries of the given size, within a small share of the cache.
func (e *Env) cellsPerEntry(cellBytes, entryBytes int64) int64 {
	return max(1, min(maxCellsPerEntry, min(entryBytes, e.CacheBytes/32)/cellBytes))
}

// request names no part yet.
func (t *tiled) request(entry int64) schedule.Request {
	key := t.key
	key.Index = entry
	return schedule.Request{Key: key, Size: int(min(t.perEntry, t.grid.Cells()-entry*t.perEntry) * t.grid.CellBytes), Loader: t}
}

// Prepare implements schedule.Loader.
func (t *tiled) Prepare(ctx context.Context, entry int64, parts cache.Parts) (schedule.Load, error) {
	load, err := t.loader.Prepare(ctx, entry, parts)
	for cell := entry * t.perEntry; cell < min((entry+1)*t.perEntry, t.grid.Cells()); cell++ {
		load.Padding += int(t.grid.CellBytes - t.grid.Inside(cell))
	}
	return load, err
}

// eachEntry passes on the entries that a plan needs, each with its pieces.
func (t *tiled) eachEntry(p *geometry.Plan, use func(schedule.Request, []geometry.Piece)) {
	for rest := p.Pieces; len(rest) > 0; {
		request := t.request(rest[0].Cell / t.perEntry)
		first, n := request.Key.Index*t.perEntry, 0
		for ; n < len(rest) && rest[n].Cell < first+t.perEntry; n++ {
			request.Parts |= 1 << (rest[n].Cell - first)
		}
		use(request, rest[:n])
		rest = rest[n:]
	}
}

func (t *tiled) cellOf(entry []byte, part geometry.Piece) []byte {
	return entry[part.Cell%t.perEntry*t.grid.CellBytes:]
}

func (t *tiled) Read(ctx context.Context, dst []byte, offset int64) error {
	return t.grid.EachPlan(offset, int64(len(dst)), func(p *geometry.Plan, skipped int64) error {
		fetch := t.env.NewFetch()
		t.eachEntry(p, func(request schedule.Request, pieces []geometry.Piece) {
			if t.spilled != nil && t.spilled.ReadPieces(ctx, dst[skipped:], request.Key.Index, p, pieces, t.env.readPiece) {
				return
			}
			fetch.Get(ctx, request, func(entry []byte) (size int) {
				for _, part := range pieces {
					size += p.Scatter(dst[skipped:], t.cellOf(entry, part), part)
				}
				return size
			})
		})
		return fetch.Wait()
	})
}

func (t *tiled) Lend(offset, size int64) *schedule.Loan {
	if t.grid.LongestRun() < min(size, leastLentBytes) {
		return nil
	}
	loan, most := t.env.NewLoan(), int(min(maxLentPieces, size/leastLentBytes+2))
	fits := t.grid.EachRun(offset, size, func(cell, in, length int64) bool {
		part := cell % t.perEntry
		entries, pieces := loan.Add(cell/t.perEntry, t.request, 1<<part, int(part*t.grid.CellBytes+in), int(length))
		return entries <= maxLentEntries && pieces <= most
	})
	if fits && loan.Secure(func(missing schedule.Request) bool { return t.awaits != nil && t.awaits(missing) }) {
		return loan
	}
	loan.Release()
	return nil
}

func (t *tiled) Prefetch(ctx context.Context, offset, size int64) {
	_ = t.grid.EachPlan(offset, size, func(p *geometry.Plan, _ int64) error {
		t.eachEntry(p, func(request schedule.Request, _ []geometry.Piece) { t.env.Prefetch(ctx, request) })
		return ctx.Err()
	})
}

func (t *tiled) AheadCost(context.Context) schedule.AheadCost {
	return schedule.AheadCost{Row: t.grid.Row(t.perEntry), Remote: t.remote, OnlyDecodes: t.onlyDecodes}
}
