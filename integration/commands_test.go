package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const inspectedFile = `
f = create()
x = f.create_dataset("run/frames", data=noise((8, 512, 512), ">u2") % 7, chunks=(1, 512, 512), shuffle=True, compression="gzip")
x.attrs["units"] = "counts"
f["run/names"] = ["one", "\x1b[31mtwo"]
f["soft"] = h5py.SoftLink("/run/frames")
f["z\x1b\n"] = np.float32(1)
f["z\x1b\n"].attrs["\x1b"] = "\x9b"
`

// withoutFUSE returns a sandbox whose commands cannot find fusermount3, and a file to inspect.
func withoutFUSE(t *testing.T, script string) (*sandbox, string) {
	s := newSandbox(t)
	source := s.fixture(script)
	s.env = append(s.env, "PATH="+s.mkdir())
	return s, source
}

func wantOutput(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// onTerminal runs h5fuse with "stdout", "stderr" or "neither" on a pty, which passes bytes unchanged.
// Where stdout is a pipe, it is left full for a second to make the work long, and its content is dropped.
func (s *sandbox) onTerminal(stream string, args ...string) outcome {
	s.t.Helper()
	var got struct {
		Stdout, Stderr string
		Status         int
	}
	must(s.t, json.Unmarshal([]byte(s.python(`
import contextlib, os, subprocess, termios, time, tty, fcntl, struct
master, slave = os.openpty()
tty.setraw(slave)
fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
streams = {name: slave if name == args[0] else subprocess.PIPE for name in ("stdout", "stderr")}
child = subprocess.Popen(args[1:], **streams)
os.close(slave)
if child.stdout:
    child.stdout.read(1)
    time.sleep(1)
got, shown = dict(stdout=b"", stderr=child.communicate()[1]), b""
with contextlib.suppress(OSError):
    while more := os.read(master, 4096):
        shown += more
got[args[0]] = shown
print(json.dumps({name: got[name].decode() for name in streams} | dict(status=child.returncode)))
`, append([]string{stream, s.binary}, args...)...)), &got))
	return outcome{got.Stdout, got.Stderr, got.Status}
}

func TestLsDrawsATreeWithoutFUSE(t *testing.T) {
	t.Parallel()
	s, source := withoutFUSE(t, inspectedFile)
	ratio := s.python(`x = h5py.File(args[0])["run/frames"]; print(f"{x.nbytes / x.id.get_storage_size():.1f}", end="")`, source)
	wantOutput(t, s.run("ls", source), `/
├── run/
│   ├── frames  (8,512,512)  <u2     4.0 MiB  shuffle+deflate `+ratio+`×
│   └── names   (2,)         string  13 B     contiguous
├── soft -> run/frames
└── z\x1b\n     scalar       <f4     4 B      contiguous
`)
	wantPhrases(t, s.run("ls", filepath.Dir(source)), "/\n└── source.h5/\n    ├── run/\n")

	var items []struct {
		Path, Kind, Target, Dtype string
		Size                      int64
		Shape                     []int64
	}
	out := s.run("ls", "--json", source)
	must(t, json.Unmarshal([]byte(out), &items))
	wantOutput(t, fmt.Sprint(items), "[{/ group   0 []} {/run group   0 []} {/run/frames dataset  <u2 4194304 [8 512 512]} "+
		"{/run/names dataset  "+items[3].Dtype+" 13 [2]} {/soft link run/frames  0 []} {/z\x1b\n dataset  <f4 4 []}]")
	wantPhrases(t, out, `"dtype":"<u2"`, `"encoding":"lines"`)
	wantPhrases(t, s.run("ls", "--json", filepath.Dir(source), "source.h5/run"), `"path":"/source.h5/run/frames"`)
}

func TestInfoDescribesDatasetsAndGroupsWithoutFUSE(t *testing.T) {
	t.Parallel()
	s, source := withoutFUSE(t, inspectedFile+`f.create_dataset("scaled", data=noise(9), scaleoffset=0)`)
	words := func(args ...string) string { return strings.Join(strings.Fields(s.run(args...)), " ") }
	wantPhrases(t, words("info", source, "soft"), "shape (8,512,512) type <u2 size 4.0 MiB, stored in", "chunks (1,512,512)",
		"filter shuffle (id 2) [2] filter deflate (id 1) [4]", "decoded in parallel", "a sequential read wants", `@units "counts"`)
	wantPhrases(t, words("info", source, "soft[0]"), "shape (512,512) type <u2 size 512 KiB, of a dataset stored in")
	wantPhrases(t, words("info", source, "scaled"), "decoded by libhdf5")
	wantPhrases(t, words("info", source, "z\x1b\n"), `path /z\x1b\n`, `@\x1b "\u009b"`)
	wantPhrases(t, words("info", filepath.Dir(source), "source.h5/run"), "path /source.h5/run members 2 Paths to try")
	wantOutput(t, s.run("info", "--json", source, "run/frames"), s.run("cat", source, "run/frames.json"))
	wantError(t, s.try("info", filepath.Dir(source)), 1, "is a directory")
	wantError(t, s.try("info", source, "soft.npy"), 1, "is a view")
}

func TestCatGivesTheBytesOfTheMountWithoutFUSE(t *testing.T) {
	t.Parallel()
	s, source := withoutFUSE(t, inspectedFile)
	m := newSandbox(t).mount(source)
	for _, name := range []string{"soft", "run/frames[::3,5].npy", "run/frames[2].png", "run/frames.tif", "run/names", "run/names.offsets", "run.json"} {
		sameBytes(t, name, []byte(s.run("cat", source, name)), m.read(name))
	}
	sameBytes(t, "stored, in a directory", []byte(s.run("cat", filepath.Dir(source), "/source.h5/run/frames", "--types", "stored")),
		s.reference(source, "stored", "run/frames")["run/frames"])
}

func TestClosedPipeIsQuietButAFullDiskIsNot(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(inspectedFile)
	for _, command := range []string{"cat", "ls", "info", "check"} {
		wantOutput(t, s.python(`
import os, subprocess
reader, writer = os.pipe()
os.close(reader)
got = subprocess.run(args, stdout=writer, stderr=subprocess.PIPE)
print(got.returncode, got.stderr)
`, s.binary, command, source, "run/frames"), "0 b''\n")
		wantError(t, s.exec("sh", "-c", `"$@" >/dev/full`, "sh", s.binary, command, source, "run/frames"), 1, "no space")
	}
}

func TestTerminalGetsEscapedTextAndAProgressBarButNoBinary(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(inspectedFile)
	wantError(t, s.onTerminal("stdout", "cat", source, "run/frames"), 1, "binary", "redirect")
	wantOutput(t, s.onTerminal("stdout", "cat", source, "run/names").stdout, "one\n\\x1b[31mtwo\n")
	wantOutput(t, s.onTerminal("stdout", "cat", source, "soft.json").stdout, s.run("cat", source, "soft.json"))
	wantPhrases(t, s.onTerminal("stderr", "cat", source, "run/frames").stderr, "reading", "%")
	if got := s.onTerminal("neither", "cat", source, "run/frames"); got != (outcome{}) {
		t.Errorf("with no terminal: %+v", got)
	}
}

func TestJSONCannotControlATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`f = create(); f["é\x9b\x7f"] = 1; f.attrs["a"] = "é\x9b\x7f"`)
	for _, command := range [][]string{{"ls", "--json"}, {"info", "--json"}, {"map"}} {
		args := append(command, source)
		want := strings.ReplaceAll(s.run(args...), "é\u009b\x7f", `é\u009b\u007f`)
		wantPhrases(t, want, `é\u009b\u007f`)
		wantOutput(t, s.onTerminal("stdout", args...).stdout, want)
	}
}

