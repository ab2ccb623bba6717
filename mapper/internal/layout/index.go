package layout

import (
	"context"
	"unsafe"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper/internal/geometry"
)

const (
	// A page of addresses covers about this much data, within limits: enough to hide the round trip
	// to a helper, and little enough that a random read does not walk much of the index.
	pageDataBytes = 32 << 20
	minPageChunks = 16
	maxPageChunks = 1024
	// Up to listFrom chunks, a search for written ones simply asks for each.
	listFrom = 1 << 14
	// Up to maxScanned it also does so if the index is too damaged to list, which takes some seconds.
	maxScanned = 1 << 22
)

type pageKey struct {
	file, dataset uint64
	first, length int64
}

func pageFootprint(page []hdf5.Chunk) int64 {
	return int64(len(page)) * int64(unsafe.Sizeof(hdf5.Chunk{}))
}

// index says where a dataset's chunks lie.
type index struct {
	env            *Env
	ref            hdf5.Ref
	count, perPage int64
	// all is nil unless the addresses came with the storage.
	all []hdf5.Chunk
}

// newIndex makes pages a multiple of group chunks, so that no such group straddles two.
func newIndex(e *Env, ref hdf5.Ref, count, chunkBytes, group int64) *index {
	perPage := max(minPageChunks, min(maxPageChunks, pageDataBytes/chunkBytes))
	return &index{env: e, ref: ref, count: count, perPage: geometry.CeilDiv(perPage, group) * group}
}

// from returns the chunks from the one numbered first to the end of its page.
func (x *index) from(ctx context.Context, first int64) ([]hdf5.Chunk, error) {
	return x.fromPages(ctx, first, x.perPage)
}

// wideFrom is from with the largest pages, for a scan that reads no data.
func (x *index) wideFrom(ctx context.Context, first int64) ([]hdf5.Chunk, error) {
	return x.fromPages(ctx, first, maxPageChunks)
}

func (x *index) fromPages(ctx context.Context, first, length int64) ([]hdf5.Chunk, error) {
	if x.all != nil {
		return x.all[first:], nil
	}
	length = max(1, min(length, x.count)) // so that a small dataset has one page, whoever asks
	key := pageKey{x.ref.File.Info().ID, x.ref.Addr, first - first%length, length}
	chunks, err := x.page(ctx, key)
	if err != nil {
		return nil, err
	}
	if first == key.first {
		x.locateAhead(key)
	}
	return chunks[first-key.first:], nil
}

// locateAhead asks for the next pages, if pages are being read in order. Only small chunks need more than one helper.
func (x *index) locateAhead(key pageKey) {
	before := key
	if before.first -= key.length; !x.env.pages.Expects(before) {
		return
	}
	pages := 1
	if key.length >= maxPageChunks {
		pages = x.env.HelperCalls
	}
	for range pages {
		if key.first += key.length; key.first < x.count && !x.env.pages.Expects(key) {
			next := key
			x.env.Tasks.Go(func(ctx context.Context) { _, _ = x.page(ctx, next) })
		}
	}
}

func (x *index) page(ctx context.Context, key pageKey) ([]hdf5.Chunk, error) {
	return x.env.pages.Get(ctx, key, func(ctx context.Context) ([]hdf5.Chunk, error) {
		return x.env.Metadata.Locate(ctx, x.ref, key.first, min(key.length, x.count-key.first))
	})
}

// next returns the first chunk in [from, to) that is written, or that is not, or else -1. A chunk
// that cannot be located counts as written, so that a reader meets its error.
func (x *index) next(ctx context.Context, from, to int64, written bool) (int64, error) {
	// A dense dataset has the answer in the first page, and is never listed.
	for mayList := x.env.written.Expects(x.ref); from < to; mayList = true {
		if mayList && written && x.count > listFrom {
			list, err := x.writtenFrom(ctx, from)
			if err != nil {
				return -1, err
			} else if list.Written != nil {
				if from = list.Next(from); from < min(to, list.End) {
					return from, nil
				}
				continue
			} else if list.problem.Kind == fault.Damage && x.count > maxScanned {
				return -1, list.problem
			}
		}
		page, err := x.wideFrom(ctx, from)
		if err != nil {
			return -1, err
		}
		for _, chunk := range page[:min(int64(len(page)), to-from)] {
			if (chunk.Size > 0 || chunk.Problem != nil) == written {
				return from, nil
			}
			from++
		}
	}
	return -1, nil
}

// writtenList is the latest list of a dataset's written chunks, or why none can be made.
type writtenList struct {
	*hdf5.Written
	problem *fault.Error
}

func (l writtenList) footprint() int64 {
	if l.Written == nil {
		return 0
	}
	return int64(len(l.Spans)) * int64(unsafe.Sizeof(hdf5.Span{}))
}

// writtenFrom returns a list that covers a chunk. The first one to be made usually covers all.
func (x *index) writtenFrom(ctx context.Context, number int64) (writtenList, error) {
	covers := func(list writtenList) bool {
		return list.Written == nil || list.From <= number && number < list.End
	}
	list, err := x.env.written.Get(ctx, x.ref, x.lister(0))
	for err == nil && !covers(list) { // another search may have put its own list in the place of ours
		list, err = x.env.written.Fresh(ctx, x.ref, covers, x.lister(number))
	}
	return list, err
}

// lister returns the work of listing the written chunks from one on.
func (x *index) lister(first int64) func(context.Context) (writtenList, error) {
	return func(ctx context.Context) (writtenList, error) {
		written, err := x.env.Metadata.Written(ctx, x.ref, first)
		if err != nil && !fault.IsTransient(err) {
			return writtenList{problem: fault.Of(err)}, nil
		}
		return writtenList{Written: written}, err
	}
}
