package text

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/internal/view/viewtest"
	"h5fuse/mapper"
)

const longBytes = table.MaxBlockBytes + 12345

func readCSV(t *testing.T, s view.Subject) [][]string {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(viewtest.Read(t, viewtest.File(t, CSV, s)))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func wantFile(t *testing.T, format view.Format, s view.Subject, want string) {
	t.Helper()
	got := viewtest.Read(t, viewtest.File(t, format, s))
	viewtest.WantEqual(t, []string{string(got)}, []string{want})
}

func TestACSVReaderGetsEveryTextBack(t *testing.T) {
	texts := make([]string, 30_000)
	for i := range texts {
		texts[i] = "x" + viewtest.Text(uint64(i), i%40)
	}
	for i, size := range map[int]int{0: longBytes, 1: 600_000, 2: 600_000, 20_000: 2 * longBytes, len(texts) - 1: longBytes} {
		texts[i] = "x" + viewtest.Text(uint64(i), size)
	}
	count := int64(len(texts))
	column := viewtest.Column(t, "a,b", viewtest.Strings(t, texts))
	index := table.Positions("i", mapper.Range{Step: 1, Count: count}, 1)
	last := viewtest.Column(t, "c", viewtest.Strings(t, texts))
	records := readCSV(t, viewtest.Group(t, count, column, index, last))
	want := []string{"a,b", "i", "c"}
	for i, text := range texts {
		want = append(want, viewtest.Decoded(text), fmt.Sprint(i), viewtest.Decoded(text))
	}
	viewtest.WantEqual(t, slices.Concat(records...), want)
}

func TestFieldsAreQuotedAndFormulasDisarmedAtAnyLength(t *testing.T) {
	// In each, # stands for digits.
	cases := map[string]string{
		"a#": "a#", "#,": `"#,"`, `#"`: `"#"""`, "#\r": "\"#\r\"", " #": `" #"`, "\u00a0#": "\"\u00a0#\"",
		"=#": "'=#", "@#,": `"'@#,"`, " =#": "' =#", "\u200b+#a": "'\u200b+#a", "＝#": "'＝#", "－#": "'－#",
		"-#": "-#", "+#.5e-3": "+#.5e-3", "-.#": "-.#", "-#-1": "'-#-1", "-": "-", "=": "=", `\.`: `"\."`, "": `""`,
	}
	for _, digits := range []string{"7", strings.Repeat("7", longBytes)} {
		for text, want := range cases {
			text, want = strings.ReplaceAll(text, "#", digits), strings.ReplaceAll(want, "#", digits)
			element := &dtype.Type{Class: dtype.String, Size: len(digits) + 10}
			file := viewtest.File(t, CSV, viewtest.Subject(t, viewtest.FixedStrings(t, element, []string{text})))
			var got strings.Builder
			if err := file.Stream(t.Context(), &got); err != nil {
				t.Fatal(err)
			}
			viewtest.WantEqual(t, []string{got.String()}, []string{"x\n" + want + "\n"})
		}
	}
}

func TestARowOfManyFairlyLongTextsIsOneLine(t *testing.T) {
	var columns []table.Column
	var names, values []string
	for i := range 30 {
		names = append(names, fmt.Sprint("c", i))
		values = append(values, strings.Repeat(names[i], 30_000*(1-i/29)))
		columns = append(columns, viewtest.Column(t, names[i], viewtest.Strings(t, []string{values[i], ""})))
	}
	want := strings.Join(names, ",") + "\n" + strings.Join(values, ",") + "\n" + strings.Repeat(",", 29) + "\n"
	wantFile(t, CSV, viewtest.Group(t, 2, columns...), want)
}

func TestLongCategoriesAndMaskedValuesKeepTheirNulls(t *testing.T) {
	long := strings.Repeat("é", longBytes/2)
	categorical := viewtest.Categorical(t, "c", []string{"short", long}, []int32{1, -1, 0})
	masked := viewtest.Masked(t, viewtest.Column(t, "m", viewtest.Strings(t, []string{long, long, "z"})), true, false, false)
	wantFile(t, CSV, viewtest.Group(t, 3, categorical, masked), "c,m\n"+long+",\n,"+long+"\nshort,z\n")
}

func TestNumbersReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	values := []float64{0, 1, 1e-5, 1e16, math.Inf(1), math.Inf(-1), math.MaxFloat64}
	for range 100_000 {
		values = append(values, random.NormFloat64()*math.Pow(10, float64(random.IntN(40)-20)))
	}
	records := readCSV(t, viewtest.Subject(t, viewtest.Numbers(t, viewtest.Float64, values)))
	for i, want := range values {
		if got, err := strconv.ParseFloat(records[1+i][0], 64); got != want || err != nil {
			t.Fatalf("%v is spelt %s", want, records[1+i][0])
		}
	}
}

