package pathexpr

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"h5fuse/internal/fault"
)

func isView(suffix string) bool { return suffix == "cf" || suffix == "png" }

func TestANameIsReadWithEverShorterStems(t *testing.T) {
	for name, want := range map[string][]string{
		"x":              {"x []"},
		"x.txt":          {"x.txt []"},
		"t2m.cf[0].png":  {"t2m.cf[0].png []", "t2m.cf[0] [.png]", "t2m.cf [[0] .png]", "t2m [.cf [0] .png]"},
		".png":           {".png []", " [.png]"},
		`x["a[0]"]`:      {`x["a[0]"] []`, `x [["a[0]"]]`},
		`x['[']`:         {`x['['] []`, `x [['[']]`},
		"x[lat=1.cf]":    {"x[lat=1.cf] []", "x [[lat=1.cf]]"},
		"no opening ]":   {"no opening ] []"},
		"x.unknown[0]":   {"x.unknown[0] []", "x.unknown [[0]]"},
		"x[0].unknown":   {"x[0].unknown []"},
		`one quote["]`:   {`one quote["] []`, `one quote [["]]`},
		"day*.nc[1:].cf": {"day*.nc[1:].cf []", "day*.nc[1:] [.cf]", "day*.nc [[1:] .cf]"},
	} {
		var got []string
		for _, reading := range Parse(name, isView) {
			got = append(got, fmt.Sprint(reading.Stem, " ", reading.Steps))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is read as %q, want %q", name, got, want)
		}
	}
}

func TestIndexesAreReadAsNumPyReadsThem(t *testing.T) {
	for text, want := range map[Brackets]Index{
		"()":                    {},
		" -1 ,":                 {Integer(-1)},
		"None,...,+2":           {NewAxis{}, Ellipsis{}, Integer(2)},
		":, 1 : , ::-2":         {Slice{}, Slice{Start: new(int64(1))}, Slice{Step: -2}},
		":5:":                   {Slice{Stop: new(int64(5))}},
		"99999999999999999999:": {Slice{Start: new(int64(1<<62 - 1))}},
	} {
		if got, err := text.Index(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestMalformedIndexesAreNoSuchFile(t *testing.T) {
	for _, text := range []Brackets{"", ",", "1,,", "1:2:3:", "1.0", "0x1", "1_0", "--1", "[1]", "9x:", "::0", "...,...", "1 2"} {
		if got, err := text.Index(); !fault.IsAbsent(err) {
			t.Errorf("%q gives %v (%v)", text, got, err)
		}
	}
}

func TestCoordinatesAreValuesOrRanges(t *testing.T) {
	got, err := Brackets("lat = 48.1, time=2021-03 .. ,lon=..-5").Coordinates()
	want := []Coordinate{{"lat", "48.1", "", false}, {"time", "2021-03", "", true}, {"lon", "", "-5", true}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	if _, err := Brackets("lat=1,0").Coordinates(); !fault.IsAbsent(err) {
		t.Errorf("an index among coordinates gives %v", err)
	}
}

func TestAQuotedValueMayHoldAnything(t *testing.T) {
	readings := Parse(`x[0][at="a, [b]..\"",by=O'Hare..'1=2'].csv`, func(suffix string) bool { return suffix == "csv" })
	last := readings[len(readings)-1]
	got, err := last.Steps[1].(Brackets).Coordinates()
	want := []Coordinate{{"at", `a, [b].."`, "", false}, {"by", "O'Hare", "1=2", true}}
	if last.Stem != "x" || err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v of %q (%v), want %v", got, last.Stem, err, want)
	}
}

func TestPatternsMatchInNaturalOrder(t *testing.T) {
	got := Pattern("d[*?]").Filter([]string{"d[10]", "d[2]", "d[2x", "d[]", "d[é]", "e[1]"})
	if !slices.Equal(got, []string{"d[2]", "d[10]", "d[é]"}) {
		t.Error(got)
	}
}

// FuzzName checks that no reading loses or invents text, and that bad brackets are an absence.
func FuzzName(f *testing.F) {
	f.Add("t2m.cf[0, ::-1].png")
	f.Add(`x["a[0]"][lat=1..2]`)
	f.Fuzz(func(t *testing.T, name string) {
		for _, reading := range Parse(name, isView) {
			if reading.String() != name {
				t.Fatalf("%q is read as %q", name, reading)
			}
			for _, step := range reading.Steps {
				brackets, ok := step.(Brackets)
				if !ok {
					continue
				}
				_, indexErr := brackets.Index()
				_, coordinatesErr := brackets.Coordinates()
				_, memberErr := brackets.Member()
				for _, err := range []error{indexErr, coordinatesErr, memberErr} {
					if err != nil && !fault.IsAbsent(err) {
						t.Fatalf("%v fails with %v", brackets, err)
					}
				}
			}
		}
	})
}
