package live

import (
	"context"
	"io/fs"
	"runtime"
	"testing"
	"time"
	"weak"

	"h5fuse/internal/key"
	"h5fuse/internal/tree"
)

// changingDir has another version of its child at each lookup.
type changingDir struct {
	tree.Dir
	version uint64
}

func (d *changingDir) ID() key.Key       { return key.Key{d.version} }
func (d *changingDir) Type() fs.FileMode { return fs.ModeDir }

func (d *changingDir) Lookup(context.Context, string) (tree.Node, error) {
	d.version++
	return &changingDir{version: d.version}, nil
}

func TestAPathDoesNotKeepItsFirstVersionAlive(t *testing.T) {
	top := &changingDir{}
	root := &path{node: top, evaluate: func(context.Context, time.Duration) (tree.Node, error) { return top, nil }}
	first := &changingDir{}
	child := root.child("name", first)
	reference := weak.Make(first)

	if _, err := child.current(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if reference.Value() != nil {
		t.Error("the first version is still in memory")
	}
	runtime.KeepAlive(child)
}
