package tree_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/tree"
	"h5fuse/internal/tree/treetest"
)

// addDay adds a group with v(time, cell), in which cell is 10 and 20. It returns the addresses of time and v.
func addDay(file *hdf5test.File, name, times, values string) (time, v uint64) {
	group := file.AddGroup(hdf5test.RootAddr, name)
	rows := int64(len(times))
	time = file.AddChunked(group, "time", []int64{rows}, []int64{4})
	file.WriteAll(time, []byte(times))
	file.MakeScale(time)
	file.MakeUnlimited(time)
	file.MakeScale(treetest.AddText(file, group, "cell", "\x0a\x14"))
	v = file.AddChunked(group, "v", []int64{rows, 2}, []int64{1, 2})
	file.WriteAll(v, []byte(values))
	file.MakeUnlimited(v)
	file.AttachScales(v, "/"+name+"/time", "/"+name+"/cell")
	return time, v
}

func wantAbsent(t *testing.T, root tree.Dir, path, reason string) {
	t.Helper()
	_, err := tree.Find(t.Context(), root, path)
	if !fault.IsAbsent(err) || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s gives %v, want an absence that says %q", path, err, reason)
	}
}

func wantFailure(t *testing.T, root tree.Dir, path, reason string) {
	t.Helper()
	_, err := treetest.Read(t.Context(), root, path)
	if err == nil || fault.IsAbsent(err) || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s gives %v, want a failure that says %q", path, err, reason)
	}
}

func TestARealNameWinsOverAPatternASliceAndAView(t *testing.T) {
	file := hdf5test.NewFile()
	for name, text := range map[string]string{"x": "abc", "x[0]": "real slice", "x.txt": "real view", "x*": "real pattern", "y1": "12", "y2": "3"} {
		treetest.AddText(file, hdf5test.RootAddr, name, text)
	}
	root := treetest.Open(t, file, treetest.Roomy)
	for path, want := range map[string]string{
		"x[0]": "real slice", "x[1]": "b", "x[0][:4]": "real", "x.txt": "real view", "x.txt[5:]": "view",
		"x*": "real pattern", "y*": "123", "y*[::-1]": "321", "y*[1:].txt": "50\n51\n",
	} {
		treetest.Want(t, root, path, want)
	}
}

func TestOnlyAPathThatMakesNoSenseIsAbsent(t *testing.T) {
	file := hdf5test.NewFile()
	addDay(file, "day1", "\x01", "ab")
	root := treetest.Open(t, file, treetest.Roomy)
	for path, reason := range map[string]string{
		"nothing":          "no such group or dataset",
		"z*":               "no such group or dataset",
		"day1/v[1]":        "out of range",
		"day1/v[0,0,0]":    "too many",
		"day1/v['a']":      "only a compound has members",
		"day1/v[level=1]":  `no axis "level"`,
		"day1/v[cell=99]":  "beyond the axis",
		"day1/v.npy.npy":   "no slices or views of its own",
		"day1/v.zarr":      "only a group",
		"day1.npy":         "only a dataset",
		"day1[0]":          "add .csv or .parquet",
		"day1[0][0].csv":   "only once",
		"day1.csv":         "differ in length",
		"day1/v/below":     "below a dataset",
		"day1.zarr/v/1.0":  "no such group or dataset",
		"day1.zarr/v/00.0": "no such group or dataset",
	} {
		wantAbsent(t, root, path, reason)
	}
}

func TestAMemberThatDoesNotFitFailsTheJoinByName(t *testing.T) {
	file := hdf5test.NewFile()
	treetest.AddText(file, hdf5test.RootAddr, "shape1", "ab")
	file.AddContiguous(hdf5test.RootAddr, "shape2", []int64{1, 2}, []byte("cd"))
	treetest.AddText(file, hdf5test.RootAddr, "kind1", "ab")
	file.AddGroup(hdf5test.RootAddr, "kind2")
	treetest.AddText(file, hdf5test.RootAddr, "link1", "ab")
	file.AddLink(hdf5test.RootAddr, softLink("link2", "nowhere"))
	file.AddAttribute(treetest.AddText(file, hdf5test.RootAddr, "units1", "ab"), "units", "m")
	file.AddAttribute(treetest.AddText(file, hdf5test.RootAddr, "units2", "cd"), "units", "ft")
	for _, name := range []string{"g1", "g2", "g3"} {
		group := file.AddGroup(hdf5test.RootAddr, name)
		if name != "g2" {
			treetest.AddText(file, group, "x", name)
		}
	}
	root := treetest.Open(t, file, treetest.Roomy)
	for path, member := range map[string]string{
		"shape*": "shape2", "shape*[0].npy": "shape2", "kind*": "kind2", "link*": "link2", "units*.cf": "units2",
		"g*/x": "g2/x", "g*/x*": "g2/x*", "g*.zarr/x/0": "g2/x", "g*.csv": "g2/x",
	} {
		wantFailure(t, root, path, member)
	}
}

