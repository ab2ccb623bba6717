package h5fuse_test

import (
	"testing"

	"h5fuse"
)

func TestAnArchiveOfASourceUnpacksToFilesThatCanBeReplaced(t *testing.T) {
	overEachKind(t, writeFile(t, "scan.h5", readFile(t, scan)), func(t *testing.T, source, prefix string) {
		fsys := open(t, source, h5fuse.Options{})
		for _, name := range []string{".", prefix + "entry", prefix + "entry/frames", prefix + "entry/frames.npy"} {
			info, err := fsys.Stat(name)
			must(t, err)
			if info.Mode()&0o222 != 0o200 {
				t.Errorf("%s has the mode %v", name, info.Mode())
			}
		}
	})
}
