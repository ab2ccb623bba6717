package catalog

import (
	"fmt"
	"testing"

	"h5fuse/internal/array"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/mapper"
)

func openRoot(t *testing.T, file *hdf5test.File) *HDF5Group {
	t.Helper()
	files := file.Resolver()
	engine := mapper.NewEngine(files, mapper.Options{CacheBytes: 1 << 20, Workers: 2, MaxChunkBytes: 1 << 20})
	t.Cleanup(engine.Close)
	c := New(files, engine, array.NewEnv(engine, files.Budget), Options{Report: func(string, error) {}})
	t.Cleanup(c.Close)
	root, err := c.OpenFile(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func numbered(i int) string { return fmt.Sprintf("%06d", i) }

func entriesOf(t *testing.T, group Group) (entries []Entry) {
	t.Helper()
	err := EachEntry(t.Context(), group, func(entry Entry) error {
		entries = append(entries, entry)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries
}
