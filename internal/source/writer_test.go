package source

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"h5fuse/internal/hdf5/format"
)

func superblockWith(version, flags byte, size int) []byte {
	content := make([]byte, size)
	copy(content, format.Signature)
	if content[8] = version; version < 2 {
		content[20] = flags
	} else {
		content[11] = flags
	}
	return content
}

func TestTheMarkOfAWriterIsFoundInEverySuperblock(t *testing.T) {
	for _, c := range []struct {
		version, flags byte
		want           Mark
	}{{0, 0, Closed}, {0, 1, Plain}, {0, 3, Closed}, {1, 1, Plain}, {2, 1, Plain}, {3, 0, Closed}, {3, 1, Plain}, {3, 5, SWMR}} {
		for _, userBlock := range []int{0, 1024} {
			file := strings.NewReader(strings.Repeat("x", userBlock) + string(superblockWith(c.version, c.flags, 100)))
			if got := markOf(file, file.Size()); got != c.want {
				t.Errorf("%+v after %d bytes: got %d", c, userBlock, got)
			}
		}
	}
}

func TestOnlyAppendingLeavesASWMRFileFresh(t *testing.T) {
	overwrite := func(path string, content []byte) error {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		const pastMark = 12 // a writer changes its mark last
		_, restErr := file.WriteAt(content[pastMark:], pastMark)
		_, markErr := file.WriteAt(content[:pastMark], 0)
		return errors.Join(restErr, markErr, file.Close())
	}
	for name, c := range map[string]struct {
		change func(path string) error
		want   error
	}{
		"appended to":       {func(path string) error { return overwrite(path, superblockWith(3, 5, 9000)) }, nil},
		"closed":            {func(path string) error { return overwrite(path, superblockWith(3, 0, 9000)) }, nil},
		"taken by another":  {func(path string) error { return overwrite(path, superblockWith(3, 1, 9000)) }, ErrStale},
		"cut":               {func(path string) error { return os.Truncate(path, 5000) }, ErrStale},
		"emptied":           {func(path string) error { return os.Truncate(path, 0) }, ErrStale},
		"emptied and grown": {func(path string) error { return os.WriteFile(path, superblockWith(3, 5, 9000), 0o600) }, ErrStale},
	} {
		path := filepath.Join(t.TempDir(), "scan.h5")
		scope, _ := NewScope(nil) // no tree can fail
		t.Cleanup(scope.Close)
		if err := os.WriteFile(path, superblockWith(3, 5, 8000), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := scope.Pin(path)
		if err = errors.Join(err, c.change(path)); err != nil {
			t.Fatal(err)
		}
		if err := file.Read(t.Context(), make([]byte, 10), 8500); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
