package mapper

import (
	"errors"
	"io"
	"io/fs"

	"h5fuse/decode"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// Dataset is the served bytes of an HDF5 dataset. It is safe for concurrent use.
type Dataset struct {
	engine *Engine
	store  store
	size   int64
	habit  habit
}

var _ io.ReaderAt = (*Dataset)(nil)

// ServedType is the type of the elements that Open serves for a dataset.
func (e *Engine) ServedType(object *hdf5.Object) *dtype.Type {
	if e.options.StoredTypes {
		return object.Types.Stored
	}
	return object.Types.Converted.LittleEndian()
}

// FlatSize is the size of a dataset of a fixed-size type, which is known without opening it.
func (e *Engine) FlatSize(object *hdf5.Object) int64 {
	if e.options.StoredTypes {
		return elementCount(object) * int64(object.Types.Stored.Size)
	}
	return elementCount(object) * int64(object.Types.Converted.Size)
}

func elementCount(object *hdf5.Object) int64 {
	if object.Null {
		return 0
	}
	count, _ := hdf5.Product(1, object.Shape) // the helper has refused sizes that overflow
	return count
}

// Open prepares a dataset for reading.
func (e *Engine) Open(ref hdf5.Ref, object *hdf5.Object) (*Dataset, error) {
	if !object.Types.Stored.Flat() || !object.Types.Stored.Standard() && !e.options.StoredTypes {
		return nil, errors.New("the datatype is not supported")
	}
	d := &Dataset{engine: e, size: e.FlatSize(object), store: repeated{}}
	if d.size == 0 {
		return d, nil
	}
	var swap decode.TypeMap
	if !e.options.StoredTypes {
		swap = swapsOf(object.Types.Stored)
	}
	var err error
	d.store, err = e.openFlat(ref, object, swap)
	return d, err
}

func (e *Engine) openFlat(ref hdf5.Ref, object *hdf5.Object, swap decode.TypeMap) (store, error) {
	elementBytes := int64(object.Types.Stored.Size)
	if object.Offset > 0 {
		return swapped(extent{file: ref.File, start: object.Offset}, elementBytes, swap), nil
	}
	storage, err := e.helpers.Storage(ref)
	if err != nil {
		return nil, err
	}
	switch storage.Layout {
	case hdf5.Compact:
		return swapped(repeated{pattern: storage.Compact}, elementBytes, swap), nil
	case hdf5.Contiguous:
		if storage.Allocated {
			return nil, errors.New("the contiguous storage is damaged: it is smaller than the dataset")
		}
		return swapped(repeated{pattern: storage.Fill}, elementBytes, swap), nil
	case hdf5.Chunked:
		c, err := e.newChunks(ref, object, storage, swap)
		if err != nil {
			return nil, err
		}
		return c.selected(elementBytes, wholeRanges(object.Shape)), nil
	}
	return nil, errors.New("the layout is not supported")
}

func swapsOf(t *dtype.Type) decode.TypeMap {
	var swaps []decode.Swap
	t.BigEndianRuns(func(offset, width, count int) {
		swaps = append(swaps, decode.Swap{Offset: offset, Width: width, Count: count})
	})
	return decode.NewTypeMap(t.Size, swaps)
}

func swapped(s store, elementBytes int64, swap decode.TypeMap) store {
	if swap.Identity() {
		return s
	}
	return recoded{s, elementBytes, elementBytes, func(buffer []byte, count int64) error {
		swap.Apply(buffer[:count*elementBytes])
		return nil
	}}
}

// Size is the number of bytes served.
func (d *Dataset) Size() int64 { return d.size }

// ReadAt implements io.ReaderAt. It does not read ahead; a Stream does.
func (d *Dataset) ReadAt(dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	n := int(max(0, min(int64(len(dst)), d.size-offset)))
	if n > 0 {
		if err := d.store.read(dst[:n], offset); err != nil {
			return 0, err
		}
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}
