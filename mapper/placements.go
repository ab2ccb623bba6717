package mapper

import (
	"context"
	"iter"

	"h5fuse/decode"
	"h5fuse/internal/hdf5"
)

// Placement is where a written chunk lies in its file.
type Placement struct {
	Corner       []int64 // its first element
	Offset, Size int64
	Mask         uint32 // bit i is set if the chunk skipped filter i, for whatever reason
}

// Placements yields the written chunks of a chunked dataset in row-major order, and stops at an error.
func (e *Engine) Placements(ctx context.Context, ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage) iter.Seq2[Placement, error] {
	return func(yield func(Placement, error) bool) {
		chunked, err := e.chunked(ref, object, storage, decode.TypeMap{})
		if err == nil {
			err = chunked.EachWritten(ctx, func(corner []int64, chunk hdf5.Chunk) bool {
				return yield(Placement{corner, chunk.Offset, chunk.Size, chunk.Mask}, nil)
			})
		}
		if err != nil {
			yield(Placement{}, err)
		}
	}
}
