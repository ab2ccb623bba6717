package layout

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"h5fuse/decode"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/format"
	"h5fuse/internal/source"
)

// trustedBytes are allocated on the word of stored lengths. For more, the heap must bear them out first.
const trustedBytes = 4 << 20

type collectionKey struct{ file, address uint64 }

// pointedElements are strings or sequences that are read without libhdf5: the pointers as a flat
// dataset, and then what they point to.
type pointedElements struct {
	env                   *Env
	file                  source.File
	heap                  *hdf5.Heap
	pointers              Store
	itemBytes, terminator int64
}

// PointedElements is for a dataset whose storage has a Heap, and whose filters are all our own.
func (e *Env) PointedElements(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage) Elements {
	x := &pointedElements{env: e, file: ref.File, heap: storage.Heap, itemBytes: 1, terminator: 1}
	if t := object.Types.Stored; t.Class == dtype.Sequence {
		x.itemBytes, x.terminator = int64(t.Base.Size), 0
	}
	if storage.Layout != hdf5.Chunked {
		x.pointers = e.Extent(ref.File, x.heap.Offset, object.Count()*x.heap.PointerBytes())
		return x
	}
	chunks := e.PointerChunks(ref, object, storage)
	chunks.readTwice = true // to measure, and then to render
	x.pointers = chunks.Whole()
	return x
}

// PointerChunks are the chunks of such a dataset, whose elements point into the heap.
func (e *Env) PointerChunks(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage) *Chunked {
	width := storage.Heap.PointerBytes()
	flat := *object
	flat.Types = &hdf5.Types{Stored: &dtype.Type{Class: dtype.Opaque, Size: int(width)}}
	size, _ := hdf5.Product(width, storage.Chunk) // the caller has refused a vast chunk
	return e.Chunked(ref, &flat, storage, size, decode.TypeMap{})
}

func (x *pointedElements) isCheap() bool { return !x.file.Info().Remote }

// placed is an element, and where it goes.
type placed struct {
	format.HeapPointer
	offset int64
}

func (x *pointedElements) render(ctx context.Context, first, count int64, wanted hdf5.Format, _ int64) (rendered []byte, sizes []int64, err error) {
	err = x.file.Info().Retry(ctx, func() (err error) {
		rendered, sizes, err = x.renderOnce(ctx, first, count, wanted)
		return err
	})
	return rendered, sizes, err
}

func (x *pointedElements) renderOnce(ctx context.Context, first, count int64, wanted hdf5.Format) (rendered []byte, sizes []int64, err error) {
	width := x.heap.PointerBytes()
	sizes = make([]int64, count)
	var elements []placed
	var total int64
	if err := x.env.Scratch.With(x.env.Scratch.Exempt(ctx), count*width, func(ctx context.Context, stored []byte) error {
		if err := x.pointers.Read(ctx, stored, first*width); err != nil {
			return err
		} else if !wanted.SizesOnly || !wanted.StoredLengths {
			elements = make([]placed, count)
		}
		fileSize := x.file.Info().End()
		for i := range sizes {
			pointer := format.ParseHeapPointer(stored[int64(i)*width:][:width])
			if sizes[i] = int64(pointer.Items)*x.itemBytes + x.terminator; sizes[i] > fileSize {
				return format.ErrDamagedElement
			} else if elements != nil {
				elements[i] = placed{pointer, total}
			}
			total += sizes[i]
		}
		return nil
	}); err != nil || elements == nil {
		return nil, sizes, err
	}
	if byAddress := func(a, b placed) int { return cmp.Compare(a.Address, b.Address) }; !slices.IsSortedFunc(elements, byAddress) {
		slices.SortStableFunc(elements, byAddress)
	}
	if total > trustedBytes {
		if err := x.gather(ctx, nil, elements); err != nil {
			return nil, nil, err
		}
	}
	rendered = make([]byte, total)
	if err := x.gather(ctx, rendered, elements); err != nil {
		return nil, nil, err
	} else if !wanted.StoredLengths {
		rendered = cutAtNULs(rendered, sizes)
	}
	if wanted.SizesOnly {
		return nil, sizes, nil
	}
	return rendered, sizes, nil
}

func (x *pointedElements) heapReader(ctx context.Context) *format.HeapReader {
	return &format.HeapReader{LengthBytes: x.heap.LengthBytes, Read: func(dst []byte, address uint64) error {
		return cmp.Or(ctx.Err(), x.file.ReadMetadata(ctx, dst, x.heap.Base+int64(address)))
	}}
}

// gather checks elements that are in the order of their collections, and unless dst is nil renders them.
func (x *pointedElements) gather(ctx context.Context, dst []byte, elements []placed) (err error) {
	heap := x.heapReader(ctx)
	var collection, spare format.Collection
	var address uint64
	for _, element := range elements {
		if element.Address != address {
			if collection, err = x.collection(ctx, heap, &spare, element.Address); err != nil {
				return err
			}
			address = element.Address
		}
		size := int64(element.Items) * x.itemBytes
		object, err := collection.Find(element.Index, size)
		if err == nil && dst != nil {
			if err = heap.Object(dst[element.offset:][:size], object, collection); x.terminator > 0 {
				dst[element.offset+size] = '\n'
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// collection gives a small one in the memory of spare.
func (x *pointedElements) collection(ctx context.Context, heap *format.HeapReader, spare *format.Collection, address uint64) (format.Collection, error) {
	key := collectionKey{x.file.Info().ID, address}
	if writer := x.file.Info().Writer; writer != nil {
		key.file = writer.Latest().Revision
	}
	if kept, ok := x.env.collections.Loaded(key); ok {
		return kept, nil
	}
	walked, large, err := heap.Collection(*spare, address)
	if *spare = walked; !large {
		return walked, err
	}
	return x.env.collections.Get(ctx, key, func(context.Context) (format.Collection, error) { return slices.Clone(walked), nil })
}

// cutAtNULs ends each line at its first NUL, in place, and corrects the sizes.
func cutAtNULs(lines []byte, sizes []int64) []byte {
	kept := lines[:0]
	for i, size := range sizes {
		text, _, _ := bytes.Cut(lines[:size-1], []byte{0})
		kept, lines, sizes[i] = append(append(kept, text...), '\n'), lines[size:], int64(len(text)+1)
	}
	return kept
}
