package pickle

import (
	"fmt"
	"strings"
	"testing"

	"h5fuse/internal/fault"
)

// objectArray is what NumPy 2 makes of np.array(["Zürich", np.nan], object).
const objectArray = "\x80\x05\x95\x9d\x00\x00\x00\x00\x00\x00\x00\x8c\x16numpy._core.multiarray\x94\x8c\x0c_reconstruct\x94\x93\x94" +
	"\x8c\x05numpy\x94\x8c\x07ndarray\x94\x93\x94K\x00\x85\x94C\x01b\x94\x87\x94R\x94(K\x01K\x02\x85\x94h\x03\x8c\x05dtype\x94\x93\x94" +
	"\x8c\x02O8\x94\x89\x88\x87\x94R\x94(K\x03\x8c\x01|\x94NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK?t\x94b\x89]\x94(\x8c\x07Z\xc3\xbcrich\x94" +
	"G\x7f\xf8\x00\x00\x00\x00\x00\x00et\x94b."

func parse(t *testing.T, text string) any {
	t.Helper()
	value, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text[:min(len(text), 80)], err)
	}
	return value
}

func TestAnArrayOfObjectsHasItsShapeAndItems(t *testing.T) {
	a, isArray := AsArray(parse(t, objectArray))
	if !isArray || fmt.Sprint(a.Shape) != "[2]" || string(a.Items.At(0).Text) != "Zürich" || !a.Items.At(1).IsMissing() {
		t.Errorf("got %+v", a)
	}
}

func TestNamesComeBackUnescaped(t *testing.T) {
	items, _ := Items(parse(t, "(lp0\nVZ\xfcrich \\u20ac\\u005cn\np1\naS'a\\'\\n\\xc3\\xbc'\np2\nag1\na."))
	var got []string
	for _, item := range items {
		got = append(got, string(Plain(item).Text))
	}
	if want := []string{`Zürich €\n`, "a'\nü", `Zürich €\n`}; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACallIsOnlyRecorded(t *testing.T) {
	if got := Plain(parse(t, "cos\nsystem\n(Vtrue\ntR.")); got.Kind != Other || string(got.Text) != "os.system" {
		t.Errorf("got %+v", got)
	}
}

func TestALongListOfPlainValuesIsNoStructure(t *testing.T) {
	batch := "(" + strings.Repeat("\x8c\x01x\x94", 1000) + "e"
	if list := parse(t, "]\x94"+strings.Repeat(batch, 2000)+".").(*List); list.Len() != 2_000_000 {
		t.Errorf("the list has %d items", list.Len())
	}
}

func TestDamageAndExcessAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		kind fault.Kind
	}{
		"a vast length":        {"\x8e\xff\xff\xff\xff\xff\xff\xff\x0f.", fault.Damage},
		"no end":               {"]", fault.Damage},
		"an unknown memo":      {"h\x07.", fault.Damage},
		"a key without value":  {"(K\x01d.", fault.Damage},
		"a persistent ID":      {"Px\n.", fault.Damage},
		"deep nesting":         {strings.Repeat("(", 40) + "N.", fault.Unsupported},
		"many dictionaries":    {strings.Repeat("}", 2*maxStructure) + ".", fault.Unsupported},
		"a hoard behind lists": {"}q\x000]" + strings.Repeat("(h\x00"+strings.Repeat("N}s", 1000)+"e", 1000) + ".", fault.Unsupported},
	} {
		if _, err := Parse([]byte(c.text)); err == nil || fault.KindOf(err) != c.kind {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzAPickleGivesPlainDataOrAnError(f *testing.F) {
	f.Add([]byte(objectArray))
	f.Add([]byte("(dp0\nVtz\np1\ncdatetime\ndate\n(c_codecs\nencode\n(V\x07\xe4\x01\x01\nVlatin1\ntRtRs."))
	f.Add([]byte("(lp0\nS'a\\x00'\nacnumpy.core.multiarray\nscalar\n(cnumpy\ndtype\n(Vi2\ntR(I3\nV<\ntbS'ab'\ntRag0\na."))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := Parse(data)
		if err != nil {
			return
		}
		items, _ := Items(value)
		for _, item := range append(items, value, Lookup(value, "tz")) {
			if scalar := Plain(item); scalar.Kind > Time || scalar.Kind == Other && len(scalar.Text) == 0 {
				t.Errorf("%+v is no value", scalar)
			}
		}
		a, isArray := AsArray(value)
		if !isArray {
			return
		}
		count := int64(1)
		for _, length := range a.Shape {
			count *= length
		}
		if count != a.Items.Len() {
			t.Errorf("the shape %v has %d items", a.Shape, a.Items.Len())
		}
	})
}
