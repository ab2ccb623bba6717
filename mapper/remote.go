package mapper

import (
	"fmt"
	"math/bits"

	"h5fuse/cache"
	"h5fuse/internal/source"
)

const (
	// remoteLoads are under way at once, whatever the number of workers: they mostly wait.
	remoteLoads = 64
	// remoteBlock is the unit in which plain remote bytes are fetched and cached.
	remoteBlock = 64 << 10
	// Transfer costs money, so a remote run that may be just one frame reads ahead only to
	// remoteProbe. Past remoteProven it opens its window fast, to remoteAhead, which covers 100 ms
	// at more than 1 GB/s.
	remoteProbe  = 8 << 20
	remoteProven = 5 << 20
	remoteAhead  = 128 << 20
)

// remoteReach makes requests large enough for their overhead not to count.
var remoteReach = reach{entryBytes: 4 << 20, gap: 32 << 10}

func reachOf(file source.File) reach {
	if file.Info().Remote {
		return remoteReach
	}
	return localReach
}

// extent returns the store of a stretch of a file.
func (e *Engine) extent(file source.File, start, size int64) store {
	if !file.Info().Remote || size == 0 {
		return extent{file: file, start: start}
	}
	blocks := &remoteBlocks{e, file, start, size, e.cellsPerEntry(min(size, remoteBlock), remoteReach.entryBytes)}
	g := newGrid([]int64{size}, []int64{min(size, remoteBlock)}, 1, wholeRanges([]int64{size}))
	key := cache.Key{File: file.Info().ID, Object: uint64(start), Variant: -size} // no other variant is negative
	return &tiled{engine: e, grid: g, key: key, perEntry: blocks.perEntry, loader: blocks, remote: true}
}

// remoteBlocks loads a stretch of a remote file.
type remoteBlocks struct {
	engine                *Engine
	file                  source.File
	start, size, perEntry int64
}

func (r *remoteBlocks) prepare(entry int64, _ cache.Parts) (load, error) {
	return load{gate: r.engine.remote, run: func(parts cache.Parts, dst []byte) map[int]error {
		failures, base := map[int]error{}, entry*r.perEntry*remoteBlock
		for parts != 0 {
			first := bits.TrailingZeros64(uint64(parts))
			count := bits.TrailingZeros64(^uint64(parts >> first))
			from, to := int64(first)*remoteBlock, min(int64(first+count)*remoteBlock, r.size-base)
			err := r.file.Read(dst[from:to], r.start+base+from)
			for part := first; part < first+count; part++ {
				if parts &^= 1 << part; err != nil {
					failures[part] = fmt.Errorf("bytes from %d: %w", base+from, err)
				}
			}
		}
		return failures
	}}, nil
}
