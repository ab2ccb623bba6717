package integration

import (
	byteorder "encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A delivery has files that are ready to be renamed into a source directory.
type delivery struct {
	*sandbox
	source, staging string
}

// newDelivery prepares a file for each text, whose dataset x is that text.
func (s *sandbox) newDelivery(texts ...string) delivery {
	s.t.Helper()
	d := delivery{sandbox: s, source: s.mkdir(), staging: s.mkdir()}
	s.python(`
for text in args[1:]:
    with h5py.File(f"{args[0]}/{text}", "w") as f:
        f["x"] = np.frombuffer(text.encode(), "u1")
`, append([]string{d.staging}, texts...)...)
	return d
}

// deliver moves the file with a text into place, and its directory too if that is new.
func (d delivery) deliver(text, name string) {
	d.t.Helper()
	staged, target := filepath.Join(d.staging, text), filepath.Join(d.source, name)
	if _, err := os.Stat(filepath.Dir(target)); err != nil {
		dir := d.mkdir()
		must(d.t, os.Rename(staged, filepath.Join(dir, filepath.Base(target))))
		staged, target = dir, filepath.Dir(target)
	}
	must(d.t, os.Rename(staged, target))
}

// awaitChange waits for a file to go from one text to another. Meanwhile it may fail, but never be absent.
func (m *mount) awaitChange(name, old, want string) {
	m.t.Helper()
	if !eventually(func() bool {
		got, err := os.ReadFile(m.path(name))
		if isFailure(err) {
			return false
		}
		must(m.t, err)
		if string(got) != old && string(got) != want {
			m.t.Fatalf("%s holds %q, which is neither %q nor %q", name, got, old, want)
		}
		return string(got) == want
	}) {
		m.t.Fatalf("%s never goes from %q to %q", name, old, want)
	}
}

// awaitReadError reads on from a descriptor, which must give no more bytes.
func awaitReadError(t *testing.T, file io.Reader) (err error) {
	t.Helper()
	eventually(func() bool {
		more := make([]byte, 100)
		var n int
		if n, err = file.Read(more); n > 0 {
			t.Fatalf("read %q, want an error", more[:n])
		}
		return !errors.Is(err, io.EOF)
	})
	return err
}

func withAndWithoutFollow(t *testing.T, test func(t *testing.T, flags ...string)) {
	for name, flags := range map[string][]string{"plain": nil, "followed": {"--follow"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, flags...)
		})
	}
}

func TestAJoinThatHoldsADatasetTwiceGivesTheRangeThatWasAskedFor(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	m := s.mount(s.fixture(`
f = create()
for link in "hard", "soft", "external":
    f[link + "_1"], f[link + "_2"] = np.frombuffer(b"abcd", "u1"), np.frombuffer(b"XY", "u1")
f["hard_3"], f["soft_3"] = f["hard_1"], h5py.SoftLink("/soft_1")
with h5py.File(source.replace("source.h5", "other.h5"), "w") as other:
    other["x"] = f["external_1"][()]
del f["external_1"]
f["external_1"] = f["external_3"] = h5py.ExternalLink("other.h5", "x")
`))
	for _, join := range []string{"hard_*", "soft_*", "external_*"} {
		for index, want := range map[string]string{"": "abcdXYabcd", "[3:]": "dXYabcd", "[1:8]": "bcdXYab", "[::-3]": "dada", "[::4]": "aXc", "[1:][::-2]": "dbYdb"} {
			if got := string(m.read(join + index)); got != want {
				t.Errorf("%s holds %q, want %q", join+index, got, want)
			}
		}
	}
}

func TestOpenPartsOfAFollowedJoinKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(`
for i, text in enumerate(["abcd", "efgh"]):
    append(growing(f, f"d_{i}"), text)
    f[f"record_{i}"] = np.frombuffer(text.encode(), [("first", "u1"), ("second", "u1")])
    f.create_dataset(f"packed_{i}", data=np.uint8([1, 2])).attrs["scale_factor"] = 100.0**i
last = f["d_1"]
f.swmr_mode = True`)
	m := s.mount(w.source, "--follow")
	physical, err := byteorder.Append(nil, byteorder.LittleEndian, []float64{1, 2, 100, 200})
	must(t, err)
	parts := map[string][]byte{
		"d_*[0]": []byte("abcd"), "d_*[-1]": []byte("efgh"), "d_*[:,0]": []byte("ae"), "d_*[::-1,3]": []byte("hd"),
		"record_*[first]": []byte("aceg"), "record_*[second]": []byte("bdfh"),
		"packed_*.cf": physical, "packed_*.cf[1:3]": physical[8:24],
		"d_*.npy": m.read("d_*.npy"), "d_*.txt": []byte("97\t98\t99\t100\n101\t102\t103\t104\n"),
	}
	files := map[string]*os.File{}
	for name, want := range parts {
		files[name] = m.open(name, os.O_RDONLY)
		sameRange(t, files[name], want, 0, 1000)
	}
	whole := m.open("d_*", os.O_RDONLY)
	awaitMore(t, whole, "abcdefgh")

	for _, row := range []string{"ijkl", "mnop"} {
		// The pause outlasts the time for which an open file stays with one version of its source.
		w.do(`append(last, "` + row + `"); time.sleep(0.6)`)
		awaitMore(t, whole, row)
		m.awaitText("d_*[-1]", row)
		for name, want := range parts {
			sameRange(t, files[name], want, 1, 1000)
			sameRange(t, files[name], want, 0, 1000)
		}
	}
}

func TestAJoinAcrossDirectoriesSeesChanges(t *testing.T) {
	t.Parallel()
	withAndWithoutFollow(t, func(t *testing.T, flags ...string) {
		s := newSandbox(t)
		d := s.newDelivery("a", "b", "c", "d", "A")
		d.deliver("a", "m1/1.h5")
		d.deliver("b", "m2/1.h5")
		m := s.mount(d.source, flags...)
		const join = "m*/*.h5/x"
		sameBytes(t, join, m.read(join), []byte("ab"))

		d.deliver("c", "m2/2.h5")
		m.awaitChange(join, "ab", "abc")
		d.deliver("A", "m1/1.h5")
		m.awaitChange(join, "abc", "Abc")
		d.deliver("d", "m10/1.h5")
		m.awaitChange(join, "Abc", "Abcd")
		must(t, os.Remove(filepath.Join(d.source, "m2/1.h5")))
		m.awaitChange(join, "Abcd", "Acd")
	})
}

func TestTailOfAJoinGetsEachFileThatArrives(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	d := s.newDelivery("one", "two", "three", "four")
	d.deliver("one", "m1/1.h5")
	m := s.mount(d.source, "--follow")
	ofFiles, ofDirectories := m.open("m1/*.h5/x", os.O_RDONLY), m.open("m*/*.h5/x", os.O_RDONLY)
	latest := m.open("m1/*.h5/x[-3:]", os.O_RDONLY)
	awaitMore(t, ofFiles, "one")
	awaitMore(t, ofDirectories, "one")

	for _, next := range []struct{ text, name string }{{"two", "m1/2.h5"}, {"three", "m1/10.h5"}} {
		d.deliver(next.text, next.name)
		awaitMore(t, ofFiles, next.text)
		awaitMore(t, ofDirectories, next.text)
	}
	d.deliver("four", "m2/1.h5")
	// tail -f reads on only once fstat gives a larger size.
	if !eventually(func() bool {
		info, err := ofDirectories.Stat()
		must(t, err)
		return info.Size() == int64(len("onetwothreefour"))
	}) {
		t.Error("the size of the open join misses the last file")
	}
	awaitMore(t, ofDirectories, "four")
	sameRange(t, latest, []byte("one"), 0, 100)
}

