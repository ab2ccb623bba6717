// Package table is the model of a table: columns that are made from datasets, and the reading of their rows.
package table

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/mapper"
)

// MaxColumns is the most that a spreadsheet takes.
const MaxColumns = 16384

// Table is columns of one length.
type Table struct {
	Rows    int64
	Columns []Column
}

// Column is a value, or a null, for each row.
type Column struct {
	Name     string
	Kind     Kind
	Size     int // of a value, unless it is text
	Nullable bool
	values   values
}

// Read returns the cells of some rows, which are valid until the rows are released.
func (c Column) Read(r *Rows) (Cells, error) { return c.values.read(r) }

// Extent bounds the cost of one row.
func (c Column) Extent(ctx context.Context, r *Reader) (Extent, error) {
	return c.values.extent(ctx, r)
}

// Indexes returns the range that a column of Positions counts through, or false for any other column.
func (c Column) Indexes() (mapper.Range, bool) {
	p, ok := c.values.(positions)
	return p.Range, ok
}

// IsInteger is false of an enum, which is text.
func (c Column) IsInteger() bool { return c.Kind <= Unsigned }

// Kind is what a column holds. Numbers are little-endian.
type Kind uint8

// The kinds of column.
const (
	Signed Kind = iota
	Unsigned
	Float
	Boolean
	Text
	Opaque
	Timestamp // microseconds from 1970
)

// Check names what keeps a table from being written, and makes the names of its columns distinct.
func (t *Table) Check() error {
	if len(t.Columns) == 0 {
		return fault.Absent("the table would have no column")
	} else if len(t.Columns) > MaxColumns {
		return errTooWide
	}
	taken := map[string]bool{}
	for i := range t.Columns {
		name := string(AppendUTF8(nil, []byte(t.Columns[i].Name)))
		for taken[name] {
			name += "~"
		}
		t.Columns[i].Name, taken[name] = name, true
	}
	return nil
}

var errTooWide = fault.Absent("the table would be past the limit of %d columns; pick a member", MaxColumns)

// Columns has one for each part of a dataset's elements, named below a prefix, which may be empty for a compound.
func Columns(d Dataset, prefix string) (columns []Column, err error) {
	place := placesIn(d)
	d.ElementType().EachLeaf(func(leaf dtype.Leaf) bool {
		var column Column
		if column, err = leafColumn(place(leaf)); len(columns) == MaxColumns {
			err = errTooWide
		}
		if column.Name = prefix + leaf.Name; prefix != "" && leaf.Path != nil {
			column.Name = prefix + "." + leaf.Name
		}
		if err != nil && !errors.Is(err, errTooWide) {
			err = fault.Absent("%s cannot be a column: %w", strings.TrimSpace("the values of "+column.Name), err)
		}
		columns = append(columns, column)
		return err == nil
	})
	return columns, err
}

// placesIn tells where each leaf is read. Beside strings in the heap, all flat members are read in one pass.
func placesIn(d Dataset) func(dtype.Leaf) stored {
	whole := d.ElementType()
	if whole.Flat() {
		return func(leaf dtype.Leaf) stored { return stored{d, whole.Size, leaf.Offset, leaf.Type} }
	}
	packed, together := whole.FlatMembers(), sync.OnceValue(func() Dataset { return d.Member([]string{dtype.FlatStep}) })
	return func(leaf dtype.Leaf) stored {
		if leaf.Path == nil {
			return stored{d, whole.Size, 0, whole}
		} else if t, offset := packed.At(leaf.Path); t != nil {
			return stored{together(), packed.Size, offset, t}
		}
		return stored{d.Member(leaf.Path), leaf.Type.Size, 0, leaf.Type}
	}
}

func leafColumn(place stored) (Column, error) {
	t := place.t
	c := Column{Size: t.Size, values: place}
	switch {
	case t.Class == dtype.VarString:
		c.Kind, c.values = Text, lines{place.of}
	case t.Class == dtype.Sequence:
		return c, fault.Absent("they are sequences of varying length")
	case t.Class == dtype.Reference:
		return c, fault.Absent("they are references")
	case t.Class == dtype.String:
		c.Kind, c.values = Text, padded{place}
	case t.Class == dtype.Opaque:
		c.Kind = Opaque
	case t.Odd:
		return c, fault.Absent("they are numbers of an odd type, which is served as it is stored")
	case t.Time && t.Size == 8:
		return c, fault.Absent("they are 64-bit times, which HDF5 counts in seconds and PyTables splits into seconds and microseconds")
	case !slices.Contains([]int{1, 2, 4, 8}, t.Size):
		return c, fault.Absent("they are numbers of %d bits, for which tables have no type", 8*t.Size)
	case t.Class == dtype.Bool:
		c.Kind = Boolean
	case t.Class == dtype.Float:
		c.Kind = Float
	case !t.Signed:
		c.Kind = Unsigned
	}
	if t.Labels != nil && c.Kind <= Unsigned {
		return labelled(c, t.Labels), nil
	}
	return c, nil
}

// Positions counts through a range, staying at each position for so many rows, and then starts again.
func Positions(name string, r mapper.Range, rowsEach int64) Column {
	return Column{Name: name, Size: 8, values: positions{r, rowsEach}}
}

// Take has for each of the codes that row of a column of count rows, or a null for a negative one.
func Take(from Column, count int64, codes Column) (Column, error) {
	if !codes.IsInteger() {
		return from, fault.Absent("its codes are not integers")
	}
	_, counted := codes.values.(positions)
	from.values, from.Nullable, from.Name = &taken{from, count, codes}, from.Nullable || !counted, codes.Name
	return from, nil
}

// Timestamps turns a column of floats into times. It has a null where a number is none.
func Timestamps(c Column, microseconds func(float64) (int64, bool)) Column {
	return Column{Name: c.Name, Kind: Timestamp, Size: 8, Nullable: true, values: times{c.values, microseconds}}
}

// Mask has a null wherever the mask is true.
func Mask(c, mask Column) (Column, error) {
	if mask.Kind > Boolean || mask.Size != 1 {
		return c, fault.Absent("its mask is not boolean")
	}
	c.values, c.Nullable = masked{c.values, mask.values}, true
	return c, nil
}
