package text

import (
	"bytes"
	"context"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

var escapes = map[byte]byte{'\n': 'n', '\t': 't', '\\': '\\'}

// TXT has strings one a line, and a line for each row of numbers or for each compound.
var TXT = view.Format{Suffix: "txt", Text: true, New: newTXT}

func newTXT(_ context.Context, s view.Subject) (view.File, error) {
	element, dims := s.ElementType().Element()
	source, shape := &table.Table{Rows: s.Count()}, s.Shape()
	d := s.Dataset
	if len(dims) > 0 && element.Flat() {
		d, source.Rows, shape = unrolled{d, element}, source.Rows*int64(s.ElementType().Size/element.Size), slices.Concat(shape, dims)
	}
	var err error
	if source.Columns, err = table.Columns(d, ""); err == nil {
		err = source.Check()
	}
	if err != nil {
		return view.File{}, err
	}
	plain, special := dialect{separator: '\t', rowsPerLine: 1}, "\n\\"
	if len(shape) > 1 && !element.Structured() && element.Class != dtype.String && element.Flat() {
		plain.rowsPerLine = max(1, shape[len(shape)-1])
	}
	if len(source.Columns) > 1 || plain.rowsPerLine > 1 {
		special += "\t"
	}
	plain.appendText = func(out, text []byte) []byte { return appendEscaped(out, text, special) }
	return newTextFile(s.Engine, func(context.Context) (*table.Table, dialect, error) { return source, plain, nil }), nil
}

// unrolled is a dataset of an array type, read as the elements of those arrays.
type unrolled struct {
	table.Dataset
	element *dtype.Type
}

func (u unrolled) ElementType() *dtype.Type { return u.element }

func appendEscaped(out, text []byte, special string) []byte {
	for {
		i := bytes.IndexAny(text, special)
		if i < 0 {
			return append(out, text...)
		}
		out = append(append(out, text[:i]...), '\\', escapes[text[i]])
		text = text[i+1:]
	}
}
