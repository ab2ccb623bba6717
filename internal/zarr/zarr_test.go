package zarr

import (
	"encoding/json"
	"slices"
	"testing"

	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
)

var (
	int16Type   = &dtype.Type{Class: dtype.Integer, Size: 2, Signed: true}
	float32Type = &dtype.Type{Class: dtype.Float, Size: 4}
	textType    = &dtype.Type{Class: dtype.String, Size: 4}
)

// texts takes names and their values as JSON, by turns.
func texts(pairs ...string) attribute.Set {
	s := attribute.Set{Values: map[string]json.RawMessage{}, Types: map[string]*dtype.Type{}}
	for i := 0; i < len(pairs); i += 2 {
		s.Values[pairs[i]] = json.RawMessage(pairs[i+1])
		s.Types[pairs[i]] = textType
	}
	return s
}

func TestOnlyAValueThatTheTypeHoldsExactlyBecomesTheFill(t *testing.T) {
	for _, c := range []struct {
		t           *dtype.Type
		value, want string
	}{
		{int16Type, "-32768", "-32768"},
		{int16Type, "32768", ""},
		{int16Type, "1.5", ""},
		{float32Type, "0.5", "0.5"},
		{float32Type, "0.1", ""},
		{float32Type, "NaN", `"NaN"`},
		{textType, `"ab"`, `"YWIAAA=="`},
		{textType, `"abcde"`, ""},
	} {
		if got := AsFill(c.t, json.RawMessage(c.value)); string(got) != c.want {
			t.Errorf("%s as %s gives %s, want %s", c.value, c.t.NumPy(), got, c.want)
		}
	}
}

func TestAttributesLookAsNetCDFShowsThem(t *testing.T) {
	all := texts("CLASS", `"DIMENSION_SCALE"`, "NAME", `"x"`, "_Netcdf4Dimid", "0", "title", `["one"]`, "empty", "null", "missing_value", `[0.1,"NaN",2]`)
	all.Types["missing_value"] = float32Type
	const want = `{"empty":"","missing_value":[0.10000000149011612,NaN,2.0],"title":"one"}`
	if got := string(Shown(all).Encode()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryAxisGetsANameThatHasOneLength(t *testing.T) {
	above := NewScope(nil, slices.Values([]Member{{"time", []int64{4}, texts("CLASS", `"DIMENSION_SCALE"`, "_Netcdf4Dimid", "7")}}))
	below := NewScope(above, slices.Values([]Member{}))
	for _, c := range []struct {
		scope      *Scope
		shape      []int64
		known      []string
		attributes attribute.Set
		want       string
	}{
		{above, []int64{3}, []string{"time"}, texts(), `["time_3"]`},
		{above, []int64{4, 2, 2}, []string{"time"}, texts(), `["time","phony_dim_0","phony_dim_1"]`},
		{above, []int64{5, 2}, nil, texts(), `["phony_dim_2","phony_dim_0"]`},
		{below, []int64{4}, nil, texts("_Netcdf4Coordinates", "[7]"), `["time"]`},
		{below, []int64{}, nil, texts(), `[]`},
	} {
		if got := string(c.scope.Dimensions(c.shape, c.known, c.attributes)); got != c.want {
			t.Errorf("%v named %q gives %s, want %s", c.shape, c.known, got, c.want)
		}
	}
}

func TestAVariableTakesItsNameBackOnlyFromABareDimension(t *testing.T) {
	bare := texts("CLASS", `"DIMENSION_SCALE"`, "NAME", `"This is a netCDF dimension but not a netCDF variable.    3"`)
	scope := NewScope(nil, slices.Values([]Member{{Name: "x", Attributes: bare}, {Name: "y"}, {Name: "_nc4_non_coord_x"}, {Name: "_nc4_non_coord_y"}}))
	for stored, want := range map[string]string{nonCoordinate + "x": "x", nonCoordinate + "y": nonCoordinate + "y", nonCoordinate: nonCoordinate, "z": "z"} {
		if got := scope.ArrayName(stored); got != want {
			t.Errorf("%s is shown as %s, want %s", stored, got, want)
		}
	}
}

func TestARecordThatZarrWouldMisreadIsRefused(t *testing.T) {
	record := func(size int, offsets ...int) *dtype.Type {
		members := []dtype.Member{{Name: "a", Offset: offsets[0], Type: int16Type}, {Name: "b", Offset: offsets[1], Type: float32Type}}
		return &dtype.Type{Class: dtype.Compound, Size: size, Members: members}
	}
	packed, err := NewArray([]int64{5}, []int64{2}, record(6, 0, 2))
	if err != nil {
		t.Fatal(err)
	}
	var fields [][2]string
	if err := json.Unmarshal(packed.Dtype, &fields); err != nil || fields[0] != [2]string{"a", "<i2"} || fields[1] != [2]string{"b", "<f4"} {
		t.Errorf("a packed record is %s", packed.Dtype)
	}
	if key := packed.ChunkKey([]int64{4}); key != "2" {
		t.Errorf("the last chunk is %s", key)
	}
	for _, bad := range []*dtype.Type{record(8, 0, 4), record(8, 0, 2), record(6, 4, 0)} {
		if _, err := NewArray([]int64{5}, []int64{2}, bad); err == nil {
			t.Errorf("%s passes", bad.NumPy())
		}
	}
}

func TestKeysThatZarrWouldChangeAreRefused(t *testing.T) {
	for path, isValid := range map[string]bool{"a/b c": true, "a/.zarray": false, "zarr.json/x": false, `a\b`: false, "\xff": false} {
		if err := CheckKey(path); (err == nil) != isValid {
			t.Errorf("%q gives %v", path, err)
		}
	}
}