func TestTXTHasALineForEachRowOrString(t *testing.T) {
	long := viewtest.Text(1, longBytes)
	escaped := strings.NewReplacer("\n", `\n`, `\`, `\\`).Replace(long)
	pairs := &dtype.Type{Class: dtype.Array, Size: 4, Dims: []int64{2}, Base: viewtest.Int16}
	opaque := &dtype.Type{Class: dtype.Opaque, Size: longBytes}
	zeros := strings.Repeat("00", longBytes)
	cases := []struct {
		dataset table.Dataset
		want    string
	}{
		{viewtest.Numbers(t, viewtest.Int16, []int16{1, -2, 3, 4, 5, 6}, 2, 3), "1\t-2\t3\n4\t5\t6\n"},
		{viewtest.Numbers(t, pairs, []int16{1, 2, 3, 4}, 2), "1\t2\n3\t4\n"},
		{viewtest.Numbers(t, viewtest.Float64, []float64{2, math.NaN()}), "2.0\nNaN\n"},
		{viewtest.Numbers(t, viewtest.Int16, []int16{}), ""},
		{viewtest.Strings(t, []string{"a\tb\n", long, ""}), "a\tb\\n\n" + escaped + "\n\n"},
		{viewtest.New(t, opaque, []int64{1, 2}, content.Zeros(2*longBytes)), zeros + "\t" + zeros + "\n"},
		{viewtest.New(t, &dtype.Type{Class: dtype.String, Size: 1_500_000_000, Terminated: true}, []int64{1}, content.Zeros(1_500_000_000)), "\n"},
	}
	for _, c := range cases {
		wantFile(t, TXT, viewtest.Subject(t, c.dataset), c.want)
	}
}

func TestUnreadableDataIsAFailureAndLeavesNothingOpen(t *testing.T) {
	for _, format := range []view.Format{CSV, TXT} {
		for _, text := range []string{"short", strings.Repeat("a", longBytes)} {
			dataset := viewtest.Strings(t, []string{text})
			dataset.Unreadable.Store(true)
			err := viewtest.Failure(t, viewtest.File(t, format, viewtest.Subject(t, dataset)))
			if !errors.Is(err, viewtest.ErrUnreadable) {
				t.Errorf(".%s gives %v", format.Suffix, err)
			}
		}
	}
}

func TestViewsThatMakeNoSenseAreAbsent(t *testing.T) {
	null := viewtest.Subject(t, viewtest.New(t, viewtest.Uint8, nil, content.Zeros(0)))
	viewtest.WantAbsent(t, CSV, null)
	viewtest.WantAbsent(t, TXT, null)
	viewtest.WantAbsent(t, TXT, viewtest.Group(t, 0))
	viewtest.WantAbsent(t, JSON, viewtest.Group(t, 0))
}

func TestJSONIsTheSubjectsDocument(t *testing.T) {
	wantFile(t, JSON, view.Subject{Document: func(context.Context) ([]byte, error) { return []byte("{}\n"), nil }}, "{}\n")
}
