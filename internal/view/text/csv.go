package text

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// CSV is a table with a line of names.
var CSV = view.Format{Suffix: "csv", Text: true, TakesGroups: true, IsTable: true, New: newCSV}

func newCSV(ctx context.Context, s view.Subject) (view.File, error) {
	if err := s.CheckTable(ctx); err != nil {
		return view.File{}, err
	}
	return newFile(s.Engine, func(ctx context.Context) (*table.Table, dialect, error) {
		t, err := s.Table(ctx)
		if err != nil {
			return nil, dialect{}, err
		}
		return t, csvDialect(t.Columns), nil
	}), nil
}

func csvDialect(columns []table.Column) dialect {
	var header []byte
	for _, column := range columns {
		header = appendField(header, []byte(column.Name))
		header = append(header, ',')
	}
	header[len(header)-1] = '\n'
	return dialect{
		header:      header,
		separator:   ',',
		rowsPerLine: 1,
		blank:       `""`,
		appendText:  appendField,
		enclose:     encloseLongField,
		appendPiece: appendFieldPiece,
	}
}

// quotedBytes are those that only a quoted field may have.
const quotedBytes = ",\"\r\n"

// endOfCopy is a line that ends the data for PostgreSQL, unless it is quoted.
const endOfCopy = `\.`

func appendField(out, text []byte) []byte {
	if isPlain(text) {
		return append(out, text...)
	}
	first, _ := utf8.DecodeRune(text)
	needsQuotes := bytes.ContainsAny(text, quotedBytes) || string(text) == endOfCopy
	around := encloseField(first, needsQuotes, isFormula(bytes.NewReader(text)))
	out = append(out, around.before...)
	out = appendFieldPiece(out, text)
	return append(out, around.after...)
}

// isPlain is a quick test that passes most texts, and none that needs any care.
func isPlain(text []byte) bool {
	if len(text) > 0 && (text[0] < '0' || text[0] == '=' || text[0] == '@' || text[0] == '\\') {
		return false
	}
	for _, b := range text {
		if b < ' ' || b >= utf8.RuneSelf || b == ',' || b == '"' {
			return false
		}
	}
	return true
}

// encloseField disarms a formula with an apostrophe, and quotes a leading space, which some readers would drop.
func encloseField(first rune, needsQuotes, isFormula bool) enclosure {
	switch {
	case isFormula && needsQuotes:
		return enclosure{`"'`, `"`}
	case isFormula:
		return enclosure{before: `'`}
	case needsQuotes || unicode.IsSpace(first):
		return enclosure{`"`, `"`}
	}
	return enclosure{}
}

// appendFieldPiece doubles each quote. A field that has one is always quoted.
func appendFieldPiece(out, piece []byte) []byte {
	rest := table.ValidUTF8(piece)
	for {
		before, after, found := bytes.Cut(rest, []byte{'"'})
		out = append(out, before...)
		if !found {
			return out
		}
		out = append(out, `""`...)
		rest = after
	}
}

// encloseLongField decides as appendField does, without holding the text.
func encloseLongField(ctx context.Context, text content.Section) (enclosure, error) {
	const bufferBytes = 64 << 10
	scanned := &fieldScanner{reader: content.Reader(ctx, text)}
	buffered := bufio.NewReaderSize(scanned, bufferBytes)
	// The scanner keeps the errors of all these reads.
	head, _ := buffered.Peek(utf8.UTFMax)
	first, _ := utf8.DecodeRune(head)
	scanned.needsQuotes = scanned.needsQuotes || string(head) == endOfCopy
	formula := isFormula(buffered)
	for !scanned.needsQuotes && scanned.err == nil {
		_, _ = buffered.Discard(bufferBytes)
	}
	if scanned.err != nil && !errors.Is(scanned.err, io.EOF) {
		return enclosure{}, scanned.err
	}
	return encloseField(first, scanned.needsQuotes, formula), nil
}

// fieldScanner notes what passes through it.
type fieldScanner struct {
	reader      io.Reader
	needsQuotes bool
	err         error // the first
}

func (s *fieldScanner) Read(dst []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	var n int
	n, s.err = s.reader.Read(dst)
	s.needsQuotes = s.needsQuotes || bytes.ContainsAny(dst[:n], quotedBytes)
	return n, s.err
}

var unsignedNumber = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$`)

// isFormula is true of what some spreadsheet would run. A lone sign and a signed number are harmless.
func isFormula(text io.RuneScanner) bool {
	first := firstVisible(text)
	if !strings.ContainsRune("=+-@＝＋－＠", first) {
		return false
	}
	if _, _, err := text.ReadRune(); err != nil {
		return false
	}
	if first != '+' && first != '-' {
		return true
	}
	_ = text.UnreadRune() // one has just been read
	return !unsignedNumber.MatchReader(text)
}

// firstVisible skips what some spreadsheets drop. It returns 0 if nothing is left.
func firstVisible(text io.RuneReader) rune {
	for {
		r, _, err := text.ReadRune()
		if err != nil {
			return 0
		}
		if !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) {
			return r
		}
	}
}
