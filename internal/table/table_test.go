package table_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view/viewtest"
	"h5fuse/mapper"
)

const null = "<null>"

// texts reads a column in blocks of so many rows.
func texts(t *testing.T, reader *table.Reader, column table.Column, count, perBlock int64) []string {
	t.Helper()
	if _, err := column.Extent(t.Context(), reader); err != nil {
		t.Fatal(err)
	}
	var all []string
	for first := int64(0); first < count; first += perBlock {
		rows := reader.Rows(t.Context(), first, min(perBlock, count-first))
		cells, err := column.Read(rows)
		if err != nil {
			t.Fatal(err)
		}
		for i := range int(rows.Count) {
			all = append(all, spell(&cells, i, column.Kind))
		}
		rows.Release()
	}
	return all
}

func spell(cells *table.Cells, i int, kind table.Kind) string {
	if cells.IsNull(i) {
		return null
	}
	if kind == table.Text {
		return string(cells.At(i))
	}
	return fmt.Sprint(int64(cells.Integer(i, kind)))
}

func newReader(t *testing.T) *table.Reader {
	reader := table.NewReader(false)
	t.Cleanup(func() { reader.Close() })
	return reader
}

func TestCodesTakeTheirCategoriesWhereverThoseAreKept(t *testing.T) {
	reader := table.NewReader(false)
	defer reader.Close()
	// The last ones find the pool full, and the very last is too large for a dictionary.
	for n, count := range []int{3, 5000, 100_000, 100_000, 100_000, 100_000, 200_000} {
		labels := make([]string, count)
		for i := range labels {
			labels[i] = fmt.Sprintf("%d-%050d", n, i)
		}
		random := rand.New(rand.NewPCG(uint64(n), 0))
		codes, want := make([]int32, 3000), make([]string, 3000)
		for i := range codes {
			codes[i] = random.Int32N(int32(count))
			if i >= 2000 {
				codes[i] = int32(i / 2 % count)
			}
			want[i] = labels[codes[i]]
			if i%17 == 0 {
				codes[i], want[i] = -1, null
			}
		}
		viewtest.WantEqual(t, texts(t, reader, viewtest.Categorical(t, "x", labels, codes), 3000, 500), want)
	}
}

func TestTablesWithSimilarCategoriesKeepTheirOwn(t *testing.T) {
	all := [][]string{{"ab", "c", "d"}, {"a", "bc", "d"}, {"c", "ab", "d"}, {"\xff", "c", "d"}, {"\xfe", "c", "d"}}
	var columns []table.Column
	for _, labels := range all {
		columns = append(columns, viewtest.Categorical(t, "x", labels, []int32{2, 0}))
	}
	reader := newReader(t)
	for i, labels := range all {
		viewtest.WantEqual(t, texts(t, reader, columns[i], 2, 2), []string{labels[2], labels[0]})
	}
}

func TestACodeWithoutACategoryIsAFailure(t *testing.T) {
	column := viewtest.Categorical(t, "x", []string{"a"}, []int32{0, 1})
	rows := newReader(t).Rows(t.Context(), 0, 2)
	defer rows.Release()
	if _, err := column.Read(rows); err == nil || fault.IsAbsent(err) {
		t.Errorf("got %v", err)
	}
}

func TestEachRowHasTheCoordinateOfItsIndex(t *testing.T) {
	const count, rows = 1000, 7000
	coordinates := make([]int32, count)
	for i := range coordinates {
		coordinates[i] = int32(5 - 3*i)
	}
	from := viewtest.Column(t, "", viewtest.Numbers(t, viewtest.Int32, coordinates))
	reader := newReader(t)
	for _, rowsEach := range []int64{1, 3, 2000} {
		column, err := table.Take(from, count, table.Positions("x", mapper.Range{Step: 1, Count: count}, rowsEach))
		if err != nil {
			t.Fatal(err)
		}
		want := make([]string, rows)
		for row := range want {
			want[row] = fmt.Sprint(coordinates[int64(row)/rowsEach%count])
		}
		for _, perBlock := range []int64{1, 64, 4096} {
			viewtest.WantEqual(t, texts(t, reader, column, rows, perBlock), want)
		}
	}
}