func TestTailOfAJoinIsToldWhenWhatItReadHasChanged(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	d := s.newDelivery("a1", "a2", "b1", "b2", "c1", "c2", "early", "other")
	dirs := []string{"a", "b", "c"}
	for _, dir := range dirs {
		d.deliver(dir+"1", dir+"/1.h5")
		d.deliver(dir+"2", dir+"/2.h5")
	}
	m := s.mount(d.source, "--follow")
	tails := map[string]*os.File{}
	for _, dir := range dirs {
		tails[dir] = m.open(dir+"/*.h5/x", os.O_RDONLY)
		awaitMore(t, tails[dir], dir+"1"+dir+"2")
	}
	d.deliver("early", "a/0.h5")
	d.deliver("other", "b/1.h5")
	must(t, os.Remove(filepath.Join(d.source, "c/1.h5")))
	wantErrno(t, "after an earlier file arrives", awaitReadError(t, tails["a"]), syscall.ESTALE)
	wantErrno(t, "after a member is replaced", awaitReadError(t, tails["b"]), syscall.ESTALE)
	wantErrno(t, "after a member is removed", awaitReadError(t, tails["c"]), syscall.ESTALE)
}

func TestCatFollowsAJoinInAGroupUntilTheWriterCloses(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(`
first, second, third = (growing(f, f"g/d_{i}") for i in (1, 2, 10))
f.swmr_mode = True
append(first, "abcd"); append(second, "efgh")`)
	out, _, wait := s.catFollowing(w.source, "g/d_*")
	awaitMore(t, out, "abcdefgh")
	w.do(`append(second, "ijkl")`)
	awaitMore(t, out, "ijkl")
	w.do(`append(third, "mnop"); f.close()`)
	awaitMore(t, out, "mnop")
	must(t, wait())
	wantOutput(t, s.run("cat", "--follow", w.source, "g/d_*"), "abcdefghijklmnop")
}

// detectorScan has a master file that links to four data files, of which only the first is there.
const detectorScan = `
def deliver(number, text):
    with begin("arriving") as data:
        append(growing(data, "x"), text)
    os.rename("arriving", f"data{number}.h5")
for number in range(1, 5):
    f[f"data_{number}"] = h5py.ExternalLink(f"data{number}.h5", "x")
f.close()
deliver(1, "aaaabbbb")
`

func TestCatFollowsADetectorUntilItsLastFileHasArrived(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(detectorScan)
	out, _, wait := s.catFollowing(w.source, "data_*")
	awaitMore(t, out, "aaaabbbb")
	w.do(`deliver(3, "dddd"); time.sleep(1.3); deliver(2, "cccc")`)
	awaitMore(t, out, "ccccdddd")
	w.do(`time.sleep(1.3); deliver(4, "eeee")`)
	awaitMore(t, out, "eeee")
	must(t, wait())
}

func TestAFollowedDetectorHasItsFramesBeforeItsLastFileArrives(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(detectorScan)
	w.do(`deliver(3, "dddd")`)
	_, err := os.ReadFile(s.mount(w.source).path("data_*"))
	wantErrno(t, "without --follow", err, syscall.EIO)

	m := s.mount(w.source, "--follow")
	sameBytes(t, "the frames before the gap", m.read("data_*"), []byte("aaaabbbb"))
	sameBytes(t, "the latest frame", m.read("data_*[-1]"), []byte("bbbb"))
	frames := m.open("data_*", os.O_RDONLY)
	awaitMore(t, frames, "aaaabbbb")
	w.do(`deliver(2, "cccc")`)
	awaitMore(t, frames, "ccccdddd")
	m.awaitChange("data_*[-1]", "bbbb", "dddd")
}

func TestCatFollowsAJoinOfFilesUntilASignal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	d := s.newDelivery("one", "two", "three")
	d.deliver("one", "1.h5")
	out, process, wait := s.catFollowing(d.source, "*.h5/x")
	awaitMore(t, out, "one")
	for _, next := range []struct{ text, name string }{{"two", "2.h5"}, {"three", "10.h5"}} {
		time.Sleep(1300 * time.Millisecond) // longer than cat waits for the next file of a virtual dataset
		d.deliver(next.text, next.name)
		awaitMore(t, out, next.text)
	}
	must(t, process.Signal(syscall.SIGTERM))
	if err := wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("after a signal: %v", err)
	}
}

