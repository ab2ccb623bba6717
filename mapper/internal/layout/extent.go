package layout

import (
	"context"
	"fmt"
	"maps"
	"math/bits"

	"h5fuse/cache"
	"h5fuse/internal/source"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
	"h5fuse/mapper/internal/spill"
)

// remoteBlock is the unit in which plain remote bytes are fetched and cached.
const remoteBlock = 64 << 10

// Extent returns the store of a stretch of a file.
func (e *Env) Extent(file source.File, start, size int64) Store {
	if !file.Info().Remote || size == 0 {
		return localExtent{file: file, start: start}
	}
	key := cache.Key{File: file.Info().ID, Object: uint64(start), Variant: -size} // no other variant is negative
	cellBytes := min(size, remoteBlock)
	g := geometry.NewGrid([]int64{size}, []int64{cellBytes}, 1, geometry.Whole([]int64{size}))
	perEntry := e.cellsPerEntry(cellBytes, remoteBatching.entryBytes)
	spilled := &spill.Cells{Loader: e.Spill, Key: key, Count: g.Cells(), Size: cellBytes, PerEntry: perEntry, Remote: true}
	blocks := &remoteBlocks{env: e, file: file, start: start, size: size, spilled: spilled}
	return &tiled{env: e, grid: g, key: key, perEntry: perEntry, loader: blocks, remote: true, awaits: func(schedule.Request) bool { return true }}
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
	env         *Env
	file        source.File
	start, size int64
	spilled     *spill.Cells
}

func (r *remoteBlocks) Prepare(_ context.Context, entry int64, _ cache.Parts) (schedule.Load, error) {
	fetched := spill.Fetched{Entry: entry}
	load := schedule.Load{Gate: r.env.Remote}
	load.Fill = func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		fetched.Parts = r.spilled.ReadEntry(dst, entry, parts)
		fetched.AsOneBlock = int64(bits.OnesCount64(uint64(fetched.Parts)))*r.spilled.Size == int64(len(dst))
		return r.fetch(ctx, dst, entry, fetched.Parts)
	}
	load.Afterwards = func(context.Context, *cache.Entry) func() { return r.spilled.KeepFetched(fetched) }
	return load, nil
}

// fetch makes one request for each run of neighbouring parts.
func (r *remoteBlocks) fetch(ctx context.Context, dst []byte, entry int64, parts cache.Parts) map[int]error {
	failures := map[int]error{}
	base := entry * r.spilled.PerEntry * remoteBlock
	for run := range parts.Runs() {
		from, to := r.spilled.Span(run)
		if err := r.file.Read(ctx, dst[from:min(to, r.size-base)], r.start+base+from); err != nil {
			maps.Copy(failures, schedule.FailAll(run, fmt.Errorf("bytes from %d: %w", base+from, err)))
		}
	}
	return failures
}
