package describe

import (
	"context"
	"encoding/json"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper"
)

// Summary describes an array without its attributes. All but Shape, Dtype and Encoding are those of its
// first dataset, whole.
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

// Summarise asks a helper about one array.
func Summarise(ctx context.Context, a *array.Array) (*Summary, error) {
	storage, err := catalog.FirstDataset(a).SizedStorage(ctx)
	if err != nil {
		return nil, err
	}
	return summaryOf(a, storage), nil
}

// SummariseTogether has those of the arrays that one call to a helper covers. The others, and any error,
// are left for Summarise.
func SummariseTogether(ctx context.Context, arrays []*array.Array) map[*array.Array]*Summary {
	datasets := make([]*catalog.Dataset, len(arrays))
	for i, a := range arrays {
		datasets[i] = catalog.FirstDataset(a)
	}
	storages := catalog.SizedStorages(ctx, datasets)
	summaries := map[*array.Array]*Summary{}
	for i, a := range arrays {
		if storage, found := storages[datasets[i]]; found {
			summaries[a] = summaryOf(a, storage)
		}
	}
	return summaries
}

func summaryOf(a *array.Array, sized hdf5.SizedStorage) *Summary {
	d, storage := catalog.FirstDataset(a), sized.Storage
	return &Summary{
		Shape:       a.Shape(),
		Dtype:       a.ElementType().Served(),
		StoredDtype: d.Object().Types.Stored.Served(),
		Encoding:    encodingOf(a.ElementType()),
		Layout:      storage.Layout,
		Chunks:      storage.Chunk,
		Filters:     FiltersOf(storage),
		FillValue:   storage.FillJSON,
		StoredSize:  sized.Bytes,
		Sliced:      !a.IsWhole(),
		Member:      a.MemberPath(),
		Joined:      len(a.Extents()),
		Route:       d.Route(storage),
	}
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
