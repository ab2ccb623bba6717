package integration

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// binaryDir holds the binary under test, where every user can run it.
var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "h5fuse-bin-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// binary builds h5fuse on first use and returns its path.
var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "h5fuse")
	build := exec.Command("go", "build", "-race", "-buildvcs=false", "-o", path, "../cmd/h5fuse")
	if given := os.Getenv("H5FUSE_BINARY"); given != "" {
		build = exec.Command("cp", given, path)
	}
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", build, err, out)
	}
	for _, name := range []string{binaryDir, path} {
		if err := os.Chmod(name, 0o755); err != nil {
			return "", err
		}
	}
	return path, dependOnSources()
})

// dependOnSources lists the module's directories. This package imports none of
// them, so go test would otherwise replay a cached pass after they change.
func dependOnSources() error {
	return filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
}
