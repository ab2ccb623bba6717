// Package table is the model of a table: columns that are made from datasets, and the reading of their rows.
//
// A reader holds no more than a block of rows. A value that is too long for a block is read in
// pieces. Categories are shared within a budget, and coordinates are looked up in their datasets.
package table

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"h5fuse/internal/calendar"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

// MaxColumns is the most that a spreadsheet takes.
const MaxColumns = 16384

// ErrTooWide is for a table of more columns than that.
var ErrTooWide = fault.Absent("the table would be past the limit of %d columns; pick a member", MaxColumns)

// Table is columns of one length.
type Table struct {
	Rows    int64
	Columns []Column
	// LeftOut is what its group holds beside the columns.
	LeftOut []Omission
}

// Omission is a name that a table leaves out.
type Omission struct{ Name, Reason string }

// Check names what keeps a table from being written, and makes the names of its columns distinct.
func (t *Table) Check() error {
	if len(t.Columns) == 0 {
		return fault.Absent("the table would have no column")
	}
	if len(t.Columns) > MaxColumns {
		return ErrTooWide
	}
	used := map[string]bool{}
	for i := range t.Columns {
		name := string(ValidUTF8([]byte(t.Columns[i].Name)))
		for used[name] {
			name += "~"
		}
		used[name] = true
		t.Columns[i].Name = name
	}
	return nil
}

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
	Date      // a calendar.Moment
	Timestamp // so many of the column's Unit from 1970
	Duration  // so many of the column's Unit
	Day       // so many days from 1970, in 32 bits
)

// Column is a value, or a null, for each row.
type Column struct {
	Name     string
	Kind     Kind
	Nullable bool
	Size     int // of a value, unless it is text
	// Calendar is that of a Date, and Unit that of a Timestamp or a Duration.
	Calendar calendar.Calendar
	Unit     time.Duration
	// Zone is empty unless a Timestamp counts in UTC. It then says where the times are meant to be shown: "UTC",
	// "Europe/Berlin" or "+02:00".
	Zone string
	// IsCategorical is true if the column's dictionary is a list of categories, and IsOrdered if they are ranked.
	IsCategorical, IsOrdered bool
	// NaNIsMissing is true of floats whose NaN a format should write as a null, if it has one that is typed.
	NaNIsMissing bool
	// IsMasked is true of integers or booleans that their library keeps apart from their nulls, and never turns into floats.
	IsMasked bool

	source source
	// dates are all that a column of that kind can have.
	dates *dates
}

// source is where a column's values come from.
type source interface {
	read(*Rows) (Cells, error)
	extent(context.Context, *Reader) (Extent, error)
}

// IsInteger is false of an enum, which is text.
func (c Column) IsInteger() bool { return c.Kind == Signed || c.Kind == Unsigned }

// Read returns the cells of some rows, which are valid until the rows are released. The caller
// bounds their memory by Extent.Cost.
func (c Column) Read(r *Rows) (Cells, error) { return c.source.read(r) }

// Extent bounds the cost of one row.
func (c Column) Extent(ctx context.Context, r *Reader) (Extent, error) {
	return c.source.extent(ctx, r)
}

// Columns has one for each part of a dataset's elements, named below a prefix, which may be empty for a compound.
func Columns(d Dataset, prefix string) ([]Column, error) {
	return columnsOf(d.ElementType(), prefix, leafLocator(d))
}

// Part is Columns for what a path leads to in each element of a flat dataset.
func Part(d Dataset, path []string, name string) ([]Column, error) {
	whole := d.ElementType()
	part, offset := whole.At(path)
	return columnsOf(part, name, func(leaf dtype.Leaf) field { return field{d, whole.Size, offset + leaf.Offset, leaf.Type} })
}

func columnsOf(t *dtype.Type, prefix string, locate func(dtype.Leaf) field) ([]Column, error) {
	var columns []Column
	var err error
	t.EachLeaf(func(leaf dtype.Leaf) bool {
		if len(columns) == MaxColumns {
			err = ErrTooWide
			return false
		}
		name := prefix + leaf.Name
		if prefix != "" && leaf.Path != nil {
			name = prefix + "." + leaf.Name
		}
		if reason := whyNoColumn(leaf.Type); reason != "" {
			err = Refuse(name, reason)
			return false
		}
		columns = append(columns, newColumn(name, locate(leaf)))
		return true
	})
	if err != nil {
		return nil, err
	}
	return columns, nil
}

// Refuse says why some values cannot be a column. The name is empty for the values of a plain dataset.
func Refuse(name, reason string) error {
	if name == "" {
		return fault.Absent("the dataset cannot be a column, because %s", reason)
	}
	return fault.Absent("%q cannot be a column, because %s", name, reason)
}

// leafLocator tells where each leaf is read. Beside strings in the heap, all flat members are read in one pass.
func leafLocator(d Dataset) func(dtype.Leaf) field {
	whole := d.ElementType()
	if whole.Flat() {
		return func(leaf dtype.Leaf) field { return field{d, whole.Size, leaf.Offset, leaf.Type} }
	}
	flatType := whole.FlatMembers()
	flatMembers := sync.OnceValue(func() Dataset { return d.Member([]string{dtype.FlatStep}) })
	return func(leaf dtype.Leaf) field {
		if leaf.Path == nil {
			return field{d, whole.Size, 0, whole}
		}
		if t, offset := flatType.At(leaf.Path); t != nil {
			return field{flatMembers(), flatType.Size, offset, t}
		}
		return field{d.Member(leaf.Path), leaf.Type.Size, 0, leaf.Type}
	}
}

// whyNoColumn is empty for the type of a leaf that can be a column.
func whyNoColumn(t *dtype.Type) string {
	switch {
	case t.Class == dtype.VarString, t.Class == dtype.String, t.Class == dtype.Opaque:
		return ""
	case t.Class == dtype.Sequence:
		return "its values are sequences of varying length"
	case t.Class == dtype.Reference:
		return "its values are references"
	case t.Odd:
		return "its values are numbers of an odd type, which is served as it is stored"
	case t.Time && t.Size == 8:
		return "its values are 64-bit times, which HDF5 counts in seconds and PyTables splits into seconds and microseconds"
	case !slices.Contains([]int{1, 2, 4, 8}, t.Size):
		return fmt.Sprintf("its values are numbers of %d bits, for which tables have no type", 8*t.Size)
	}
	return ""
}

func newColumn(name string, f field) Column {
	c := Column{Name: name, Kind: kindOf(f.t), Size: f.t.Size, source: f}
	switch {
	case f.t.Class == dtype.VarString:
		c.source = varStrings{f.dataset}
	case f.t.Class == dtype.String:
		c.source = fixedStrings{f}
	case f.t.Labels != nil && c.IsInteger():
		return Column{Name: name, Kind: Text, source: newEnum(c, f.t.Labels)}
	}
	return c
}

func kindOf(t *dtype.Type) Kind {
	switch t.Class {
	case dtype.VarString, dtype.String:
		return Text
	case dtype.Opaque:
		return Opaque
	case dtype.Bool:
		return Boolean
	case dtype.Float:
		return Float
	}
	if t.Signed {
		return Signed
	}
	return Unsigned
}
