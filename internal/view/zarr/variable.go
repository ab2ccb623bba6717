package zarr

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/zarr"
)

// variable is an array of a group, with all that its layout is worked out from.
type variable struct {
	name       string
	array      *array.Array
	attributes attribute.Set
	axes       []array.Axis
	// shape is the one in the store.
	shape []int64
	// These are set by readStorage.
	storage *hdf5.Storage
	fill    []byte
}

// describe leaves the shape nil unless it is given lengths.
func (d *groupDir) describe(ctx context.Context, name string, stored *array.Array, known *lengths) (*variable, error) {
	v := &variable{name: name}
	if err := d.complete(ctx, v, stored, known); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return v, nil
}

func (d *groupDir) complete(ctx context.Context, v *variable, stored *array.Array, known *lengths) (err error) {
	v.array, err = d.env.Tabulator.Unpacker.Served(ctx, stored)
	if err != nil {
		return err
	}
	v.array, err = d.env.Tabulator.Conventions.InZarr(ctx, v.array)
	if err != nil {
		return err
	}
	v.attributes, err = attribute.Load(ctx, v.array, attribute.All)
	if err != nil {
		return err
	}
	v.axes, err = v.array.Axes(ctx)
	if err != nil || known == nil {
		return err
	}
	v.shape, err = known.shapeOf(ctx, v)
	return err
}

func (v *variable) readStorage(ctx context.Context) (err error) {
	v.storage, err = catalog.FirstDataset(v.array).Storage(ctx)
	if err != nil {
		return err
	}
	v.fill, err = v.array.Fill(ctx)
	return err
}

// checkFits says why Zarr cannot have the variable, if so.
func (v *variable) checkFits() error {
	if v.array.Shape() == nil {
		return array.ErrNull
	}
	t := ChunkType(v.array.ElementType())
	if element, _ := t.Element(); t.Class != dtype.VarString && (!t.Flat() || element != t && element.Structured()) {
		return errors.New("Zarr has no type for sequences, references, or compounds that hold those or lie in arrays") //nolint:staticcheck // a proper name
	}
	_, err := zarr.NewArray(nil, nil, t)
	return err
}

// variableOf takes an array of the group's outline.
func (d *groupDir) variableOf(ctx context.Context, name string, known *outlined) (*variable, error) {
	stored, err := d.arrayOf(ctx, known)
	if err != nil {
		return nil, fault.Required(err)
	}
	v, err := d.describe(ctx, name, stored, nil)
	if err != nil {
		return nil, fault.Required(err)
	}
	v.shape = known.shape
	return v, nil
}

func (d *groupDir) arrayOf(ctx context.Context, known *outlined) (*array.Array, error) {
	if known.array != nil {
		return known.array, nil
	}
	node, err := d.group.Child(ctx, known.storedName)
	if err != nil {
		return nil, err
	}
	node, err = d.member(ctx, catalog.Entry{Name: known.storedName, Node: node})
	if err != nil {
		return nil, err
	}
	stored, isArray := node.(*array.Array)
	if !isArray {
		return nil, errChanged
	}
	return stored, nil
}
