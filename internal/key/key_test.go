package key

import "testing"

func TestDifferentConstructionsNeverShareAKey(t *testing.T) {
	var root Key
	keys := map[string]Key{
		"root":            root,
		"a":               root.With("a"),
		"a then b":        root.With("a").With("b"),
		"b then a":        root.With("b").With("a"),
		"ab":              root.With("ab"),
		"a and b":         root.With("a").And(root.With("b")),
		"1 and 2":         root.WithNumbers(1, 2),
		"1, and later 2":  root.WithNumbers(1).WithNumbers(2),
		"2 and 1":         root.WithNumbers(2, 1),
		"a zero":          root.WithNumbers(0),
		"an empty string": root.With(""),
	}
	seen := map[Key]string{}
	for name, k := range keys {
		if other, taken := seen[k]; taken {
			t.Errorf("%q has the key of %q", name, other)
		}
		seen[k] = name
	}
	if root.With("a").With("b") != keys["a then b"] {
		t.Error("the same construction has two keys")
	}
}
