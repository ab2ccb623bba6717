package tree

import (
	"testing"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/keep"
	"h5fuse/mapper"
)

// A roomy budget holds any file here, and a tiny one a few names.
const roomy, tiny = 64 << 20, 8 << 10

// openRoot makes a new tree, which keeps metadata within a budget of so many bytes.
func openRoot(t *testing.T, file *hdf5test.File, budget int64) *Group {
	t.Helper()
	files := file.Resolver()
	files.Budget = keep.NewBudget(budget)
	engine := mapper.NewEngine(files, mapper.Options{CacheBytes: 1 << 20, Workers: 2, MaxChunkBytes: 1 << 20})
	t.Cleanup(engine.Close)
	tree := New(files, engine, Options{Report: func(string, error) {}, Explain: error.Error})
	t.Cleanup(tree.Close)
	root, err := tree.OpenFile(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func addText(file *hdf5test.File, group uint64, name, text string) uint64 {
	return file.AddContiguous(group, name, []int64{int64(len(text))}, []byte(text))
}

func softLink(name, path string) hdf5.Link {
	return hdf5.Link{Name: name, Kind: hdf5.SoftLink, Path: path}
}

func find(t *testing.T, root Dir, path string) Node {
	t.Helper()
	node, err := Find(t.Context(), root, path)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return node
}

func entries(t *testing.T, dir Node) []Entry {
	t.Helper()
	all, err := Entries(t.Context(), dir.(Dir))
	if err != nil {
		t.Fatalf("%s: %v", dir.Path(), err)
	}
	return all
}

func read(t *testing.T, node Node) (string, error) {
	content, err := node.(File).Open(t.Context())
	if err != nil {
		return "", err
	}
	defer content.Close()
	data := make([]byte, content.Size())
	if n, err := content.ReadAt(t.Context(), data, 0); n < len(data) {
		return "", err
	}
	return string(data), nil
}

func wantText(t *testing.T, node Node, want string) {
	t.Helper()
	if got, err := read(t, node); got != want || err != nil {
		t.Fatalf("%s holds %q (%v), want %q", node.Path(), got, err, want)
	}
}
