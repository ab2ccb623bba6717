package tree

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// Dataset is an HDF5 dataset, a slice of one, or an object whose metadata cannot be read.
type Dataset struct {
	name
	tree     *Tree
	group    *Group
	hdf5Name string
	ref      hdf5.Ref
	object   hdf5.Object
	slice    *view.Slice // nil for the whole

	mu     sync.Mutex
	opened *mapper.Dataset
}

// Links is the number of names that the dataset has in its file.
func (d *Dataset) Links() uint32 {
	if d.slice != nil {
		return 1
	}
	return max(1, d.object.Links)
}

func (d *Dataset) problem() error {
	if d.object.Kind == hdf5.Unreadable {
		return errors.New(d.object.Problem)
	}
	return nil
}

// Shape is nil for a null dataset, and empty for a scalar.
func (d *Dataset) Shape() []int64 {
	if d.slice != nil {
		return d.slice.Shape
	} else if d.object.Null {
		return nil
	} else if d.object.Shape == nil {
		return []int64{}
	}
	return d.object.Shape
}

// Type is that of the served elements. An unreadable object has none.
func (d *Dataset) Type() *dtype.Type { return d.tree.engine.ServedType(&d.object) }

func (d *Dataset) count() int64 {
	if d.object.Null {
		return 0
	}
	count, _ := hdf5.Product(1, d.Shape()) // the helper has refused sizes that overflow
	return count
}

func (d *Dataset) selection() *view.Slice {
	if d.slice != nil {
		return d.slice
	}
	return view.Whole(d.object.Shape)
}

func (d *Dataset) sliced(at name, index string) (*Dataset, error) {
	if err := d.problem(); err != nil {
		return nil, err
	} else if d.object.Null {
		return nil, noView{errors.New("a null dataset has no shape")}
	}
	slice, err := d.selection().Index(index)
	if err != nil {
		return nil, noView{err}
	}
	return &Dataset{name: at, tree: d.tree, group: d.group, hdf5Name: d.hdf5Name, ref: d.ref, object: d.object, slice: slice}, nil
}

// Measured implements File.
func (d *Dataset) Measured() bool { return d.problem() != nil || d.object.Types.Stored.Flat() }

// IsText implements File.
func (d *Dataset) IsText() bool { return d.problem() == nil && !d.Type().Served().Flat() }

// Size implements File.
func (d *Dataset) Size() (int64, bool) {
	if d.problem() != nil {
		return 0, true
	} else if d.Measured() {
		return d.count() * d.tree.engine.ElementBytes(&d.object), true
	}
	data, err := d.data()
	if err != nil {
		return 0, false // Open says why
	}
	return data.Estimate()
}

// Open implements File.
func (d *Dataset) Open() (Handle, error) {
	d.group.used(d.base, datasetsAhead)
	stream, err := d.stream()
	if err != nil {
		return nil, err
	}
	return stream, nil
}

func (d *Dataset) stream() (*mapper.Stream, error) {
	data, err := d.data()
	if err != nil {
		return nil, err
	}
	if err := d.ref.File.Check(); err != nil {
		return nil, err
	}
	return data.Stream()
}

func (d *Dataset) data() (*mapper.Dataset, error) {
	if err := d.problem(); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.opened == nil {
		var ranges []mapper.Range
		if d.slice != nil {
			ranges = d.slice.Ranges
		}
		opened, err := d.tree.engine.Open(d.ref, &d.object, ranges)
		if err != nil {
			return nil, err
		}
		d.opened = opened
	}
	return d.opened, nil
}

// Check decodes the whole dataset, even for a slice. See mapper.Engine.Check.
func (d *Dataset) Check(progress func(share float64), found func(mapper.Finding)) {
	if err := d.problem(); err != nil {
		found(mapper.Finding{Err: err})
		return
	}
	d.tree.engine.Check(d.ref, &d.object, progress, found)
}

// Xattrs implements Attributed.
func (d *Dataset) Xattrs() ([]Xattr, error) {
	if err := d.problem(); err != nil {
		return nil, err
	}
	xattrs, err := d.tree.xattrs(d.ref)
	if err != nil {
		return nil, err
	}
	shape, err := json.Marshal(d.Shape())
	own := []Xattr{
		{Name: "user.h5fuse.shape", Value: shape},
		{Name: "user.h5fuse.dtype", Value: []byte(d.Type().Served().NumPy())},
	}
	return append(own, slices.DeleteFunc(xattrs, func(x Xattr) bool { return x.Name == own[0].Name || x.Name == own[1].Name })...), err
}
