package hdf5_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/source"
)

// besideData returns the metadata of a file that lies beside data.raw, and a way to find its raw storage.
func besideData(t *testing.T) (metadata *hdf5test.File, find func(name string) error) {
	dir := t.TempDir()
	for _, name := range []string{"holder.h5", "data.raw"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	scope, _ := source.NewScope(nil)
	t.Cleanup(scope.Close)
	holder, err := scope.Pin(filepath.Join(dir, "holder.h5"))
	if err != nil {
		t.Fatal(err)
	}
	finder, _ := source.NewFinder(scope, nil, nil, nil, func(string) string { return "" })
	metadata = hdf5test.NewFile()
	resolver := hdf5.NewResolver(metadata, finder)
	return metadata, func(name string) error {
		_, err := resolver.RawFile(t.Context(), hdf5.Ref{File: holder}, hdf5.Segment{File: name})
		return err
	}
}

func TestAFileIsWalkedOnceAndOnlyForAMovedFile(t *testing.T) {
	metadata, find := besideData(t)
	metadata.AddLink(metadata.AddGroup(hdf5test.RootAddr, "g"), hdf5.Link{Name: "cycle", Addr: hdf5test.RootAddr})
	if err := find("data.raw"); err != nil || metadata.Calls("Links") != 0 {
		t.Errorf("a name that is found gives %v after %d listings", err, metadata.Calls("Links"))
	}
	for range 3 {
		if err := find("/lost/data.raw"); err != nil || metadata.Calls("Links") != 2 {
			t.Errorf("a moved file gives %v after %d listings", err, metadata.Calls("Links"))
		}
	}
}

func TestAWalkThatFailsIsNeitherAMatchNorAnAbsence(t *testing.T) {
	metadata, find := besideData(t)
	failure := fault.New(fault.Transient, "outage")
	metadata.Before = func(context.Context, string) error { return failure }
	if err := find("/lost/data.raw"); !fault.IsTransient(err) {
		t.Errorf("an outage gives %v", err)
	}
	failure = fs.ErrNotExist
	if err := find("/lost/data.raw"); err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "other names") {
		t.Errorf("damage gives %v", err)
	}
}
