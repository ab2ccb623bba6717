package mapper

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"h5fuse/internal/hdf5"
)

const (
	// A page of addresses covers about this much data, within limits: enough to hide the round trip
	// to a helper, and little enough that a random read does not walk much of the index.
	pageDataBytes = 32 << 20
	minPageChunks = 16
	maxPageChunks = 1024
	// maxPages of 40 KiB at most are kept.
	maxPages = 256
	// Up to censusFrom chunks, a search for written ones simply asks for each.
	censusFrom = 1 << 16
)

type pageKey struct {
	file, dataset uint64
	first, length int64
}

// page is the addresses of a run of chunks, fetched once however many ask.
type page func() ([]hdf5.Chunk, error)

type indexPages = lru.Cache[pageKey, page]

func newIndexPages() *indexPages {
	pages, _ := lru.New[pageKey, page](maxPages)
	return pages
}

// index says where a dataset's chunks lie.
type index struct {
	engine         *Engine
	ref            hdf5.Ref
	count, perPage int64
	// written lists all the written chunks, or reports that it cannot.
	written func() ([]int64, bool)
}

// newIndex makes pages a multiple of group chunks, so that no such group straddles two.
func newIndex(e *Engine, ref hdf5.Ref, count, chunkBytes, group int64) *index {
	perPage := max(minPageChunks, min(maxPageChunks, pageDataBytes/chunkBytes))
	return &index{e, ref, count, ceilDiv(perPage, group) * group, sync.OnceValues(func() ([]int64, bool) {
		if count <= censusFrom {
			return nil, false
		}
		numbers, err := e.helpers.Census(ref)
		return numbers, err == nil
	})}
}

// from returns the chunks from the one numbered first to the end of its page.
func (x *index) from(first int64) ([]hdf5.Chunk, error) { return x.fromPages(first, x.perPage) }

// wideFrom is from with the largest pages, for a scan that reads no data.
func (x *index) wideFrom(first int64) ([]hdf5.Chunk, error) { return x.fromPages(first, maxPageChunks) }

func (x *index) fromPages(first, length int64) ([]hdf5.Chunk, error) {
	key := pageKey{x.ref.File.Info().ID, x.ref.Addr, first - first%length, length}
	before, after := key, key
	before.first, after.first = key.first-length, key.first+length
	fetch, _ := x.page(key)
	chunks, err := fetch()
	if err != nil {
		return nil, err
	}
	if first == key.first && after.first < x.count && x.engine.pages.Contains(before) {
		if next, fresh := x.page(after); fresh { // the pages are being read in order
			go func() { _, _ = next() }()
		}
	}
	return chunks[first-key.first:], nil
}

func (x *index) page(key pageKey) (_ page, fresh bool) {
	if known, found := x.engine.pages.Get(key); found {
		return known, false
	}
	created := page(sync.OnceValues(func() ([]hdf5.Chunk, error) {
		chunks, err := x.engine.helpers.Locate(x.ref, key.first, min(key.length, x.count-key.first))
		if err != nil {
			x.engine.pages.Remove(key)
		}
		return chunks, err
	}))
	if known, found, _ := x.engine.pages.PeekOrAdd(key, created); found {
		return known, false
	}
	return created, true
}
