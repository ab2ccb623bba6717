package npy

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/internal/view/viewtest"
)

// split checks the framing that NumPy's format prescribes, and returns the header's text and the data.
func split(t *testing.T, d table.Dataset) (string, []byte) {
	t.Helper()
	file := viewtest.Read(t, viewtest.File(t, NPY, viewtest.Subject(t, d)))
	start := 10
	end := start + int(binary.LittleEndian.Uint16(file[8:]))
	if file[6] == 2 {
		start = 12
		end = start + int(binary.LittleEndian.Uint32(file[8:]))
	}
	if string(file[:6]) != "\x93NUMPY" || end%64 != 0 || file[end-1] != '\n' {
		t.Fatalf("the header is malformed: %.100q", file)
	}
	return strings.TrimSpace(string(file[start:end])), file[end:]
}

func wantHeader(t *testing.T, got, descr, shape string) {
	t.Helper()
	if want := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s}", descr, shape); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheHeaderDescribesTheRawBytes(t *testing.T) {
	pair := &dtype.Type{Class: dtype.Array, Size: 4, Dims: []int64{2}, Base: viewtest.Int16}
	record := &dtype.Type{Class: dtype.Compound, Size: 8, Members: []dtype.Member{
		{Name: "é", Offset: 2, Type: pair},
		{Name: "a", Offset: 0, Type: viewtest.Uint8},
	}}
	cases := []struct {
		element      *dtype.Type
		shape        []int64
		descr, tuple string
	}{
		{viewtest.Int16, []int64{2, 2}, "'<i2'", "(2,2)"},
		{viewtest.Float64, []int64{}, "'<f8'", "()"},
		{pair, []int64{2}, "'<i2'", "(2,2)"},
		{record, []int64{1}, `[("a", '|u1'), ('', '|V1'), ("\u00e9", '<i2', (2,)), ('', '|V2')]`, "(1,)"},
	}
	for _, c := range cases {
		header, data := split(t, viewtest.New(t, c.element, c.shape, content.Bytes("12345678")))
		wantHeader(t, header, c.descr, c.tuple)
		viewtest.WantEqual(t, []string{string(data)}, []string{"12345678"})
	}
}

func TestARecordOfThousandsOfMembersHasALongHeader(t *testing.T) {
	record := &dtype.Type{Class: dtype.Compound, Size: 5000}
	for i := range record.Size {
		record.Members = append(record.Members, dtype.Member{Name: fmt.Sprint("member", i), Offset: i, Type: viewtest.Uint8})
	}
	header, data := split(t, viewtest.New(t, record, []int64{1}, content.Zeros(5000)))
	if strings.Count(header, "member") != 5000 || len(data) != 5000 {
		t.Errorf("got a header of %d bytes, and %d of data", len(header), len(data))
	}
}

func TestStringsOfAnyWidthAreUnicode(t *testing.T) {
	for _, size := range []int{0, 20, 30_000, 300_000} {
		texts := []string{viewtest.Text(1, size), "", viewtest.Text(2, size/2), strings.Repeat("a", size)}
		width := max(1, len(texts[0]), len(texts[2]))
		header, data := split(t, viewtest.Strings(t, texts, 2, 2))
		wantHeader(t, header, fmt.Sprintf("'<U%d'", width), "(2,2)")
		var got, want []string
		for record := range slices.Chunk(data, 4*width) {
			characters := make([]rune, width)
			if _, err := binary.Decode(record, binary.LittleEndian, characters); err != nil {
				t.Fatal(err)
			}
			got = append(got, strings.TrimRight(string(characters), "\x00"))
		}
		for _, text := range texts {
			want = append(want, viewtest.Decoded(text))
		}
		viewtest.WantEqual(t, got, want)
	}
}

func TestAStringPastTheLimitIsRefusedUnread(t *testing.T) {
	dataset := viewtest.Strings(t, []string{strings.Repeat("a", maxWidth+1)})
	dataset.Unreadable.Store(true)
	if err := viewtest.Failure(t, viewtest.File(t, NPY, viewtest.Subject(t, dataset))); fault.KindOf(err) != fault.Unsupported {
		t.Errorf("got %v", err)
	}
}

func TestOffsetsSplitTheRawFile(t *testing.T) {
	data := viewtest.Read(t, viewtest.File(t, Offsets, viewtest.Subject(t, viewtest.Strings(t, []string{"ab", ""}))))
	var got [3]int64
	if _, err := binary.Decode(data, binary.LittleEndian, &got); err != nil || got != [3]int64{0, 3, 4} {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestViewsThatMakeNoSenseAreAbsent(t *testing.T) {
	subject := func(element *dtype.Type) view.Subject {
		return viewtest.Subject(t, viewtest.New(t, element, []int64{0}, content.Zeros(0)))
	}
	overlapping := &dtype.Type{Class: dtype.Compound, Size: 2, Members: []dtype.Member{
		{Name: "a", Type: viewtest.Int16},
		{Name: "b", Offset: 1, Type: viewtest.Uint8},
	}}
	viewtest.WantAbsent(t, NPY, subject(overlapping))
	viewtest.WantAbsent(t, NPY, subject(&dtype.Type{Class: dtype.Reference, Size: 8}))
	viewtest.WantAbsent(t, NPY, viewtest.Group(t, 0))
	viewtest.WantAbsent(t, Offsets, subject(viewtest.Uint8))
}
