package integration

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// heapUsers puts the strings w0, w1 and so on in one kind of place.
const heapUsers = `
f = create()
text = h5py.string_dtype()
words = np.array([f"w{i}" for i in range(1500)], text)
if args[0] == "strings":
    f.create_dataset("x", data=words, chunks=(100,), compression=1)
elif args[0] == "records":
    f["x"] = np.array([(1, (word, "")) for word in words], [("n", "u1"), ("s", text, (2,))])
elif args[0] == "sequences":
    x = f.create_dataset("x", words.shape, h5py.vlen_dtype("u1"))
    for i, word in enumerate(words):
        x[i] = np.frombuffer(word.encode(), "u1")
elif args[0] == "nested":
    f.create_dataset("x", (1,), h5py.vlen_dtype(text))[0] = words
else:
    f.attrs["x"] = words
`

func TestADamagedHeapGivesAnErrorAndNeverOtherValues(t *testing.T) {
	t.Parallel()
	// A heap object's text follows its index, 6 further bytes and its length.
	damages := map[string]func(object []byte){
		"overwritten": func(object []byte) { copy(object[3+16:], bytes.Repeat([]byte{0xff}, 500)) },
		"zeroed":      func(object []byte) { clear(object[:500]) },
		"renumbered":  func(object []byte) { object[1] ^= 0x40 },
		"duplicated":  func(object []byte) { object[0] ^= 1 },
		"shortened":   func(object []byte) { object[8]-- },
	}
	for _, user := range []string{"strings", "records", "sequences", "nested", "attribute"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			source := s.fixture(heapUsers, user)
			s.run("check", source)
			sound := readFile(t, source)
			for name, damage := range damages {
				content := bytes.Clone(sound)
				damage(content[bytes.Index(content, []byte("w1309\x00"))-16:])
				must(t, os.WriteFile(source, content, 0o644))
				if user == "attribute" {
					wantPhrases(t, s.run("info", source), "unreadable", "damaged")
					continue
				}
				for _, args := range [][]string{{"cat", source, "x"}, {"check", source}} {
					if got := s.try(args...); got.status != 1 || !strings.Contains(got.stdout+got.stderr, "damaged") || strings.Contains(got.stderr, "libhdf5") {
						t.Errorf("%s of a heap that is %s: status %d, %s", args[0], name, got.status, got.stderr)
					}
				}
			}
		})
	}
}

func TestCheckWarnsOfADamagedAttributeAndFailsOnlyIfStrict(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`
f = create()
f["group/x"] = 1
for owner in "/", "/group", "/group/x":
    f[owner].attrs["note"] = f"text of {owner}."
    f[owner].attrs["sound"] = 1
`)
	s.run("check", "--strict", source)
	sound := readFile(t, source)
	for _, owner := range []string{"/", "/group", "/group/x"} {
		content := bytes.Clone(sound)
		content[bytes.Index(content, []byte("text of "+owner+"."))-15] ^= 0x40 // its index in the heap
		must(t, os.WriteFile(source, content, 0o644))
		lenient, strict := s.run("check", "--json", source), s.try("check", "--strict", "--json", source)
		wantPhrases(t, lenient, `"errors":[]`, `{"path":"`+owner+`","cause":"attribute note: `, "damaged")
		if strict.status != 1 || strict.stdout != lenient || strings.Contains(lenient, "attribute sound") {
			t.Errorf("%s: got %+v", owner, strict)
		}
	}
}

func TestTextKeepsANULThatIsNotPadding(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
for name, (padding, stored) in dict(
    nulls=(h5t.STR_NULLPAD, b"a\0b \0\0"), spaces=(h5t.STR_SPACEPAD, b"a\0b   "), terminated=(h5t.STR_NULLTERM, b"a\0junk"),
).items():
    text = h5t.C_S1.copy()
    text.set_size(6)
    text.set_strpad(padding)
    h5py.h5a.create(f.id, name.encode(), text, h5s.create(h5s.SCALAR)).write(np.array(stored, "S6"), mtype=text)
`))
	for name, want := range map[string]string{"nulls": "a\x00b ", "spaces": "a\x00b", "terminated": "a"} {
		sameBytes(t, name, m.xattr(".", "user."+name), []byte(want))
	}
}