func TestEachMemberIsUnpackedByItsOwnScale(t *testing.T) {
	file := hdf5test.NewFile()
	_, first := addDay(file, "day1", "\x01", "\x01\x02")
	_, second := addDay(file, "day2", "\x02", "\x01\x02")
	file.AddNumber(first, "scale_factor", 1)
	file.AddNumber(second, "scale_factor", 100)
	root := treetest.Open(t, file, treetest.Roomy)
	treetest.Want(t, root, "day*/v.cf[:,1].txt", "2.0\n200.0\n")
	treetest.Want(t, root, "day*/v[::-1,0].cf.txt", "100.0\n1.0\n")
	treetest.Want(t, root, "day*/v[cell=20].cf.csv", "time,v,cell\n1,2.0,20\n2,200.0,20\n")
	wantAbsent(t, root, "day*/v", "add .cf")
	wantAbsent(t, root, "day*/v[0].npy", "add .cf")
	if names := treetest.Names(t, root, "day*"); !slices.Equal(names, []string{"cell", "time", "v.cf"}) {
		t.Errorf("the join lists %q", names)
	}
}

func TestRowsThatAreHeldBackNeverPassForFillOrForTheNextMember(t *testing.T) {
	file := hdf5test.NewFile()
	_, v := addDay(file, "day1", "\x01", "ab")
	file.HoldBack(v)
	addDay(file, "day2", "\x02", "cd")
	table := file.AddGroup(hdf5test.RootAddr, "table")
	treetest.AddText(file, table, "a", "\x01\x02\x03")
	file.HoldBack(treetest.AddText(file, table, "b", "\x04\x05"))
	root := treetest.Open(t, file, treetest.Roomy)

	treetest.Want(t, root, "day*/v", "ab")
	treetest.Want(t, root, "table.csv", "a,b\n1,4\n2,5\n")
	metadata, err := treetest.Read(t.Context(), root, "day*.zarr/time/.zarray")
	if err != nil || !strings.Contains(metadata, `"shape":[1]`) {
		t.Errorf("time goes on past the end of v: %s (%v)", metadata, err)
	}
}

func TestAJoinSeesFilesComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := hdf5test.NewFile()
		addDay(file, "one", "\x01", "ab")
		addDay(file, "two", "\x02", "cd")
		directory, root := treetest.OpenDirectory(t, file)
		directory.Put("2.nc", "two")
		treetest.Want(t, root, "*.nc/v", "cd")
		before := treetest.Find(t, root, "*.nc/v").ID()

		time.Sleep(catalog.RecheckAfter)
		if treetest.Find(t, root, "*.nc/v").ID() != before {
			t.Error("the join has another ID, though nothing has changed")
		}
		directory.Put("1.nc", "one")
		time.Sleep(catalog.RecheckAfter)
		treetest.Want(t, root, "*.nc/v", "abcd")

		directory.Remove("2.nc")
		time.Sleep(catalog.RecheckAfter)
		treetest.Want(t, root, "*.nc/v", "ab")
	})
}

func TestAJoinOfGroupsThatHoldThemselvesEnds(t *testing.T) {
	file := hdf5test.NewFile()
	for _, name := range []string{"g1", "g2"} {
		group := file.AddGroup(hdf5test.RootAddr, name)
		treetest.AddText(file, group, "x", name)
		file.AddLink(group, softLink("self", "/"+name))
	}
	root := treetest.Open(t, file, treetest.Roomy)
	treetest.Want(t, root, "g*/self/self/x", "g1g2")
	if metadata, err := treetest.Read(t.Context(), root, "g*.zarr/.zmetadata"); err != nil || strings.Contains(metadata, "self") {
		t.Errorf("the store has %s (%v)", metadata, err)
	}
}

func TestListingsAddOnlyViewsThatMakeSenseUnderFreeNames(t *testing.T) {
	file := hdf5test.NewFile()
	treetest.AddText(file, hdf5test.RootAddr, "x", "abc")
	file.AddGroup(hdf5test.RootAddr, "x.json")
	file.AddLink(hdf5test.RootAddr, softLink("link", "x"))
	root := treetest.Open(t, file, treetest.Roomy, "npy", "json", "png")
	want := []string{".json", "link", "x", "x.json", "x.json.json", "x.npy"}
	if names := treetest.Names(t, root, "/"); !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
	treetest.Want(t, root, "link[1:]", "bc")
}
