package cache

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

const memoryDir = "/dev/shm"

func only(dir string) SpillDirs { return SpillDirs{Candidates: []string{dir}, AllowMemory: true} }

func requireMemoryDir(t *testing.T) {
	t.Helper()
	var disk unix.Statfs_t
	if unix.Statfs(memoryDir, &disk) != nil || disk.Type != unix.TMPFS_MAGIC {
		t.Skip(memoryDir + " is no tmpfs")
	}
}

func TestTheSpillPassesOverADirectoryInMemory(t *testing.T) {
	requireMemoryDir(t)
	const notInMemory = "/proc" // unlike any directory for temporary files, on every machine
	for allowMemory, want := range map[bool]string{false: notInMemory, true: memoryDir} {
		got, _, err := SpillDirs{Candidates: []string{memoryDir, notInMemory}, AllowMemory: allowMemory}.choose()
		if got != want || err != nil {
			t.Errorf("with AllowMemory %v: got %s (%v), want %s", allowMemory, got, err, want)
		}
	}
}

func TestThereIsNoSpillIfEveryDirectoryIsInMemory(t *testing.T) {
	requireMemoryDir(t)
	spill := NewSpill(SpillDirs{Candidates: []string{memoryDir, memoryDir}}, 1<<20)
	defer spill.Close()
	var reported error
	spill.OnFailure(func(err error) { reported = err })
	if limit := spill.Limit(); limit != 0 || !errors.Is(reported, errInMemory) {
		t.Errorf("the spill holds %d bytes, and reported %v", limit, reported)
	}
}

func TestFreeSpaceIsNotOverstatedWhereTransfersAreLarge(t *testing.T) {
	if got := freeBytes(&unix.Statfs_t{Bavail: 10, Bsize: 1 << 20, Frsize: 4096}); got != 40960 {
		t.Errorf("got %d bytes", got)
	}
}