func TestMembersOfCompoundsOfAnySizeAreColumns(t *testing.T) {
	bigEndian := &dtype.Type{Class: dtype.Integer, Size: 2, Signed: true, BigEndian: true}
	enum := &dtype.Type{Class: dtype.Integer, Size: 1, Enum: true, Labels: []dtype.Label{{Name: "on", Value: 1}}}
	for _, size := range []int{8, 1 << 30} {
		element := &dtype.Type{Class: dtype.Compound, Size: size, Members: []dtype.Member{
			{Name: "n", Offset: 1, Type: bigEndian},
			{Name: "e", Offset: size - 1, Type: enum},
		}}
		gap := content.Zeros(int64(size) - 4)
		raw := content.Concat(content.Bytes{9, 0xff, 0xfe}, gap, content.Bytes{1}, content.Bytes{9, 1, 0}, gap, content.Bytes{7})
		columns, err := table.Columns(viewtest.New(t, element, []int64{2}, raw), "x")
		if err != nil {
			t.Fatal(err)
		}
		reader := newReader(t)
		viewtest.WantEqual(t, []string{columns[0].Name, columns[1].Name}, []string{"x.n", "x.e"})
		viewtest.WantEqual(t, texts(t, reader, columns[0], 2, 2), []string{"-2", "256"})
		viewtest.WantEqual(t, texts(t, reader, columns[1], 2, 2), []string{"on", "7"})
	}
}

func TestWhatCannotBeATableIsAbsent(t *testing.T) {
	types := []*dtype.Type{
		{Class: dtype.Sequence, Size: 16, Base: viewtest.Uint8},
		{Class: dtype.Reference, Size: 8},
		{Class: dtype.Float, Size: 16},
		{Class: dtype.Array, Size: table.MaxColumns + 1, Dims: []int64{table.MaxColumns + 1}, Base: viewtest.Uint8},
	}
	for _, element := range types {
		if _, err := table.Columns(viewtest.New(t, element, []int64{0}, content.Zeros(0)), "x"); !fault.IsAbsent(err) {
			t.Errorf("%s gives %v", element.NumPy(), err)
		}
	}
}

func TestColumnsGetDistinctNames(t *testing.T) {
	all := table.Table{Columns: []table.Column{{Name: "a"}, {Name: "a"}, {Name: "\xff"}, {Name: "\xfe"}}}
	if err := all.Check(); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, column := range all.Columns {
		names = append(names, column.Name)
	}
	viewtest.WantEqual(t, names, []string{"a", "a~", "\ufffd", "\ufffd~"})
}

func TestPiecesDecodeAsTheWholeTextDoes(t *testing.T) {
	for seed := range uint64(50) {
		text := viewtest.Text(seed, 200)
		size := int64(1 + seed%9)
		var decoded []byte
		for start := int64(0); start < int64(len(text)); start += size {
			piece, err := table.ReadPiece(t.Context(), content.Bytes(text), start, size, make([]byte, size+table.PieceSlack))
			if err != nil {
				t.Fatal(err)
			}
			decoded = append(decoded, table.ValidUTF8(piece)...)
		}
		viewtest.WantEqual(t, []string{string(decoded)}, []string{viewtest.Decoded(text)})
	}
}

func TestALongFixedStringEndsWhereAShortOneWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 300 {
		var element []byte
		for range 4 {
			length := []int{0, 1, 64<<10 - 1, 64 << 10, 70_000}[random.IntN(5)]
			element = append(element, bytes.Repeat([]byte{"a \x00"[random.IntN(3)]}, length)...)
		}
		padded := &dtype.Type{Class: dtype.String, Size: len(element), Terminated: i%3 == 1, SpacePadded: i%3 == 2}
		got, err := table.TextLength(t.Context(), content.Bytes(element), padded)
		if want := int64(len(padded.Text(element))); got != want || err != nil {
			t.Fatalf("string %d has %d bytes (%v), want %d", i, got, err, want)
		}
	}
}

func TestOneCostlyRowLeavesTheOtherBlocksWhole(t *testing.T) {
	splitter := table.Splitter{Step: 8, Limit: 100, Cost: func(first, count int64) (int64, error) {
		if first <= 10 && 10 < first+count {
			return 1000, nil
		}
		return count, nil
	}}
	var got []table.Span
	err := splitter.Each(19, func(span table.Span) error {
		got = append(got, span)
		return nil
	})
	if want := "[{0 8 8} {8 2 2} {10 1 1000} {11 1 1} {12 4 4} {16 3 3}]"; fmt.Sprint(got) != want || err != nil {
		t.Errorf("got %v (%v), want %s", got, err, want)
	}
}
