package tree

import (
	"context"
	"errors"
	"iter"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

// Stored is a dataset as its file holds it.
type Stored struct {
	*hdf5.Storage
	Type       *dtype.Type
	Assembled  bool  // offsets count through the members of a family or a split file
	Offset     int64 // of written contiguous storage, or else 0
	Placements iter.Seq2[mapper.Placement, error]
}

// Stored describes a whole dataset for a program that reads the file itself.
func (d *Dataset) Stored(ctx context.Context) (*Stored, error) {
	if err := d.problem(); err != nil {
		return nil, err
	} else if d.slice != nil || d.join != nil {
		return nil, errors.New("a slice or a join has no storage of its own")
	}
	storage, err := d.group.tree.files.Storage(ctx, d.ref)
	if err != nil {
		return nil, err
	}
	if storage.Allocated && storage.Layout == hdf5.Contiguous && d.object.Offset == 0 && d.Count() > 0 && d.object.Types.Stored.Flat() {
		return nil, hdf5.ErrShortStorage
	}
	_, assembled := d.ref.File.(*source.Assembled)
	return &Stored{storage, d.object.Types.Stored, assembled, d.object.Offset, d.group.tree.engine.Placements(ctx, d.ref, &d.object, storage)}, nil
}
