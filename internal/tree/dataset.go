package tree

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

// Dataset is an HDF5 dataset, or an object whose metadata cannot be read.
type Dataset struct {
	name
	tree   *Tree
	group  *Group
	ref    hdf5.Ref
	object hdf5.Object

	mu     sync.Mutex
	opened *mapper.Dataset
}

// Links is the number of names that the dataset has in its file.
func (d *Dataset) Links() uint32 { return max(1, d.object.Links) }

func (d *Dataset) problem() error {
	if d.object.Kind == hdf5.Unreadable {
		return errors.New(d.object.Problem)
	}
	return nil
}

// Measured implements File.
func (d *Dataset) Measured() bool { return d.problem() != nil || d.object.Types.Stored.Flat() }

// Size implements File.
func (d *Dataset) Size() (int64, bool) {
	if d.problem() != nil {
		return 0, true
	} else if d.Measured() {
		return d.tree.engine.FlatSize(&d.object), true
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
		opened, err := d.tree.engine.Open(d.ref, &d.object)
		if err != nil {
			return nil, err
		}
		d.opened = opened
	}
	return d.opened, nil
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
	shape, err := json.Marshal(shapeOf(&d.object))
	own := []Xattr{
		{Name: "user.h5fuse.shape", Value: shape},
		{Name: "user.h5fuse.dtype", Value: []byte(d.tree.engine.ServedType(&d.object).Served().NumPy())},
	}
	return append(own, slices.DeleteFunc(xattrs, func(x Xattr) bool { return x.Name == own[0].Name || x.Name == own[1].Name })...), err
}

// shapeOf is nil for a null dataset, and empty for a scalar.
func shapeOf(object *hdf5.Object) []int64 {
	if object.Null {
		return nil
	}
	return append([]int64{}, object.Shape...)
}
