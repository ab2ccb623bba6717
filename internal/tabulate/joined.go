package tabulate

import (
	"context"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
)

// joinedGroup stands for several.
type joinedGroup interface {
	Members() []catalog.Group
	IsStack() bool
}

// knownTable is what a convention makes of a group or of each member of a join. It is nil if none knows the group.
func (t Tabulator) knownTable(ctx context.Context, group catalog.Group, rows pathexpr.Index) (*table.Table, error) {
	joined, isJoined := group.(joinedGroup)
	if !isJoined {
		return t.ownTable(ctx, group, rows)
	}
	members := joined.Members()
	first, err := t.ownTable(ctx, members[0], nil)
	if first == nil || err != nil {
		return nil, err
	}
	if joined.IsStack() {
		return nil, fault.Absent("tables go end to end, and cannot be stacked; leave out .stack")
	}
	tables := make([]table.Named, len(members))
	err = catalog.InParallel(group.Origin(), len(members), func(i int) error {
		own, err := t.ownTable(ctx, members[i], nil)
		if err != nil {
			return fmt.Errorf("%s: %w", members[i].Path(), fault.Required(err))
		}
		if own == nil {
			return fmt.Errorf("%s is not the kind of table that %s is", members[i].Path(), members[0].Path())
		}
		tables[i] = table.Named{Table: own, Path: members[i].Path()}
		return nil
	})
	if err != nil {
		return nil, err
	}
	whole, err := table.Concat(tables)
	if err != nil {
		return nil, err
	}
	return PickRows(whole, rows)
}

func (t Tabulator) ownTable(ctx context.Context, group catalog.Group, rows pathexpr.Index) (*table.Table, error) {
	inFile, err := catalog.AsHDF5Group(ctx, group)
	if inFile == nil {
		return nil, err
	}
	return t.Conventions.Table(ctx, inFile, rows)
}

// PickRows takes an index of one axis, or nil for all.
func PickRows(whole *table.Table, rows pathexpr.Index) (*table.Table, error) {
	if rows == nil {
		return whole, nil
	}
	picked, err := array.RangeOf(rows, whole.Rows)
	if err != nil {
		return nil, err
	}
	return whole.Pick(picked), nil
}

// checkAligned fails unless each row of a joined group's table comes from one member in all its columns.
func checkAligned(datasets []namedArray) error {
	var first *namedArray
	var wanted []array.Extent
	for i, d := range datasets {
		extents := slices.DeleteFunc(d.Extents(), func(x array.Extent) bool { return x.Length == 0 })
		if first == nil {
			first, wanted = &datasets[i], extents
			continue
		}
		if (d.Members() == nil) != (first.Members() == nil) {
			return fault.Absent("the group is no table, since only one of %s and %s is joined", d.name, first.name)
		}
		for n := range min(len(extents), len(wanted)) {
			isCutShort := n == len(extents)-1 && d.IsUnfinished() || n == len(wanted)-1 && first.IsUnfinished()
			if extents[n].Length != wanted[n].Length && !isCutShort {
				return fmt.Errorf("the rows would not stay aligned, since %s has %d and %s has %d", extents[n].Path, extents[n].Length, wanted[n].Path, wanted[n].Length)
			}
		}
		if err := checkSameMembers(extents, wanted); err != nil {
			return err
		}
	}
	return nil
}

// checkSameMembers notices columns of equal runs that come from different members, the others having no rows.
func checkSameMembers(extents, wanted []array.Extent) error {
	for n := range min(len(extents), len(wanted)) {
		if extents[n].Member != wanted[n].Member {
			return fmt.Errorf("the rows would not stay aligned, since those of %s would lie beside those of %s", extents[n].Path, wanted[n].Path)
		}
	}
	return nil
}
