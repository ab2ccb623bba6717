package layout

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math/bits"

	"h5fuse/cache"
	"h5fuse/internal/source"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

// remoteBlock is the unit in which plain remote bytes are fetched and cached.
const remoteBlock = 64 << 10

// Extent returns the store of a stretch of a file.
func (e *Env) Extent(file source.File, start, size int64) Store {
	if !file.Info().Remote || size == 0 {
		return localExtent{file: file, start: start}
	}
	key := cache.Key{File: file.Info().ID, Object: uint64(start), Variant: -size} // no other variant is negative
	blocks := &remoteBlocks{e, file, key, start, size, e.cellsPerEntry(min(size, remoteBlock), remoteBatching.entryBytes)}
	g := geometry.NewGrid([]int64{size}, []int64{min(size, remoteBlock)}, 1, geometry.Whole([]int64{size}))
	return &tiled{env: e, grid: g, key: key, perEntry: blocks.perEntry, loader: blocks, remote: true, awaits: func(schedule.Request) bool { return true }}
}

// localExtent is cached, and read ahead, by the kernel.
type localExtent struct {
	plain
	file  source.File
	start int64
}

func (x localExtent) Read(ctx context.Context, dst []byte, offset int64) error {
	return x.file.Read(ctx, dst, x.start+offset)
}

// remoteBlocks loads a stretch of a remote file.
type remoteBlocks struct {
	env                   *Env
	file                  source.File
	key                   cache.Key
	start, size, perEntry int64
}

func (r *remoteBlocks) Prepare(_ context.Context, entry int64, _ cache.Parts) (schedule.Load, error) {
	cells := fetchedCells{key: r.key, perEntry: r.perEntry, cellSize: min(r.size, remoteBlock)}
	cells.key.Index = entry
	afterwards := func(context.Context, *cache.Entry) func() { return r.env.keepFetched(cells) }
	return schedule.Load{Gate: r.env.Remote, Afterwards: afterwards, Fill: func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		cells.parts = r.readBack(cells, parts, dst)
		cells.whole = int64(bits.OnesCount64(uint64(cells.parts)))*cells.cellSize == int64(len(dst))
		failures, base := map[int]error{}, entry*r.perEntry*remoteBlock
		for run := range runsOf(cells.parts) {
			from, to := cells.span(run)
			if err := r.file.Read(ctx, dst[from:min(to, r.size-base)], r.start+base+from); err != nil {
				maps.Copy(failures, schedule.FailAll(run, fmt.Errorf("bytes from %d: %w", base+from, err)))
			}
		}
		return failures
	}}, nil
}

// readBack returns the parts that the spill does not have.
func (r *remoteBlocks) readBack(cells fetchedCells, parts cache.Parts, dst []byte) cache.Parts {
	for run := range runsOf(parts) {
		if from, to := cells.span(run); r.env.readSpilled(cells.wholeKey(), dst[from:to], from) {
			parts &^= run
		}
	}
	for part := range parts.All() {
		if from, to := cells.span(1 << part); r.env.readSpilled(cells.keyOf(part), dst[from:to], 0) {
			parts &^= 1 << part
		}
	}
	return parts
}

// runsOf yields the parts in runs of neighbours.
func runsOf(parts cache.Parts) iter.Seq[cache.Parts] {
	return func(yield func(cache.Parts) bool) {
		for rest := parts; rest != 0; {
			later := rest & (rest + rest&-rest) // the carry clears the lowest run
			if !yield(rest &^ later) {
				return
			}
			rest = later
		}
	}
}
