package tree_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
	"h5fuse/internal/tree/treetest"
)

func TestAPassingFailureIsNeitherAMissingNameNorRemembered(t *testing.T) {
	long, loop := strings.Repeat("n", catalog.MaxName+1), strings.Repeat("o", catalog.MaxName)
	build := func() *hdf5test.File {
		file := hdf5test.NewFile()
		group := file.AddGroup(hdf5test.RootAddr, "g")
		x := file.AddChunked(group, "x", []int64{3}, []int64{3})
		file.WriteAll(x, []byte("abc"))
		file.AddAttribute(x, "unit", "m")
		treetest.AddText(file, group, long, "long")
		file.AddLink(group, softLink("soft", "/g/x"))
		file.AddLink(group, softLink("rewritten", long))
		file.AddLink(group, softLink("far", strings.Repeat(loop+"/", 4095/catalog.MaxName+1))) // too long for a symlink
		file.AddHardLink(group, loop, group)
		addDay(file, "day1", "\x01", "ab")
		addDay(file, "day2", "\x02", "cd")
		return file
	}
	// show is all that a user can learn of a path.
	show := func(t *testing.T, root tree.Dir, path string) (string, error) {
		node, err := tree.Find(t.Context(), root, path)
		if err != nil {
			return "", err
		}
		xattrs, err := node.Xattrs(t.Context(), attribute.Small)
		if err != nil {
			return "", err
		} else if dir, ok := node.(tree.Dir); ok {
			all, err := tree.Entries(t.Context(), dir)
			return fmt.Sprint(node.Path(), xattrs, len(all)), err
		}
		text, err := treetest.ReadNode(t.Context(), node)
		return fmt.Sprint(node.Path(), xattrs, text), err
	}
	for _, path := range []string{"g", "g/x", "g/x[1:]", "g/x.npy", "g/x.json", "g/soft[0]", "g/rewritten", "g/far/x", "day*/v", "day*/v.cf[time=2,cell=20].csv", "day*.zarr/v/0.0"} {
		for failing, reached := int32(1), true; reached && !t.Failed(); failing++ { // each call in turn
			synctest.Test(t, func(t *testing.T) {
				want, err := show(t, treetest.Open(t, build(), treetest.Roomy), path)
				if err != nil {
					t.Fatal(path, err)
				}
				file := build()
				root := treetest.Open(t, file, treetest.Roomy)
				var calls atomic.Int32
				file.Before = func(context.Context, string) error {
					if calls.Add(1) == failing {
						return source.ErrUnavailable
					}
					return nil
				}
				if got, err := show(t, root, path); fault.IsAbsent(err) || !fault.IsTransient(err) && got != want {
					t.Errorf("%s, when call %d fails: %q, %v", path, failing, got, err)
				}
				synctest.Wait()
				reached = calls.Swap(failing) >= failing
				if got, err := show(t, root, path); got != want || err != nil {
					t.Errorf("%s, after call %d failed: %q, %v", path, failing, got, err)
				}
			})
		}
	}
}
