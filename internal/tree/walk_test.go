package tree_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/tree"
	"h5fuse/internal/tree/treetest"
)

func softLink(name, path string) hdf5.Link {
	return hdf5.Link{Name: name, Kind: hdf5.SoftLink, Path: path}
}

func entries(t *testing.T, dir tree.Node) []tree.Entry {
	t.Helper()
	all, err := tree.Entries(t.Context(), dir.(tree.Dir))
	if err != nil {
		t.Fatalf("%s: %v", dir.Path(), err)
	}
	return all
}

// modelNode is what a path should be.
type modelNode struct {
	kind fs.FileMode
	addr uint64
	text string // of a dataset
	to   string // the path at which a symlink ends, or none if it dangles
}

// randomFile also returns what should be at each path below the root. Its root fills several pages.
func randomFile(seed uint64) (*hdf5test.File, map[string]modelNode) {
	random, file := rand.New(rand.NewPCG(seed, 0)), hdf5test.NewFile()
	model := map[string]modelNode{"/": {kind: fs.ModeDir, addr: hdf5test.RootAddr}}
	groups, datasets := []string{"/"}, []string(nil)
	pick := func(paths ...string) string { return paths[random.IntN(len(paths))] }
	for _, i := range random.Perm(3 * catalog.PageNames) {
		// Some real names look like slices and views of their neighbours.
		parent, name := pick("/", pick(groups...)), fmt.Sprint(i/4, []string{"", "[0]", ".npy", " é"}[i%4])
		path, group, link := pathexpr.Join(parent, name), model[parent].addr, modelNode{kind: fs.ModeSymlink}
		switch choice := random.IntN(10); {
		case choice < 4 || datasets == nil:
			model[path], datasets = modelNode{addr: treetest.AddText(file, group, name, path), text: path}, append(datasets, path)
		case choice < 6:
			model[path], groups = modelNode{kind: fs.ModeDir, addr: file.AddGroup(group, name)}, append(groups, path)
		case choice == 6:
			model[path] = model[pick(datasets...)]
			file.AddHardLink(group, name, model[path].addr)
		case choice == 7: // a cycle
			link.to = pick("/", parent)
			file.AddHardLink(group, name, model[link.to].addr)
			model[path] = link
		case choice == 8:
			link.to = pick(pick(groups...), pick(datasets...))
			file.AddLink(group, softLink(name, link.to))
			model[path] = link
		default:
			file.AddLink(group, softLink(name, pick("nowhere", "/nowhere")))
			model[path] = link
		}
	}
	return file, model
}

func checkNode(t *testing.T, root tree.Dir, path string, node tree.Node, want modelNode) {
	t.Helper()
	switch {
	case node.Type() != want.kind || node.Path() != path:
		t.Fatalf("%s is a %v at %s, want a %v", path, node.Type(), node.Path(), want.kind)
	case want.kind.IsRegular():
		if got, err := treetest.ReadNode(t.Context(), node); got != want.text || err != nil {
			t.Fatalf("%s holds %q (%v), want %q", path, got, err, want.text)
		}
		if stat, err := node.Stat(t.Context()); err != nil || stat.Size != int64(len(want.text)) {
			t.Fatalf("%s: %+v, %v", path, stat, err)
		}
	case want.to != "":
		if got := treetest.Find(t, root, path).Path(); got != want.to {
			t.Fatalf("%s leads to %s, want %s", path, got, want.to)
		}
	case want.kind == fs.ModeSymlink:
		if _, err := tree.Find(t.Context(), root, path); !fault.IsAbsent(err) {
			t.Fatalf("%s should dangle: %v", path, err)
		}
	}
}

func TestWalksAndLookupsShowTheFileUnderIDsThatOutlastWhatIsKept(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			file, model := randomFile(seed)
			walked := treetest.Open(t, file, treetest.Roomy)
			ids := map[string]key.Key{}
			var visit func(path string, node tree.Node)
			visit = func(path string, node tree.Node) {
				if _, twice := ids[path]; twice {
					t.Fatalf("%s is listed twice", path)
				}
				ids[path] = node.ID()
				if checkNode(t, walked, path, node, model[path]); node.Type().IsDir() {
					for _, entry := range entries(t, node) {
						visit(pathexpr.Join(path, entry.Name), entry.Node)
					}
				}
			}
			visit("/", walked)
			paths := slices.Sorted(maps.Keys(model))
			if got := slices.Sorted(maps.Keys(ids)); !slices.Equal(got, paths) {
				t.Fatalf("the walk met %q, want %q", got, paths)
			}

			owners, objects := map[key.Key]string{}, map[uint64]key.Key{}
			for path, id := range ids {
				addr := model[path].addr
				if other, taken := owners[id]; taken && (addr == 0 || model[other].addr != addr) {
					t.Fatalf("%s has the ID of %s", path, other)
				} else if first, met := objects[addr]; met && addr != 0 && first != id {
					t.Fatalf("%s has not the ID of its other hard links", path)
				}
				owners[id], objects[addr] = path, id
			}

			for _, budget := range []int64{treetest.Roomy, treetest.Tiny} {
				root := treetest.Open(t, file, budget)
				for _, path := range paths[1:] {
					parent, name := filepath.Split(path)
					dir := treetest.Find(t, root, parent).(tree.Dir)
					node, err := dir.Lookup(t.Context(), name)
					if err != nil || node.ID() != ids[path] {
						t.Fatalf("%s is not what the walk met: %v", path, err)
					}
					checkNode(t, root, path, node, model[path])
					if _, err := dir.Lookup(t.Context(), name+"!"); !fault.IsAbsent(err) {
						t.Fatalf("%s! should be missing: %v", path, err)
					}
				}
			}
		})
	}
}

func TestASliceOrAViewKeepsItsOwnIDAndAnotherFileGetsOthers(t *testing.T) {
	seen := map[key.Key]string{}
	for range 2 {
		file := hdf5test.NewFile()
		treetest.AddText(file, hdf5test.RootAddr, "x", "abc")
		root, again := treetest.Open(t, file, treetest.Roomy), treetest.Open(t, file, treetest.Tiny)
		for _, path := range []string{"/", "x", "x[0]", "x[1]", "x.npy", "x[0].npy", "x.json"} {
			id := treetest.Find(t, root, path).ID()
			if other, taken := seen[id]; taken || treetest.Find(t, again, path).ID() != id {
				t.Errorf("the ID of %s changes, or is that of %q", path, other)
			}
			seen[id] = path
		}
	}
}
