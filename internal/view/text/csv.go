package text

import (
	"bytes"
	"context"
	"encoding/csv"
	"regexp"
	"sync"
	"unicode"
	"unicode/utf8"

	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// CSV is a table with a line of names.
var CSV = view.Format{Suffix: "csv", Text: true, TakesGroups: true, IsTable: true, New: newCSV}

func newCSV(ctx context.Context, s view.Subject) (view.File, error) {
	if err := s.CheckTable(ctx); err != nil {
		return view.File{}, err
	}
	return newTextFile(s.Engine, func(ctx context.Context) (*table.Table, dialect, error) {
		source, err := s.Table(ctx)
		d := dialect{separator: ',', rowsPerLine: 1, blank: `""`, appendText: appendField}
		for i := 0; err == nil && i < len(source.Columns); i++ {
			d.header = append(appendField(d.header, []byte(source.Columns[i].Name)), ',')
		}
		if err == nil {
			d.header[len(d.header)-1] = '\n'
		}
		return source, d, err
	}), nil
}

var signedNumber = regexp.MustCompile(`^[-+](?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$`)

// isFormula is true of what some spreadsheet would run. A lone sign and a signed number are harmless.
func isFormula(text []byte) bool {
	text = bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) }) // some drop these
	first, size := utf8.DecodeRune(text)
	switch first {
	case '=', '+', '-', '@', '＝', '＋', '－', '＠':
		return len(text) > size && !signedNumber.Match(text)
	}
	return false
}

// fieldWriter quotes one field at a time.
type fieldWriter struct {
	line bytes.Buffer
	csv  *csv.Writer
}

var fieldWriters = sync.Pool{New: func() any {
	w := &fieldWriter{}
	w.csv = csv.NewWriter(&w.line)
	return w
}}

// isPlain is a quick test that passes most texts, and none that needs any care.
func isPlain(text []byte) bool {
	for i, b := range text {
		if b < ' ' || b >= utf8.RuneSelf || b == ',' || b == '"' || i == 0 && (b < '0' || b == '=' || b == '@' || b == '\\') {
			return false
		}
	}
	return true
}

func appendField(out, text []byte) []byte {
	if isPlain(text) {
		return append(out, text...)
	}
	var field []byte
	if isFormula(text) {
		field = append(field, '\'')
	}
	w := fieldWriters.Get().(*fieldWriter)
	defer fieldWriters.Put(w)
	w.line.Reset()
	_ = w.csv.WriteAll([][]string{{string(table.AppendUTF8(field, text))}}) // a buffer takes everything
	return append(out, w.line.Bytes()[:w.line.Len()-1]...)
}
