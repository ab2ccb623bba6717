package mapper

import (
	"errors"
	"fmt"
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
func (e *Engine) Placements(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage) iter.Seq2[Placement, error] {
	return func(yield func(Placement, error) bool) {
		c, err := e.newChunks(ref, object, storage, decode.TypeMap{})
		if err == nil {
			err = c.eachWritten(func(p Placement) bool { return yield(p, nil) })
		}
		if err != nil {
			yield(Placement{}, err)
		}
	}
}

func (c *chunks) eachWritten(yield func(Placement) bool) error {
	for number := int64(0); number < c.index.count; {
		var err error
		if number, err = c.index.next(number, c.index.count, true); err != nil || number < 0 {
			return err
		}
		page, err := c.index.wideFrom(number)
		if err != nil {
			return err
		}
		for _, chunk := range page {
			if chunk.Problem != "" {
				err = errors.New(chunk.Problem)
			} else if chunk.Size > 0 {
				err = c.plausible(&job{Chunk: chunk})
			}
			if err != nil {
				return fmt.Errorf("chunk %v: %w", c.corner(number), err)
			}
			mask := c.mask(number, chunk) & (1<<len(c.storage.Filters) - 1)
			if chunk.Size > 0 && !yield(Placement{c.corner(number), chunk.Offset, chunk.Size, mask}) {
				return nil
			}
			number++
		}
	}
	return nil
}
