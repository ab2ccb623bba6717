package helper

/*
#cgo noescape h5f_locate
#include "binding.h"
*/
import "C"

import (
	"errors"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
)

func (d *openDataset) locate(first, count int64) []hdf5.Chunk {
	chunks := make([]hdf5.Chunk, count)
	corner := make([]int64, len(d.shape))
	for i := range chunks {
		state.progress.Steps.Add(1)
		hdf5.ChunkCorner(corner, d.shape, d.chunk, first+int64(i))
		var err error
		if chunks[i], err = d.locateAt(corner); err != nil {
			chunks[i].Problem = fault.Of(err)
		}
	}
	return chunks
}

// locateIfFew spares the reader of a small dataset a second call, which would cost more than this does.
func (d *openDataset) locateIfFew(s *hdf5.Storage) []hdf5.Chunk {
	const few = 16
	if source := d.file.source; s.Layout != hdf5.Chunked || source.grows || source.file == nil {
		return nil
	}
	count := hdf5.ChunkCount(d.shape, d.chunk)
	if count > few {
		return nil
	}
	return d.locate(0, count)
}

// locateAt uses H5Dread_chunk, since the calls made for this purpose are slow, miss the user block
// or report wrong coordinates (see docs/design.md).
func (d *openDataset) locateAt(corner []int64) (hdf5.Chunk, error) {
	var address, size C.uint64_t
	var mask C.uint32_t
	switch status := C.h5f_locate(d.id, sizes(corner), &address, &size, &mask); {
	case status < 0 && state.cause == nil && C.h5f_unwritten() != 0:
		return hdf5.Chunk{}, nil
	case status < 0:
		return hdf5.Chunk{}, libraryError()
	}
	offset, room, err := d.file.source.offsetOf(uint64(address))
	if err != nil || size == 0 || size > hdf5.MaxBytes || int64(size) > room {
		return hdf5.Chunk{}, errors.New("the chunk index is damaged: it gives an impossible size or address")
	}
	return hdf5.Chunk{Offset: offset, Size: int64(size), Mask: uint32(mask)}, nil
}