func TestAWarningIsPrintedOnce(t *testing.T) {
	t.Parallel()
	s, source := withoutFUSE(t, `f = create(); f["lost"] = h5py.ExternalLink("absent.h5", "/x")`)
	if got := s.try("cat", source, "lost"); strings.Count(got.stderr, "warning: /lost: ") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestCheckListsEachBadChunkWithoutFUSE(t *testing.T) {
	t.Parallel()
	s, source := withoutFUSE(t, `
f = create()
for name, options in dict(bad=dict(compression="gzip"), good=dict(compression="gzip"), helped=dict(compression="szip", fletcher32=True)).items():
    f.create_dataset(name, data=noise((100, 95)), chunks=(10, 10), **options)
for name, origin in ("bad", (0, 0)), ("bad", (0, 10)), ("bad", (90, 90)), ("helped", (50, 20)):
    damage_chunk(f[name], origin)
f["twin"] = f["bad"]
f.create_dataset("sparse", (1 << 20,), "u1", chunks=(1000,), compression="gzip")[500000] = 1
f.create_dataset("outside", (4,), "u1", external=[("absent.raw", 0, 4)])
f["text"], f["null"] = ["a", "b"], h5py.Empty("f4")
`)
	got := s.try("check", source)
	wantPhrases(t, got.stdout, "/bad: chunk [0 0]", "/bad: chunk [0 10]", "/bad: chunk [90 90]", "/helped: chunk [50 20]", "absent.raw", "checked: 7 ", "errors: 5\n")
	asJSON := s.try("check", "--json", filepath.Dir(source))
	if got.status != 1 || asJSON.status != 1 || got.stderr+asJSON.stderr != "" {
		t.Errorf("got %+v and %+v", got, asJSON)
	}
	var result struct {
		Datasets, Bytes int
		Errors          []struct {
			Path  string
			Chunk []int
		}
	}
	must(t, json.Unmarshal([]byte(asJSON.stdout), &result))
	wantOutput(t, strings.ReplaceAll(fmt.Sprint(result), "/source.h5/", ""),
		fmt.Sprintf("{7 %d [{bad [0 0]} {bad [0 10]} {bad [90 90]} {helped [50 20]} {outside []}]}", 3*38000+1<<20+4+4))
	wantOutput(t, s.run("check", "--json", source, "good"), `{"datasets":1,"bytes":38000,"errors":[],"warnings":[],"skipped":0}`+"\n")
	wantError(t, s.try("check", source, "bad[50]"), 1, "is a view")
	if got := s.try("cat", source, "bad"); got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, "/bad: chunk [") {
		t.Errorf("cat: %+v", got)
	}
}

