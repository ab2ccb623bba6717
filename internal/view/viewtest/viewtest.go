package viewtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/geo"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

func newEngine(t testing.TB) *mapper.Engine {
	engine := mapper.NewEngine(hdf5test.NewFile().Resolver(), mapper.Options{CacheBytes: 8 << 20, Workers: 2})
	t.Cleanup(engine.Close)
	return engine
}

// Subject shows a dataset. Its table has only the columns of its values, below the name x.
func Subject(t testing.TB, d table.Dataset) view.Subject {
	return view.Subject{
		Dataset: d,
		Engine:  newEngine(t),
		Map:     func(context.Context) (*geo.Map, error) { return nil, nil },
		RawName: func() (string, error) { return "x", nil },
		Decoded: func(context.Context) (table.Dataset, error) { return d, nil },
		Table: func(context.Context) (*table.Table, error) {
			columns, err := table.Columns(d, "x")
			return &table.Table{Rows: d.Count(), Columns: columns}, err
		},
	}
}

// Group shows a group that is a table.
func Group(t testing.TB, rows int64, columns ...table.Column) view.Subject {
	return view.Subject{
		Engine: newEngine(t),
		Table: func(context.Context) (*table.Table, error) {
			return &table.Table{Rows: rows, Columns: columns}, nil
		},
	}
}

// Column is that of a dataset of single values.
func Column(t testing.TB, name string, d table.Dataset) table.Column {
	t.Helper()
	columns, err := table.Columns(d, name)
	if err != nil {
		t.Fatal(err)
	}
	return columns[0]
}

// Categorical is a column of labels by their codes.
func Categorical(t testing.TB, name string, labels []string, codes []int32) table.Column {
	t.Helper()
	column, err := table.Take(Column(t, "", Strings(t, labels)), int64(len(labels)), Column(t, name, Numbers(t, Int32, codes)))
	if err != nil {
		t.Fatal(err)
	}
	return column
}

// Masked is null where the mask is true.
func Masked(t testing.TB, column table.Column, mask ...bool) table.Column {
	t.Helper()
	column, err := table.Mask(column, Column(t, "", Numbers(t, Bool, mask)))
	if err != nil {
		t.Fatal(err)
	}
	return column
}

// File is a view that must make sense.
func File(t testing.TB, format view.Format, s view.Subject) view.File {
	t.Helper()
	file, err := format.Of(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// WantAbsent checks that a view makes no sense.
func WantAbsent(t testing.TB, format view.Format, s view.Subject) {
	t.Helper()
	if _, err := format.Of(t.Context(), s); !fault.IsAbsent(err) {
		t.Errorf("the .%s view gives %v, want an absence", format.Suffix, err)
	}
}

// Failure returns the error that opening or reading a file must meet, which must not be an absence.
func Failure(t testing.TB, file view.File) error {
	t.Helper()
	opened, err := file.Open(t.Context())
	if err == nil {
		defer opened.Close()
		_, err = io.Copy(io.Discard, content.Reader(t.Context(), opened))
	}
	if err == nil || fault.IsAbsent(err) {
		t.Fatalf("got %v, want a failure", err)
	}
	return err
}

// Read returns all of a file. It checks that the file's size, bound, stream and ranges agree with that.
func Read(t testing.TB, file view.File) []byte {
	t.Helper()
	opened, err := file.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	whole := make([]byte, opened.Size())
	if err := content.ReadFull(t.Context(), opened, whole, 0); err != nil {
		t.Fatal(err)
	}
	if file.Size != view.UnknownSize && file.Size != opened.Size() {
		t.Fatalf("the file has %d bytes, and its size is %d", opened.Size(), file.Size)
	}
	checkRanges(t, file, whole)
	checkBound(t, file, opened.Size())
	checkStream(t, file, whole)
	return whole
}

// checkRanges is a second reader, beside the first.
func checkRanges(t testing.TB, file view.File, whole []byte) {
	t.Helper()
	opened, err := file.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	random := rand.New(rand.NewPCG(1, 0))
	for range 40 {
		offset := random.IntN(len(whole) + 1)
		dirty := bytes.Repeat([]byte{0xa5}, 1+random.IntN(1<<random.IntN(19)))
		want := whole[offset:min(len(whole), offset+len(dirty))]
		n, err := opened.ReadAt(t.Context(), dirty, int64(offset))
		if !bytes.Equal(dirty[:n], want) || n < len(dirty) && !errors.Is(err, io.EOF) {
			t.Fatalf("%d bytes at %d differ from the whole file's (%v)", len(dirty), offset, err)
		}
	}
}

func checkBound(t testing.TB, file view.File, size int64) {
	t.Helper()
	if file.Bound == nil {
		return
	}
	bound, exact, err := file.Bound(t.Context())
	if err != nil || bound < size || exact && bound != size {
		t.Fatalf("the file has %d bytes, and its bound is %d (exact: %t, %v)", size, bound, exact, err)
	}
}

func checkStream(t testing.TB, file view.File, whole []byte) {
	t.Helper()
	if file.Stream == nil {
		return
	}
	var streamed bytes.Buffer
	if err := file.Stream(t.Context(), &streamed); err != nil || !bytes.Equal(streamed.Bytes(), whole) {
		t.Fatalf("the stream differs from the file (%v)", err)
	}
}

// Text is a seeded mix of all that formats must quote, escape or replace. It has about size bytes, and no NUL.
func Text(seed uint64, size int) string {
	parts := []string{"plain", " ", ",", `"`, "\n", "\t", `\`, "é", "€", "😀", "\xff", "\x80", "\xe2\x82", "\xf0\x9f\x98"}
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

// Decoded is a text with its bad bytes replaced, by a decoder that sees all of it at once.
func Decoded(text string) string {
	decoded, _ := unicode.UTF8.NewDecoder().String(text) // it takes any bytes
	return decoded
}

// WantEqual compares lists of texts that may be too long to print.
func WantEqual(t testing.TB, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d values, want %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("value %d is %.40q (%d bytes), want %.40q (%d bytes)", i, got[i], len(got[i]), want[i], len(want[i]))
		}
	}
}
