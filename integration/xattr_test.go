package integration

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// xattrLimit is the kernel's bound on a value, and on a list of names.
const xattrLimit = 64 << 10

func (m *mount) xattr(name, attribute string) []byte {
	m.t.Helper()
	value := make([]byte, xattrLimit)
	n, err := syscall.Getxattr(m.path(name), attribute, value)
	if err != nil {
		m.t.Fatalf("%s of %s: %v", attribute, name, err)
	}
	return value[:n]
}

// xattrNames returns the sorted names of a file's extended attributes.
func (m *mount) xattrNames(name string) []string {
	m.t.Helper()
	names := make([]byte, xattrLimit)
	n, err := syscall.Listxattr(m.path(name), names)
	must(m.t, err)
	return slices.Sorted(strings.FieldsFuncSeq(string(names[:n]), func(r rune) bool { return r == 0 }))
}

func (m *mount) wantText(name, attribute, want string) {
	m.t.Helper()
	if got := string(m.xattr(name, attribute)); got != want {
		m.t.Errorf("%s of %s is %q, want %q", attribute, name, got, want)
	}
}

// wantJSON compares an attribute with compact JSON.
func (m *mount) wantJSON(name, attribute, want string) {
	m.t.Helper()
	var got bytes.Buffer
	value := m.xattr(name, attribute)
	if err := json.Compact(&got, value); err != nil || got.String() != want {
		m.t.Errorf("%s of %s is %s, want %s", attribute, name, value, want)
	}
}

func TestAttributesAreExtendedAttributes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
f.attrs["title"] = "on the root"
f.create_group("group").attrs["title"] = "on a group"
a = f.create_dataset("x", (3, 4), ">f4").attrs
a["variable"] = 'µm "quoted"\n'
a["fixed"] = np.array(b"kelvin", "S10")
a["blank"] = ""
a["largest"] = np.uint64(2**64 - 1)
a.create("swapped", -2.5, dtype=">f8")
a["matrix"] = [[1, 2], [3, 4]]
a["words"] = ["a", 'b"c']
a["nan"] = np.nan
`))
	m.wantText(".", "user.title", "on the root")
	m.wantText("group", "user.title", "on a group")
	for attribute, want := range map[string]string{
		"variable": "µm \"quoted\"\n", "fixed": "kelvin", "blank": "", "h5fuse.dtype": "<f4",
	} {
		m.wantText("x", "user."+attribute, want)
	}
	for attribute, want := range map[string]string{
		"largest": "18446744073709551615", "swapped": "-2.5", "matrix": "[[1,2],[3,4]]",
		"words": `["a","b\"c"]`, "nan": `"NaN"`, "h5fuse.shape": "[3,4]",
	} {
		m.wantJSON("x", "user."+attribute, want)
	}
	want := strings.Fields(`user.blank user.fixed user.h5fuse.dtype user.h5fuse.shape user.largest
		user.matrix user.nan user.swapped user.variable user.words`)
	if got := m.xattrNames("x"); !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}

	_, err := syscall.Getxattr(m.path("x"), "user.absent", nil)
	wantErrno(t, "absent attribute", err, syscall.ENODATA)
	_, err = syscall.Getxattr(m.path("x"), "user.fixed", make([]byte, 2))
	wantErrno(t, "short buffer", err, syscall.ERANGE)
	if size, err := syscall.Getxattr(m.path("x"), "user.fixed", nil); err != nil || size != len("kelvin") {
		t.Errorf("asking for the size gives %d, %v", size, err)
	}
}

func TestAnOversizedAttributeDoesNotHideTheOthers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create(libver="latest")
f.attrs["fits"] = "x" * 65536
f.attrs["oversized"] = "x" * 65537
`))
	if got := m.xattrNames("."); !slices.Equal(got, []string{"user.fits"}) {
		t.Errorf("listed %q, want user.fits alone", got)
	}
	sameBytes(t, "user.fits", m.xattr(".", "user.fits"), bytes.Repeat([]byte("x"), xattrLimit))
}
