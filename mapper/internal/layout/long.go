package layout

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/cache"
	"h5fuse/internal/hdf5/format"
	"h5fuse/mapper/internal/schedule"
)

// longElementBytes is the most of one variable-length element that the cache holds. A longer one
// would push out all else, and be pushed out by the next block that a view makes of it.
const longElementBytes = 4 << 20

// partialElements may be able to read a part of an element, without rendering all of it.
type partialElements interface {
	// readPart takes the element's rendered size. It returns false if the element is not within its reach.
	readPart(ctx context.Context, element, size int64, dst []byte, offset int64) (bool, error)
}

func readPart(ctx context.Context, source Elements, element, size int64, dst []byte, offset int64) (bool, error) {
	partial, ok := source.(partialElements)
	if !ok {
		return false, nil
	}
	return partial.readPart(ctx, element, size, dst, offset)
}

// isLong is true of a block that is one long element.
func (v *Variable) isLong(request schedule.Request) bool {
	return request.Size > longElementBytes && v.swap.Identity()
}

// readLong reads a part of a long element from its file, or else from the spill, or else from the cache.
func (v *Variable) readLong(ctx context.Context, request schedule.Request, dst []byte, offset int64) error {
	element := v.blocks[request.Key.Index].element
	done, err := readPart(ctx, v.source, element, int64(request.Size), dst, offset)
	if err != nil {
		return fmt.Errorf("element %d: %w", element, err)
	}
	if done {
		return nil
	}
	size := int64(request.Size)
	err = v.env.Spill.ReadElement(ctx, request.Key, size, dst, offset, func(use func([]byte) error) error {
		return v.renderLong(ctx, element, size, use)
	})
	if !errors.Is(err, cache.ErrSpillFailed) {
		return err
	}
	return v.env.readBlocks(ctx, dst, offset, func(_, _ int64, use func(schedule.Request, int64)) { use(request, 0) })
}

func (v *Variable) renderLong(ctx context.Context, element, size int64, use func([]byte) error) error {
	if err := v.gate.Enter(ctx, schedule.RankOf(ctx), size); err != nil {
		return err
	}
	defer v.gate.Leave(size)
	rendered, _, err := v.source.render(ctx, element, 1, v.format, size)
	if err != nil {
		return fmt.Errorf("element %d: %w", element, err)
	}
	if int64(len(rendered)) != size {
		return fmt.Errorf("element %d was measured as %d bytes, and is now %d", element, size, len(rendered))
	}
	return use(rendered)
}

func (x *pointedElements) readPart(ctx context.Context, element, size int64, dst []byte, offset int64) (bool, error) {
	return true, x.file.Info().Retry(ctx, func() error {
		address, stored, err := x.locate(ctx, element)
		if err != nil {
			return err
		}
		// A string that was cut at a NUL is shorter than its stored bytes.
		if size-x.terminator > stored {
			return fmt.Errorf("it was measured as %d bytes, and is now %d", size, stored+x.terminator)
		}
		part := dst
		if x.terminator > 0 && offset+int64(len(dst)) == size {
			part = dst[:len(dst)-1]
			dst[len(part)] = '\n'
		}
		if len(part) == 0 {
			return nil
		}
		return x.heapReader(ctx).Read(part, address+uint64(offset))
	})
}

// locate returns where an element lies in the heap, and its size there.
func (x *pointedElements) locate(ctx context.Context, element int64) (address uint64, size int64, _ error) {
	stored := make([]byte, x.heap.PointerBytes())
	if err := x.pointers.Read(x.env.Scratch.Exempt(ctx), stored, element*x.heap.PointerBytes()); err != nil {
		return 0, 0, err
	}
	pointer := format.ParseHeapPointer(stored)
	var spare format.Collection
	collection, err := x.collection(ctx, x.heapReader(ctx), &spare, pointer.Address)
	if err != nil {
		return 0, 0, err
	}
	size = int64(pointer.Items) * x.itemBytes
	address, err = collection.Find(pointer.Index, size)
	return address, size, err
}

func (x mappedElements) readPart(ctx context.Context, element, size int64, dst []byte, offset int64) (done bool, _ error) {
	err := x.each(ctx, element, element+1, 0, func(b batch) (err error) {
		done, err = readPart(ctx, b.Elements, b.moves[0].source, size, dst, offset)
		if err != nil {
			return b.mapping.Blame(err)
		}
		return nil
	})
	return done, err
}

func (p *lazyPiece) readPart(ctx context.Context, element, size int64, dst []byte, offset int64) (done bool, _ error) {
	err := p.with(ctx, func(store Store) (err error) {
		done, err = readPart(ctx, store.(*Variable).source, element, size, dst, offset)
		return err
	})
	return done, err
}
