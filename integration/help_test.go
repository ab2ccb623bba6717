package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheHelpOnPathsHasEveryViewAndIsInTheManPage(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	help := s.run("help", "paths")
	suffixes := regexp.MustCompile(`any of (\S+), or all`).FindStringSubmatch(s.try("mount", "--show", "nothing").stderr)
	for suffix := range strings.SplitSeq(suffixes[1], ",") {
		wantPhrases(t, help, "."+suffix)
	}
	for _, command := range []string{"mount", "cat", "serve"} {
		wantPhrases(t, s.run(command, "--help"), "h5fuse help paths")
	}
	page, err := filepath.Abs("../packaging/h5fuse.1")
	must(t, err)
	wantPhrases(t, s.output("env", "LC_ALL=C", "MANWIDTH=100", "man", "-l", page), strings.Split(help, "\n")...)
}

func TestEveryPathThatInfoSuggestsExists(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(servedFile)
	m := s.mount(source)
	for name, first := range map[string]string{"entry/data": "entry/data[0].png", "entry/events": "entry/events.csv", "entry/alias": "entry/alias.csv", "/": ".zarr"} {
		_, suggested, _ := strings.Cut(s.run("info", source, name), "Paths to try")
		paths := regexp.MustCompile(`(?m)^  '?([^' ]+)`).FindAllStringSubmatch(suggested, -1)
		if len(paths) == 0 || paths[0][1] != first {
			t.Errorf("%s: want %s first, in %s", name, first, suggested)
		}
		for _, path := range paths {
			stat(t, m.path(path[1]))
		}
	}
}

func TestSuffixesAreTakenAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(`f = create(); f["x"], f["x.NPY"] = np.ones((2, 3)), np.bytes_("real")`)
	for typed, plain := range map[string]string{"x.PNG": "x.png", "x.tiff": "x.tif", "x.CF.Tiff": "x.cf.tif", "*.Stack.JSON": "*.stack.json"} {
		wantOutput(t, s.try("cat", source, typed).stdout, s.try("cat", source, plain).stdout)
	}
	wantOutput(t, s.run("cat", source, "x.NPY", "x[0].TXT"), "real1.0\n1.0\n1.0\n")
	wantPhrases(t, strings.Join(list(t, s.mount(source, "--show", "all").root), " "), "x.png", "x.frames", "x.parquet")
	wantPhrases(t, strings.Join(list(t, s.mount(source, "--show", ".TIFF").root), " "), "x.tif")
}

func TestStatusOfAnyPathInAMountTellsWhyAViewWasRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := filepath.Dir(s.fixture(servedFile))
	must(t, os.Mkdir(dir+"/folder", 0o755))
	m := s.mount(dir)
	for name, reason := range map[string]string{
		"source.h5/entry/data.png":           "[0].png",
		"source.h5/entry/names.frames/tif":   "no type for elements",
		"source.h5/entry/data.zarr":          "only a group",
		"source.h5/entry/data.npy.json":      "no slices or views of its own",
		"source.h5/entry/data[0].jpg":        "no .jpg view",
		"source.h5.npy":                      "only a dataset",
		"folder.json":                        "a folder has no slices or views",
		"source.h5/entry/events[energy].mtx": "sparse matrix",
	} {
		_, err := os.Stat(m.path(name))
		wantErrno(t, name, err, unix.ENOENT)
		wantPhrases(t, s.run("status", m.path(name)), name, reason)
	}
	wantPhrases(t, s.output("sh", "-c", `cd "$1" && "$0" status nothing.png`, s.binary, m.path("source.h5")), "latest errors")
}

func TestAMisunderstoodSourceIsAnsweredWithTheRightCommand(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	source := s.fixture(servedFile)
	dir, m := filepath.Dir(source), s.mount(source)
	must(t, os.Link(source, dir+"/second.h5"))
	wantError(t, s.try("ls", m.root), 1, "h5fuse ls "+source)
	wantError(t, s.try("info", m.path("entry/data")), 1, "h5fuse info "+source+" entry/data")
	wantError(t, s.try("cat", source+"/entry/names"), 2, "h5fuse cat "+source+" entry/names")
	wantError(t, s.try("cat", dir+"/s*.h5", "entry/names"), 1, "h5fuse cat "+dir+"/ 's*.h5/entry/names'")
	wantError(t, s.try("cat", source, dir+"/second.h5", "entry/names"), 1, "h5fuse cat "+dir+" 's*.h5/entry/names'")
	wantError(t, s.try("mount", source, dir+"/second.h5", "mnt"), 2, "h5fuse mount "+dir+" mnt, and then open 'mnt/s*.h5'")
	wantError(t, s.try("cat", source, "entry/data.jpg"), 1, ".tif", "[0].png")
}
