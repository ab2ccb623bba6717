package tabulate

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/internal/table"
)

// dataset is an array as tables and views read it.
type dataset struct{ *array.Array }

// Dataset returns what tables and views need of an array.
func Dataset(a *array.Array) table.Dataset { return dataset{a} }

func (d dataset) Member(path []string) table.Dataset { return dataset{d.Array.Member(path)} }

func (d dataset) Fills(ctx context.Context) ([]float64, error) { return physical.NoData(ctx, d.Array) }

func (d dataset) Sliced(text string) (table.Dataset, error) {
	index, err := pathexpr.Brackets(text).Index()
	if err != nil {
		return nil, err
	}
	sliced, err := d.Index(index)
	if err != nil {
		return nil, err
	}
	return dataset{sliced}, nil
}
