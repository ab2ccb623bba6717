package tree

import (
	"cmp"
	"context"
	"encoding/json"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

// Summary describes a dataset. For a slice or a member, all but Shape, Dtype and Encoding are those of the whole dataset.
type Summary struct {
	Shape       []int64         `json:"shape"`
	Dtype       *dtype.Type     `json:"dtype"`
	StoredDtype *dtype.Type     `json:"stored_dtype"`
	Encoding    string          `json:"encoding"`
	Layout      hdf5.Layout     `json:"layout"`
	Chunks      []int64         `json:"chunks"`
	Filters     []Filter        `json:"filters"`
	FillValue   json.RawMessage `json:"fill_value"`
	StoredSize  int64           `json:"stored_size"`
	Sliced      bool            `json:"sliced,omitempty"`
	Member      []string        `json:"member,omitempty"`
	Joined      int             `json:"joined,omitempty"`
	mapper.Route
}

// Filter is one stage of a dataset's pipeline, in the order in which the writer applied them.
type Filter struct {
	ID     int      `json:"id"`
	Name   string   `json:"name"`
	Params []uint32 `json:"params"`
}

// FiltersOf is never nil.
func FiltersOf(storage *hdf5.Storage) []Filter {
	filters := []Filter{}
	for _, filter := range storage.Filters {
		filters = append(filters, Filter{filter.ID, filter.Title(), append([]uint32{}, filter.Params...)})
	}
	return filters
}

// Summary describes the dataset without its attributes.
func (d *Dataset) Summary(ctx context.Context) (*Summary, error) {
	if err := d.problem(); err != nil {
		return nil, err
	}
	storage, err := d.group.tree.files.Storage(ctx, d.ref)
	if err != nil {
		return nil, err
	}
	size, err := d.group.tree.files.StoredSize(ctx, d.ref)
	return d.summary(storage, size), err
}

// Summaries has one for each entry. It is nil unless that is a dataset which a single call to a helper covered.
func Summaries(ctx context.Context, entries []Entry) []*Summary {
	var first *Dataset
	var addrs []uint64
	var places []int
	for i, entry := range entries {
		if d, ok := entry.Node.(*Dataset); ok && d.problem() == nil {
			if first = cmp.Or(first, d); d.ref.File == first.ref.File {
				addrs, places = append(addrs, d.ref.Addr), append(places, i)
			}
		}
	}
	summaries := make([]*Summary, len(entries))
	if len(addrs) < 2 {
		return summaries
	}
	batch, _ := first.group.tree.files.BatchStorage(ctx, first.ref.File, addrs) // Summary meets an error again
	for _, i := range places {
		d := entries[i].Node.(*Dataset)
		if found, ok := batch[d.ref.Addr]; ok {
			summaries[i] = d.summary(found.Storage, found.Bytes)
		}
	}
	return summaries
}

func (d *Dataset) summary(storage *hdf5.Storage, storedSize int64) *Summary {
	t := d.ElementType()
	s := &Summary{
		Shape: d.Shape(), Dtype: t.Served(), StoredDtype: d.object.Types.Stored.Served(), Encoding: encodingOf(t), Layout: storage.Layout, StoredSize: storedSize,
		Sliced: d.slice != nil, Member: d.member, Chunks: storage.Chunk, Filters: FiltersOf(storage), FillValue: storage.FillJSON, Route: d.group.tree.engine.Route(&d.object, storage),
	}
	if d.join != nil {
		s.Joined = len(d.join.members)
	}
	return s
}

func encodingOf(t *dtype.Type) string {
	switch {
	case t.Flat():
		return "array"
	case hdf5.IsJSON(t):
		return "json_lines"
	case t.Class == dtype.VarString:
		return "lines"
	}
	return "sequences"
}
