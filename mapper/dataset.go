package mapper

import (
	"io"
	"io/fs"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// Dataset is the served bytes of an HDF5 dataset. It is safe for concurrent use.
type Dataset struct {
	engine   *Engine
	store    store
	size     int64     // of a flat dataset
	variable *variable // the store, if elements differ in size
	habit    habit
}

var _ io.ReaderAt = (*Dataset)(nil)

// ServedType is the type of the elements that Open serves for a dataset.
func (e *Engine) ServedType(object *hdf5.Object) *dtype.Type {
	if e.options.StoredTypes {
		return object.Types.Stored
	}
	return object.Types.Converted.LittleEndian()
}

// ElementBytes is the size of ServedType.
func (e *Engine) ElementBytes(object *hdf5.Object) int64 {
	if e.options.StoredTypes {
		return int64(object.Types.Stored.Size)
	}
	return int64(object.Types.Converted.Size)
}

func elementCount(object *hdf5.Object) int64 {
	if object.Null {
		return 0
	}
	count, _ := hdf5.Product(1, object.Shape) // the helper has refused sizes that overflow
	return count
}

// Open prepares a dataset for reading: all of it if ranges is nil, or else what they select, in
// row-major order. There is a range for each axis, and it lies inside the shape.
func (e *Engine) Open(ref hdf5.Ref, object *hdf5.Object, ranges []Range) (*Dataset, error) {
	d, at := &Dataset{engine: e}, opening{engine: e, ref: ref, object: object}
	if !slices.Equal(ranges, wholeRanges(object.Shape)) {
		at.ranges = ranges
	}
	if object.Types.Stored.Flat() {
		var err error
		d.store, err = at.served()
		d.size = at.count() * e.ElementBytes(object)
		return d, err
	}
	source, err := at.elements()
	if err != nil {
		return nil, err
	}
	if at.ranges != nil {
		source = mappedElements{at.selected(mappedSource{elements: source}, 1), object.Types.Stored}
	}
	d.variable, err = at.newVariable(source, at.count())
	d.store = d.variable
	return d, err
}

// Size is the number of bytes served. For variable-length data, the first call measures them.
func (d *Dataset) Size() (int64, error) {
	if d.variable == nil {
		return d.size, nil
	}
	size, _, err := d.variable.measure(true)
	return size, err
}

// Estimate is Size with a bound on the work. It reports whether the result is exact.
func (d *Dataset) Estimate() (size int64, exact bool) {
	if d.variable == nil {
		return d.size, true
	}
	size, exact, _ = d.variable.measure(false)
	return size, exact
}

// Prefetch starts to load the whole of a small, flat dataset into the cache.
func (d *Dataset) Prefetch() {
	if pace := d.store.pace(); d.size > 0 && pace.stride > 0 && max(d.size, pace.memory) <= d.engine.options.CacheBytes/64 {
		d.store.prefetch(0, d.size)
	}
}

// ReadAt implements io.ReaderAt. It does not read ahead; a Stream does.
func (d *Dataset) ReadAt(dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	size, err := d.Size()
	if err != nil {
		return 0, err
	}
	n := int(max(0, min(int64(len(dst)), size-offset)))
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
