package mapper

import (
	"h5fuse/decode"
	"h5fuse/internal/hdf5"
)

// Route says how a dataset is read.
type Route struct {
	// Decoder is "parallel" for the daemon's own codecs, "helper" for libhdf5, "sources" for a
	// virtual dataset, or "unavailable" if a filter is missing.
	Decoder string `json:"decoder"`
	// SequentialCache is the least --cache with which a sequential read reads ahead and never spills.
	SequentialCache int64 `json:"sequential_cache_bytes"`
}

// Route explains how a dataset would be read.
func (e *Engine) Route(object *hdf5.Object, storage *hdf5.Storage) Route {
	route := Route{Decoder: "parallel"}
	if !object.Types.Stored.Flat() {
		route.Decoder = "helper"
	}
	if storage.Layout == hdf5.Virtual {
		route.Decoder = "sources"
	}
	for _, filter := range storage.Filters {
		if !filter.Available {
			return Route{Decoder: "unavailable"}
		} else if !decode.Supports(decode.Filter{ID: filter.ID, Params: filter.Params}) {
			route.Decoder = "helper"
		}
	}
	if _, err := e.chunkBytes(object, storage); err == nil && storage.Layout == hdf5.Chunked && object.Types.Stored.Flat() && elementCount(object) > 0 {
		g := newGrid(object.Shape, storage.Chunk, int64(object.Types.Stored.Size), wholeRanges(object.Shape))
		route.SequentialCache = ceilDiv((&tiled{grid: g, perEntry: 1}).pace().memory, 3) * 8
	}
	return route
}
