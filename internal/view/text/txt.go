package text

import (
	"bytes"
	"context"
	"slices"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// TXT has strings one a line, and a line for each row of numbers or for each compound.
var TXT = view.Format{Suffix: "txt", Text: true, New: newTXT}

func newTXT(ctx context.Context, s view.Subject) (view.File, error) {
	dataset, err := s.Decoded(ctx)
	if err != nil {
		return view.File{}, err
	}
	whole, shape := dataset.ElementType(), dataset.Shape()
	t := &table.Table{Rows: dataset.Count()}
	element, dims := whole.Element()
	if len(dims) > 0 && element.Flat() {
		dataset = unrolled{dataset, element}
		shape = slices.Concat(shape, dims)
		t.Rows *= int64(whole.Size / element.Size)
	}
	columns, err := table.Columns(dataset, "")
	if err != nil {
		return view.File{}, err
	}
	t.Columns = columns
	if err := t.Check(); err != nil {
		return view.File{}, err
	}
	rowsPerLine := int64(1)
	if len(shape) > 1 && element.Flat() && !element.Structured() && element.Class != dtype.String {
		rowsPerLine = max(1, shape[len(shape)-1])
	}
	d := txtDialect(rowsPerLine, len(columns))
	// The columns are made again for each use, so that a file that is only listed holds none.
	rows := t.Rows
	return newFile(s.Engine, func(context.Context) (*table.Table, dialect, error) {
		columns, err := table.Columns(dataset, "")
		return &table.Table{Rows: rows, Columns: columns}, d, err
	}), nil
}

func txtDialect(rowsPerLine int64, columns int) dialect {
	special := "\n\\"
	if columns > 1 || rowsPerLine > 1 {
		special += "\t"
	}
	escape := func(out, text []byte) []byte { return appendEscaped(out, text, special) }
	return dialect{
		separator:   '\t',
		rowsPerLine: rowsPerLine,
		appendText:  escape,
		enclose:     func(context.Context, content.Section) (enclosure, error) { return enclosure{}, nil },
		appendPiece: escape,
	}
}

// unrolled is a dataset of an array type, read as the elements of those arrays.
type unrolled struct {
	table.Dataset
	element *dtype.Type
}

func (u unrolled) ElementType() *dtype.Type { return u.element }

var escapes = [...]byte{'\n': 'n', '\t': 't', '\\': '\\'}

func appendEscaped(out, text []byte, special string) []byte {
	for {
		i := bytes.IndexAny(text, special)
		if i < 0 {
			return append(out, text...)
		}
		out = append(out, text[:i]...)
		out = append(out, '\\', escapes[text[i]])
		text = text[i+1:]
	}
}
