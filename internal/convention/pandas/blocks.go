package pandas

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

// isEmpty is true of the single element that pandas stores in place of an array without any.
func (n node) isEmpty() bool { return n.attributes.has("shape") }

// rows is for a dataset of one axis.
func (n node) rows() int64 {
	if n.isEmpty() {
		return 0
	}
	return n.Count()
}

// column is for a dataset of one axis and of single values.
func (n node) column(ctx context.Context, name string, rows int64, m meaning) (table.Column, error) {
	found, err := n.columns(ctx, []label{{text: name}}, rows, m)
	if err != nil {
		return table.Column{}, err
	}
	if len(found[0].columns) != 1 {
		return table.Column{}, table.Refuse(name, "it is an index of complex numbers")
	}
	return found[0].columns[0], nil
}

// columns reads a dataset of the fixed format.
func (n node) columns(ctx context.Context, labels []label, rows int64, m meaning) ([]labelled, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	if n.isPickled() {
		return n.pickledColumns(ctx, labels, rows)
	}
	if n.ElementType().Bitfield {
		m.kind = "bool"
	}
	columnsAt := n.emptyColumns
	if rows > 0 || n.rows() > 0 {
		if err := n.checkShape(n.Shape(), len(labels), rows); err != nil {
			return nil, err
		}
		columnsAt = n.storedColumns()
	}
	found := make([]labelled, len(labels))
	for i, l := range labels {
		columns, err := columnsAt(i, l.text)
		if err != nil {
			return nil, err
		}
		found[i], err = m.labelled(l, columns)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// labelled takes one column, or the two halves of a complex number.
func (m meaning) labelled(l label, columns []table.Column) (_ labelled, err error) {
	for i := range columns {
		columns[i], err = m.apply(columns[i])
		if err != nil {
			return labelled{}, err
		}
	}
	return labelled{l, columns}, nil
}

// hasRowsFirst is false of a block that is stored as pandas holds it, with a row for each column.
func (n node) hasRowsFirst() bool { return n.attributes.isTrue("transposed") }

func (n node) checkShape(shape []int64, columns int, rows int64) error {
	fits := len(shape) == 1 && columns == 1 && shape[0] == rows
	if len(shape) == 2 && n.hasRowsFirst() {
		fits = shape[0] == rows && shape[1] == int64(columns)
	}
	if len(shape) == 2 && !n.hasRowsFirst() {
		fits = shape[1] == rows && shape[0] == int64(columns)
	}
	if !fits || n.isEmpty() {
		return fmt.Errorf("the frame is damaged: %s has the shape %v, for %d rows and %d columns", n.Name(), shape, rows, columns)
	}
	return nil
}

// storedColumns returns a function that takes a column's number. All the columns of a block share what they read.
func (n node) storedColumns() func(number int, name string) ([]table.Column, error) {
	if len(n.Shape()) == 2 && n.hasRowsFirst() && n.IsFlat() {
		rows := tabulate.Dataset(n.Rows())
		return func(number int, name string) ([]table.Column, error) {
			return table.Part(rows, []string{strconv.Itoa(number)}, name)
		}
	}
	return func(number int, name string) ([]table.Column, error) {
		var index pathexpr.Index
		if len(n.Shape()) == 2 {
			index = pathexpr.Index{pathexpr.Integer(number)}
		}
		if len(n.Shape()) == 2 && n.hasRowsFirst() {
			index = pathexpr.Index{pathexpr.Slice{}, pathexpr.Integer(number)}
		}
		values, err := n.Index(index)
		if err != nil {
			return nil, err
		}
		return table.Columns(tabulate.Dataset(values), name)
	}
}

var (
	numberType  = regexp.MustCompile(`^(int|uint|float)(8|16|32|64)$`)
	numberKinds = map[string]table.Kind{"int": table.Signed, "uint": table.Unsigned, "float": table.Float}
)

// emptyColumns have only the name of a type to go by.
func (n node) emptyColumns(_ int, name string) ([]table.Column, error) {
	column := table.Column{Name: name}
	kind := n.attributes.text("value_type")
	switch match := numberType.FindStringSubmatch(kind); {
	case match != nil && kind != "float8":
		bits, _ := strconv.Atoi(match[2]) // it has matched
		column.Kind, column.Size = numberKinds[match[1]], bits/8
	case kind == "bool":
		column.Kind, column.Size = table.Boolean, 1
	case timeKind.MatchString(kind):
		column.Kind, column.Size = table.Signed, 8
	default:
		return []table.Column{table.Nulls(name)}, nil
	}
	return []table.Column{table.Held{}.Column(column)}, nil
}

// blockText names the columns that share a pickle, any of which may be at fault.
func blockText(labels []label) string {
	const named = 20
	if len(labels) == 1 {
		return fmt.Sprintf("column %q", labels[0].text)
	}
	var names []string
	for _, l := range labels[:min(len(labels), named)] {
		names = append(names, strconv.Quote(l.text))
	}
	if len(labels) > named {
		names = append(names, "and others")
	}
	return "the block of the columns " + strings.Join(names, ", ")
}

func (n node) pickledColumns(ctx context.Context, labels []label, rows int64) ([]labelled, error) {
	objects, err := n.objects(ctx)
	if err == errNoArray { //nolint:errorlint // one that is wrapped is a failure
		return nil, table.Refuse(labels[0].text, err.Error())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", blockText(labels), fault.Required(err))
	}
	if rows > 0 || objects.Items.Len() > 0 {
		if err := n.checkShape(objects.Shape, len(labels), rows); err != nil {
			return nil, err
		}
	}
	found := make([]labelled, len(labels))
	for i, l := range labels {
		values := objectColumn{objects, int64(i), int64(len(labels)), rows}
		if !n.hasRowsFirst() {
			values = objectColumn{objects, int64(i) * rows, 1, rows}
		}
		column, err := values.column(l.text)
		if err != nil {
			return nil, err
		}
		found[i] = labelled{l, []table.Column{column}}
	}
	return found, nil
}
