package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"h5fuse/internal/calendar"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view/viewtest"
)

const (
	longBytes = table.MaxBlockBytes + 12345
)

func TestAReaderGetsEachKindOfColumnBack(t *testing.T) {
	floats := viewtest.Column(t, "f", viewtest.Numbers(t, viewtest.Float64, []float64{1.5, -2, 3}))
	moments := []calendar.Moment{{Seconds: 1, Nanoseconds: 5e8}, calendar.Missing, {Seconds: 3}}
	stored := viewtest.Numbers(t, &dtype.Type{Class: dtype.Opaque, Size: calendar.MomentBytes}, moments)
	_, got := decode(t, viewtest.Group(t, 3,
		viewtest.Column(t, "i", viewtest.Numbers(t, viewtest.Int16, []int16{-1, 2, -300})),
		viewtest.Masked(t, viewtest.Column(t, "u", viewtest.Numbers(t, viewtest.Uint8, []uint8{255, 1, 2})), false, true, false),
		viewtest.Masked(t, viewtest.Column(t, "b", viewtest.Numbers(t, viewtest.Bool, []bool{true, false, true})), true, false, false),
		floats,
		table.Dates(viewtest.Column(t, "t", stored), 3, calendar.Standard),
		table.Dates(viewtest.Column(t, "m", stored), 3, calendar.NoLeap),
		viewtest.Categorical(t, "c", []string{"x", "\xff"}, []int32{1, -1, 0}),
		viewtest.Column(t, "s", viewtest.FixedStrings(t, &dtype.Type{Class: dtype.String, Size: 3, SpacePadded: true}, []string{"a", "", "abc"})),
	))
	want := [][]string{
		{"-1", "2", "-300"},
		{"255", null, "2"},
		{null, "false", "true"},
		{"1.5", "-2", "3"},
		{"1500000", null, "3000000"},
		{"1970-01-01T00:00:01.5", null, "1970-01-01T00:00:03"},
		{"\ufffd", null, "x"},
		{"a", "", "abc"},
	}
	viewtest.WantEqual(t, slices.Concat(got...), slices.Concat(want...))
}

func TestRowsStayAlignedAcrossPagesAndRowGroups(t *testing.T) {
	const rows = groupRows + 5000
	texts, codes := make([]string, rows), make([]int32, rows)
	labels := make([]string, 300)
	for i := range labels {
		labels[i] = fmt.Sprint("label ", i)
	}
	wantLabels := make([]string, rows)
	for i := range texts {
		texts[i] = strconv.Itoa(i)
		codes[i] = int32(i * 7 % len(labels))
		wantLabels[i] = labels[codes[i]]
	}
	texts[groupRows-1] = strings.Repeat("a", longBytes)
	file, got := decode(t, viewtest.Group(t, rows, viewtest.Column(t, "s", viewtest.Strings(t, texts)), viewtest.Categorical(t, "c", labels, codes)))
	if groups := len(file.RowGroups); groups != 2 {
		t.Errorf("got %d row groups", groups)
	}
	viewtest.WantEqual(t, got[0], texts)
	viewtest.WantEqual(t, got[1], wantLabels)
}

func TestLongValuesComeBackWhole(t *testing.T) {
	long := viewtest.Text(1, longBytes)
	decoded := viewtest.Decoded(long)
	fixed := &dtype.Type{Class: dtype.String, Size: 2 * longBytes}
	opaque := &dtype.Type{Class: dtype.Opaque, Size: len(long)}
	_, got := decode(t, viewtest.Group(t, 3,
		viewtest.Masked(t, viewtest.Column(t, "v", viewtest.Strings(t, []string{long, "a", long})), false, false, true),
		viewtest.Column(t, "f", viewtest.FixedStrings(t, fixed, []string{"", long, "b"})),
		viewtest.Categorical(t, "c", []string{long, "c"}, []int32{1, 0, -1}),
		viewtest.Column(t, "o", viewtest.New(t, opaque, []int64{3}, content.Bytes(long+long+long))),
	))
	want := []string{decoded, "a", null, "", decoded, "b", "c", decoded, null, long, long, long}
	viewtest.WantEqual(t, slices.Concat(got...), want)
}

func TestATableWithoutRowsKeepsItsColumns(t *testing.T) {
	file, got := decode(t, viewtest.Subject(t, viewtest.Strings(t, nil)))
	if file.NumRows != 0 || len(got) != 1 {
		t.Errorf("got %d rows and %d columns", file.NumRows, len(got))
	}
}

func TestAValueThatNoPageCanHoldIsRefusedUnread(t *testing.T) {
	const size = 1_500_000_000
	dataset := viewtest.New(t, &dtype.Type{Class: dtype.String, Size: size}, []int64{1}, content.Zeros(size))
	dataset.Unreadable.Store(true)
	if err := viewtest.Failure(t, viewtest.File(t, Parquet, viewtest.Subject(t, dataset))); fault.KindOf(err) != fault.Unsupported {
		t.Errorf("got %v", err)
	}
}

func TestUnreadableDataIsAFailure(t *testing.T) {
	dataset := viewtest.Strings(t, []string{"a"})
	dataset.Unreadable.Store(true)
	if err := viewtest.Failure(t, viewtest.File(t, Parquet, viewtest.Subject(t, dataset))); !errors.Is(err, viewtest.ErrUnreadable) {
		t.Errorf("got %v", err)
	}
}
