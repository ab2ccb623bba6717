package source

import (
	"context"
	"slices"

	"h5fuse/internal/hdf5/format"
	"h5fuse/internal/task"
)

// maxFetchedNodes, each in a block of its own, stay within what is kept of a remote file.
const maxFetchedNodes = 192

// FetchSymbols reads the old-style group at an address a level at a time. Its nodes lie scattered
// among the data, and libhdf5 would wait for each in turn. Any error is left for libhdf5 to meet.
func FetchSymbols(ctx context.Context, file File, header uint64) {
	superblock, _, err := superblockOf(ctx, file)
	if err != nil {
		return
	}
	fetchSymbols(superblock.Reader(), header)
}

func fetchSymbols(r *format.Reader, header uint64) {
	level, err := r.SymbolTable(header)
	if err != nil {
		return
	}
	left := maxFetchedNodes
	for len(level) > 0 {
		below := make([][]uint64, len(level))
		var reads task.Fan
		for i, address := range level {
			reads.Go(func() (err error) {
				below[i], err = r.SymbolChildren(address)
				return err
			})
		}
		if reads.Wait() != nil {
			return
		}
		left -= len(level)
		level = slices.Concat(below...)
		level = level[:min(left, len(level))]
	}
}