func TestDamagedCoordinatesAreNotTakenForAMissingFile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.mkdir()
	s.python(`
for day in 1, 2:
    with h5py.File(f"{args[0]}/day{day}.h5", "w") as f:
        x = f.create_dataset("x", data=noise((100, 100)))
        for axis, name in enumerate(["lat", "lon"]):
            scale = f.create_dataset(name, data=np.arange(100.0), chunks=(100,), compression=1)
            scale.make_scale(name)
            x.dims[axis].attach_scale(scale)
            if day == 2:
                damage_chunk(scale, (0,))
`, dir)
	m := s.mount(dir)
	for _, name := range []string{"day2.h5/x[lat=5]", "day2.h5/x[lat=5..9].npy", "day2.h5/x.cf[lon=5].csv", "day2.h5/x.csv", "day*/x[lon=5]"} {
		_, err := os.ReadFile(m.path(name))
		wantErrno(t, name, err, syscall.EIO)
	}
	sameBytes(t, "sound coordinates", m.read("day1.h5/x[lat=5]"), m.read("day1.h5/x[5]"))
	m.wantHidden("day1.h5/x[lat=500]", "day1.h5/x[height=5]")
}

// misfitFiles are day1.h5 to day3.h5. Of their datasets only good and inner/good can be joined.
const misfitFiles = `
for day in 1, 2, 3:
    with h5py.File(f"{args[0]}/day{day}.h5", "w") as f:
        f["good"] = f["inner/good"] = [day]
        f["shape"], f["inner/shape"] = np.ones((1, day)), np.ones((day, day))
        f["type"] = np.ones(2, "S4" if day == 2 else "i4")
        f["dangling"] = h5py.SoftLink("/gone") if day == 3 else [day]
        if day != 2:
            f["missing"] = [day]
`

func TestAMemberThatDoesNotFitIsNotTakenForAMissingFile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.mkdir()
	s.python(misfitFiles+`
for name, content in ("empty2.h5", b""), ("damaged2.h5", b"\x89HDF\r\n\x1a\n" + bytes(2000)):
    open(f"{args[0]}/{name}", "wb").write(content)
    with h5py.File(f"{args[0]}/{name.replace('2', '1')}", "w") as f:
        f["good"] = [1]
with h5py.File(f"{args[0]}/packed.h5", "w") as f:
    for i in 1, 2:
        f.create_dataset(f"d_{i}", data=[1]).attrs["scale_factor"] = float(i)
`, dir)
	m := s.mount(dir)
	for _, join := range []string{"day*/shape", "day*/type", "day*/missing", "day*/dangling", "empty*/good", "damaged*/good"} {
		for _, name := range []string{join, join + "[0]", join + ".cf.npy"} {
			_, err := os.ReadFile(m.path(name))
			wantErrno(t, name, err, syscall.EIO)
		}
	}
	m.wantHidden("night*", "day*/nothing", "day*/nothing*", "day*/good[3]", "day*/good.png", "packed.h5/d_*")
}

func TestCheckReportsEveryJoinThatFails(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := s.mkdir()
	s.python(misfitFiles, dir)
	want := []string{"/day*/dangling", "/day*/inner/shape", "/day*/missing", "/day*/shape", "/day*/type"}

	got := s.try("check", dir, "day*")
	if got.status != 1 {
		t.Errorf("the exit status is %d, want 1", got.status)
	}
	wantPhrases(t, got.stdout, append(want, "errors: 5\n")...)

	var report struct{ Errors []struct{ Path string } }
	must(t, json.Unmarshal([]byte(s.try("check", "--json", dir, "day*").stdout), &report))
	var paths []string
	for _, found := range report.Errors {
		paths = append(paths, found.Path)
	}
	if !slices.Equal(paths, want) {
		t.Errorf("the errors are about %q, want %q", paths, want)
	}
}
