package tabulate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/internal/table"
)

// OfGroup returns some rows of what a convention makes of the group, or else of its datasets.
func (t Tabulator) OfGroup(ctx context.Context, group catalog.Group, rows pathexpr.Index) (*table.Table, error) {
	unpacked, isPhysical := group.(*physical.Group)
	if isPhysical {
		group = unpacked.Source()
	}
	known, err := t.knownTable(ctx, group, rows)
	if known != nil || err != nil {
		return known, err
	}
	g := groupTable{Tabulator: t, builder: NewBuilder(rows), isPhysical: isPhysical}
	if err := g.gather(ctx, group); err != nil {
		return nil, err
	}
	if err := g.settleRows(ctx); err != nil {
		return nil, err
	}
	for _, d := range g.plain {
		columns, err := g.columnsOf(ctx, d.Array, d.name)
		if err != nil {
			return nil, err
		}
		g.builder.Add(columns...)
		if !g.builder.HasRoomFor(0) {
			return nil, table.ErrTooWide
		}
	}
	for _, d := range g.further {
		if err := g.addFurther(ctx, d); err != nil {
			return nil, err
		}
	}
	return g.builder.Table()
}

type namedArray struct {
	*array.Array
	name string
}

// groupTable is the table of a group that no convention knows, while it is being made.
type groupTable struct {
	Tabulator
	builder    *Builder
	isPhysical bool
	// plain datasets have one axis, and must all be columns. The further ones have two as they are stored, and
	// are columns if they fit.
	plain, further []namedArray
}

// gather stops once it has more datasets than any table may.
func (g *groupTable) gather(ctx context.Context, group catalog.Group) error {
	return catalog.EachEntry(ctx, group, func(entry catalog.Entry) error {
		if err := g.sort(ctx, entry); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
		if len(g.plain) > table.MaxColumns {
			return table.ErrTooWide
		}
		return nil
	})
}

func (g *groupTable) sort(ctx context.Context, entry catalog.Entry) error {
	node, err := catalog.Followed(ctx, entry.Node)
	if err != nil {
		return err
	}
	if unreadable, ok := node.(*catalog.Unreadable); ok {
		return unreadable.Problem
	}
	stored, isArray := node.(*array.Array)
	if !isArray {
		g.builder.LeaveOut(entry.Name, "it is no dataset")
		return nil
	}
	if g.isPhysical && len(stored.Shape()) == 2 && stored.HoldsCharacters() {
		stored, err = g.stringsOf(ctx, stored)
		if err != nil {
			return err
		}
	}
	if rank := len(stored.Shape()); rank != 1 && rank != 2 {
		g.builder.LeaveOut(entry.Name, fmt.Sprintf("it has %d axes", rank))
		return nil
	}
	if isPlaceholder, err := g.Conventions.IsPlaceholder(ctx, stored); isPlaceholder || err != nil {
		return err
	}
	a, err := g.shown(ctx, stored)
	switch {
	case fault.IsAbsent(err) && len(stored.Shape()) == 2:
		g.builder.LeaveOut(entry.Name, err.Error())
	case err != nil:
		return err
	case len(a.Shape()) == 0:
		g.plain = append(g.plain, namedArray{stored, entry.Name}) // a character for each row
	case len(stored.Shape()) == 1 && a.Length() == stored.Length():
		g.plain = append(g.plain, namedArray{a, entry.Name})
	default:
		g.further = append(g.further, namedArray{a, entry.Name})
	}
	return nil
}

// stringsOf joins characters even where no convention would. One that does also knows their encoding.
func (g *groupTable) stringsOf(ctx context.Context, characters *array.Array) (*array.Array, error) {
	decoded, err := g.Conventions.Decoded(ctx, characters)
	if decoded == characters {
		return characters.Strings(), err
	}
	return decoded, err
}

func (g *groupTable) shown(ctx context.Context, stored *array.Array) (*array.Array, error) {
	a, err := g.Conventions.Decoded(ctx, stored)
	if g.isPhysical || err != nil {
		return a, err
	}
	return g.Unpacker.Served(ctx, a)
}

// settleRows fails unless the plain datasets agree in length. Without any, the further ones must.
func (g *groupTable) settleRows(ctx context.Context) error {
	deciding := g.plain
	if len(deciding) == 0 {
		deciding = g.further
	}
	if len(deciding) == 0 {
		return fault.Absent("the group has no dataset of one or two axes to be a column")
	}
	expectReading(ctx, deciding)
	misaligned := checkAligned(deciding)
	g.keepAligned(deciding[0])
	keepFinishedRows(g.plain, g.further)
	if len(g.plain) == 0 {
		deciding = g.further
	}
	if g.isPhysical && len(g.plain) > 0 {
		if err := padToLongest(ctx, g.plain); err != nil {
			return err
		}
	}
	for _, d := range deciding {
		g.builder.noteLength(d.Length(), d.name)
	}
	if _, err := g.builder.Rows(); err != nil {
		return err
	}
	return misaligned
}

func (g *groupTable) columnsOf(ctx context.Context, a *array.Array, name string) ([]table.Column, error) {
	picked, err := g.builder.rowsOf(a, name)
	if err != nil {
		return nil, err
	}
	columns, err := table.Columns(Dataset(picked), name)
	if err != nil || !g.isPhysical {
		return columns, err
	}
	return g.physicalColumns(ctx, picked, name)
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

// keepFinishedRows ends all datasets where the shortest does that a writer is still adding to.
func keepFinishedRows(plain, further []namedArray) {
	finished := int64(math.MaxInt64)
	for _, d := range slices.Concat(plain, further) {
		if d.IsUnfinished() {
			finished = min(finished, d.Length())
		}
	}
	for _, datasets := range [][]namedArray{plain, further} {
		for i, d := range datasets {
			datasets[i].Array = d.Head(finished)
		}
	}
}
