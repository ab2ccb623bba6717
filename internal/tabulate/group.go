package tabulate

import (
	"context"
	"errors"
	"fmt"
	"math"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/internal/table"
)

// OfGroup returns some rows of what a convention makes of the group, or else of its datasets of one axis.
func (t Tabulator) OfGroup(ctx context.Context, group catalog.Group, rows pathexpr.Index) (*table.Table, error) {
	unpacked, isPhysical := group.(*physical.Group)
	if isPhysical {
		group = unpacked.Source()
	}
	known, err := t.knownTable(ctx, group, rows)
	if known != nil || err != nil {
		return known, err
	}
	datasets, err := t.columnDatasets(ctx, group, isPhysical)
	if err != nil {
		return nil, err
	}
	if len(datasets) == 0 {
		return nil, fault.Absent("the group has no dataset of one axis to be a column")
	}
	expectReading(ctx, datasets)
	misaligned := checkAligned(datasets)
	keepFinishedRows(datasets)
	if isPhysical {
		if err := padToLongest(ctx, datasets); err != nil {
			return nil, err
		}
	}
	builder := NewBuilder(rows)
	for _, d := range datasets {
		builder.noteLength(d.Array, d.name)
	}
	if _, err := builder.Rows(); err != nil {
		return nil, err
	}
	if misaligned != nil {
		return nil, misaligned
	}
	for _, d := range datasets {
		picked, err := builder.rowsOf(d.Array, d.name)
		if err != nil {
			return nil, err
		}
		columns, err := table.Columns(Dataset(picked), d.name)
		if err == nil && isPhysical {
			columns, err = t.physicalColumns(ctx, picked, d.name)
		}
		if err != nil {
			return nil, err
		}
		builder.Add(columns...)
		if len(builder.columns) > table.MaxColumns {
			break
		}
	}
	return builder.Table()
}

type namedArray struct {
	*array.Array
	name string
}

// columnDatasets stops once it has more than any table may.
func (t Tabulator) columnDatasets(ctx context.Context, group catalog.Group, isPhysical bool) ([]namedArray, error) {
	var datasets []namedArray
	errEnough := errors.New("enough")
	err := catalog.EachEntry(ctx, group, func(entry catalog.Entry) error {
		a, err := t.asColumn(ctx, entry.Node, isPhysical)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
		if a != nil {
			datasets = append(datasets, namedArray{a, entry.Name})
		}
		if len(datasets) > table.MaxColumns {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return datasets, nil
}

// expectReading spares each chunked column a call of its own.
func expectReading(ctx context.Context, columns []namedArray) {
	var datasets []*catalog.Dataset
	for _, column := range columns {
		if d := catalog.AsDataset(column.Array); d != nil && d.Object().Offset == 0 {
			datasets = append(datasets, d)
		}
	}
	catalog.ExpectStorage(ctx, datasets)
}

// asColumn returns nil for a node that is none.
func (t Tabulator) asColumn(ctx context.Context, node catalog.Node, isPhysical bool) (*array.Array, error) {
	node, err := catalog.Followed(ctx, node)
	if err != nil {
		return nil, err
	}
	if unreadable, ok := node.(*catalog.Unreadable); ok {
		return nil, unreadable.Problem
	}
	a, isArray := node.(*array.Array)
	if isArray && isPhysical && len(a.Shape()) == 2 && a.HoldsCharacters() {
		a = a.Strings()
	}
	if !isArray || len(a.Shape()) != 1 {
		return nil, nil
	}
	isPlaceholder, err := t.Conventions.IsPlaceholder(ctx, a)
	if isPlaceholder || err != nil {
		return nil, err
	}
	if isPhysical {
		return a, nil
	}
	return t.Unpacker.Served(ctx, a)
}

// keepFinishedRows ends all datasets where the shortest does that a writer is still adding to.
func keepFinishedRows(datasets []namedArray) {
	finished := int64(math.MaxInt64)
	for _, d := range datasets {
		if d.IsUnfinished() {
			finished = min(finished, d.Length())
		}
	}
	for i, d := range datasets {
		datasets[i].Array = d.Head(finished)
	}
}
