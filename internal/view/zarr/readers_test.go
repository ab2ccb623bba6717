package zarr_test

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
	"h5fuse/internal/tree/treetest"
)

const store = "*.nc.zarr"

// storeInUse is a join of the files 1.nc and 2.nc, whose x are "b" and "c", after its metadata has been read.
// The groups a and d are there to be put beside them, and so is "empty", which has no x.
func storeInUse(t *testing.T, metadata string) (*treetest.Directory, tree.Dir) {
	file := hdf5test.NewFile()
	for _, name := range []string{"a", "b", "c", "d"} {
		treetest.AddText(file, file.AddGroup(hdf5test.RootAddr, name), "x", name)
	}
	file.AddGroup(hdf5test.RootAddr, "empty")
	directory, root := treetest.OpenDirectory(t, file)
	directory.Put("1.nc", "b")
	directory.Put("2.nc", "c")
	if _, err := treetest.Read(t.Context(), root, store+"/"+metadata); err != nil {
		t.Fatal(err)
	}
	return directory, root
}

func wantChunk(t *testing.T, root tree.Dir, want string) {
	t.Helper()
	chunk, err := treetest.Read(t.Context(), root, store+"/x/0")
	if got := strings.TrimRight(chunk, "\x00"); got != want || err != nil {
		t.Errorf("the chunk holds %q (%v), want %q", got, err, want)
	}
}

func TestAStoreInUseKeepsItsValuesUntilItsMetadataIsReadAgain(t *testing.T) {
	for name, test := range map[string]struct {
		change        func(*treetest.Directory)
		before, after string
	}{
		"a later file":     {func(d *treetest.Directory) { d.Put("3.nc", "d") }, "bcd", "bcd"},
		"an earlier file":  {func(d *treetest.Directory) { d.Put("0.nc", "a") }, "bc", "abc"},
		"a replaced file":  {func(d *treetest.Directory) { d.Put("2.nc", "d") }, "bc", "bd"},
		"a file that goes": {func(d *treetest.Directory) { d.Remove("1.nc") }, "bc", "c"},
	} {
		for _, metadata := range []string{".zmetadata", "x/.zarray"} {
			t.Run(name+" and "+metadata, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					directory, root := storeInUse(t, metadata)
					test.change(directory)
					time.Sleep(catalog.RecheckAfter)
					if _, err := treetest.Find(t, root, store+"/"+metadata).Stat(t.Context()); err != nil {
						t.Fatal(err)
					}
					wantChunk(t, root, test.before)

					if _, err := treetest.Read(t.Context(), root, store+"/"+metadata); err != nil {
						t.Fatal(err)
					}
					wantChunk(t, root, test.after)
				})
			})
		}
	}
}

func TestAFileThatIsNotWholeYetFailsOnlyTheMetadata(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory, root := storeInUse(t, ".zmetadata")
		directory.Put("3.nc", "empty")
		time.Sleep(catalog.RecheckAfter)
		wantChunk(t, root, "bc")
		for _, name := range []string{".zmetadata", "x/.zarray", "x/1", "y"} {
			if _, err := treetest.Read(t.Context(), root, store+"/"+name); err == nil || fault.IsAbsent(err) {
				t.Errorf("%s gives %v", name, err)
			}
		}
	})
}

func TestTheChunksOfAStoreThatHasGoneAreNeverAbsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory, root := storeInUse(t, ".zmetadata")
		directory.Remove("1.nc")
		directory.Remove("2.nc")
		time.Sleep(catalog.RecheckAfter)
		if _, err := treetest.Read(t.Context(), root, store+"/x/0"); !errors.Is(err, source.ErrStale) {
			t.Errorf("got %v", err)
		}
		if _, err := tree.Find(t.Context(), root, "*.h5.zarr"); !fault.IsAbsent(err) {
			t.Errorf("a store that nobody has used gives %v", err)
		}
	})
}

func TestAChunkThatTheKernelHasKeptIsRefusedOnceTheMetadataIsNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory, root := storeInUse(t, ".zmetadata")
		directory.Put("0.nc", "a")
		time.Sleep(catalog.RecheckAfter)
		old := treetest.Find(t, root, store+"/x/0")
		if _, err := treetest.Read(t.Context(), root, store+"/.zmetadata"); err != nil {
			t.Fatal(err)
		}
		if _, err := treetest.ReadNode(t.Context(), old); !errors.Is(err, source.ErrStale) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAReaderNeverScalesValuesTwiceOnceAFileWithAnotherScaleArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := hdf5test.NewFile()
		for name, scale := range map[string]float64{"a": 2, "b": 3} {
			x := file.AddFloats(file.AddGroup(hdf5test.RootAddr, name), "x", 1)
			file.AddNumber(x, "scale_factor", scale)
		}
		directory, root := treetest.OpenDirectory(t, file)
		directory.Put("1.nc", "a")
		metadata, err := treetest.Read(t.Context(), root, store+"/.zmetadata")
		if err != nil || !strings.Contains(metadata, "scale_factor") {
			t.Fatalf("the metadata is %s (%v)", metadata, err)
		}

		directory.Put("2.nc", "b")
		time.Sleep(catalog.RecheckAfter)
		chunk, err := treetest.Read(t.Context(), root, store+"/x/0")
		if err != nil {
			t.Fatal(err)
		}
		if got := math.Float64frombits(binary.LittleEndian.Uint64([]byte(chunk))); got != 1 {
			t.Errorf("the chunk holds %v, and not the stored number 1", got)
		}
	})
}

// cp -r lists an array, and may open its chunks before its metadata.
func TestACopyOfAChangedStoreNeverPutsOldChunksBesideNewMetadata(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		directory, root := storeInUse(t, ".zmetadata")
		directory.Put("3.nc", "d")
		time.Sleep(catalog.RecheckAfter)
		treetest.Names(t, root, store+"/x")
		wantChunk(t, root, "bcd")

		directory.Put("0.nc", "a")
		time.Sleep(catalog.RecheckAfter)
		treetest.Names(t, root, store+"/x")
		if chunk, err := treetest.Read(t.Context(), root, store+"/x/0"); !errors.Is(err, source.ErrStale) {
			t.Errorf("the chunk holds %.4q (%v)", chunk, err)
		}

		if _, err := treetest.Read(t.Context(), root, store+"/x/.zarray"); err != nil {
			t.Fatal(err)
		}
		wantChunk(t, root, "abcd")
	})
}
