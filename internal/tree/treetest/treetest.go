// Package treetest puts a whole namespace over a fake file, for unit tests.
package treetest

import (
	"context"
	"slices"
	"sync"
	"testing"

	"h5fuse/internal/array"
	"h5fuse/internal/builtin"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/keep"
	"h5fuse/internal/tree"
	"h5fuse/mapper"
)

// Roomy is a budget for metadata that holds any file of a test, and Tiny one that holds a few names.
const Roomy, Tiny = 64 << 20, 8 << 10

// Open returns a file's root group in a new namespace, which keeps metadata within a budget of so many bytes.
func Open(t *testing.T, file *hdf5test.File, budget int64, show ...string) tree.Dir {
	t.Helper()
	names, group := open(t, file, budget, builtin.Options{Show: show})
	return names.Tree.Root(group)
}

func open(t *testing.T, file *hdf5test.File, budget int64, options builtin.Options) (builtin.Namespace, catalog.Group) {
	t.Helper()
	files := file.Resolver()
	files.Budget = keep.NewBudget(budget)
	engine := mapper.NewEngine(files, mapper.Options{CacheBytes: 1 << 20, Workers: 2, MaxChunkBytes: 8 << 20})
	t.Cleanup(engine.Close)
	options.Report = func(string, error) {}
	options.Explain = error.Error
	names := builtin.NewNamespace(files, engine, options)
	t.Cleanup(names.Catalog.Close)
	group, err := names.Catalog.OpenFile(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	return names, group
}

// Directory stands for one of files that come and go. Each is a group at the root of a fake file.
type Directory struct {
	catalog.Group
	mu    sync.Mutex
	files map[string]string
}

// OpenDirectory returns an empty Directory, and the root of a namespace that shows it.
func OpenDirectory(t *testing.T, file *hdf5test.File) (*Directory, tree.Dir) {
	t.Helper()
	names, group := open(t, file, Roomy, builtin.Options{IsDirectory: true})
	d := &Directory{Group: group, files: map[string]string{}}
	return d, names.Tree.Root(d)
}

// Put shows one of the fake file's groups under a name.
func (d *Directory) Put(name, group string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files[name] = group
}

// Remove takes a name away.
func (d *Directory) Remove(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.files, name)
}

// Kind implements catalog.Group.
func (d *Directory) Kind() catalog.GroupKind { return catalog.Directory }

// Volatile implements catalog.Group.
func (d *Directory) Volatile() bool { return true }

// Child implements catalog.Group.
func (d *Directory) Child(ctx context.Context, name string) (catalog.Node, error) {
	d.mu.Lock()
	group, found := d.files[name]
	d.mu.Unlock()
	if !found {
		return nil, fault.ErrAbsent
	}
	return d.Group.Child(ctx, group)
}

// Names implements catalog.Group.
func (d *Directory) Names(context.Context, string) (names []string, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name := range d.files {
		names = append(names, name)
	}
	slices.Sort(names)
	return names, nil
}

// AddText adds a dataset of one axis, whose elements are the bytes of a text.
func AddText(file *hdf5test.File, group uint64, name, text string) uint64 {
	return file.AddContiguous(group, name, []int64{int64(len(text))}, []byte(text))
}

// Find fails the test unless there is a node at the path.
func Find(t *testing.T, root tree.Dir, path string) tree.Node {
	t.Helper()
	node, err := tree.Find(t.Context(), root, path)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return node
}

// Array fails the test unless the path leads to one.
func Array(t *testing.T, root tree.Dir, path string) *array.Array {
	t.Helper()
	a, ok := tree.Object(Find(t, root, path)).(*array.Array)
	if !ok {
		t.Fatalf("%s is no array", path)
	}
	return a
}

// Names lists a directory.
func Names(t *testing.T, root tree.Dir, path string) (names []string) {
	t.Helper()
	entries, err := tree.Entries(t.Context(), Find(t, root, path).(tree.Dir))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

// Read returns all of the file at a path.
func Read(ctx context.Context, root tree.Dir, path string) (string, error) {
	node, err := tree.Find(ctx, root, path)
	if err != nil {
		return "", err
	}
	return ReadNode(ctx, node)
}

// ReadNode returns all of a file.
func ReadNode(ctx context.Context, node tree.Node) (string, error) {
	opened, err := node.(tree.File).Open(ctx)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	data := make([]byte, opened.Size())
	if err := content.ReadFull(ctx, opened, data, 0); err != nil {
		return "", err
	}
	return string(data), nil
}

// Want fails the test unless the file at a path holds a text.
func Want(t *testing.T, root tree.Dir, path, want string) {
	t.Helper()
	if got, err := Read(t.Context(), root, path); got != want || err != nil {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}