func TestCommandsExplainMistakes(t *testing.T) {
	t.Parallel()
	s, source := withoutFUSE(t, inspectedFile)
	for _, command := range []string{"ls", "info", "cat", "check"} {
		wantError(t, s.try(command, source, "run/farmes"), 1, "did you mean /run/frames?")
		wantError(t, s.try(command, "absent.h5", "x"), 1, "absent.h5")
		for _, misuse := range [][]string{{}, {source, "soft", "extra"}, {source, "soft", "--frobnicate"}, {source, "soft", "--cache=plenty"}} {
			if command != "cat" || !slices.Contains(misuse, "extra") { // it takes many paths
				wantError(t, s.try(slices.Insert(misuse, 0, command)...), 2, command+" --help")
			}
		}
	}
	wantError(t, s.try("cat", source, "run/frame[3].npy"), 1, "did you mean /run/frames[3].npy?")
	wantError(t, s.try("cat", source, "run/frames.xyz"), 1, "the views of /run/frames are .npy .json .nhdr .tif .txt .csv .parquet .cf .frames [0].png\n")
	wantError(t, s.try("cat", source, "run/names[:1].xyz"), 1, "the views of /run/names[:1] are .npy .json .offsets .txt .csv .parquet .frames\n")
	wantError(t, s.try("ls", filepath.Dir(source), "sorce.h5"), 1, "did you mean /source.h5?")
	wantOutput(t, s.try("cat", source, "unlike_anything").stderr, "h5fuse: /unlike_anything: no such group or dataset; h5fuse ls lists the paths\n")
	wantError(t, s.try("cat", source, "run"), 1, "is a group")
	wantError(t, s.try("cat", source), 2)
}

func TestCheckFindsDamageInTheStructuresThatHoldAttributes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, contents, signature, warning string }{
		{"a large attribute", `f["x"] = 1; f["x"].attrs["names"] = ["name"] * 5000`, "GCOL", "attribute names"},
		{"all of an object's", `f["group/x"] = 1; f["group"].attrs.update({f"a{i}": i for i in range(20)})`, "BTLF", "/group: attributes: "},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSandbox(t)
			source := s.fixture(`f = create(libver="v108"); ` + c.contents)
			damaged := bytes.ReplaceAll(readFile(t, source), []byte(c.signature), []byte("XXXX"))
			must(t, os.WriteFile(source, damaged, 0o644))
			got := s.try("check", "--strict", source)
			if got.status != 1 || !strings.Contains(got.stderr, c.warning) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
