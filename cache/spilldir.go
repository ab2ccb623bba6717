package cache

import (
	"errors"

	"golang.org/x/sys/unix"
)

// SpillDirs says where a Spill may make its files.
type SpillDirs struct {
	// Candidates are in order of preference. The next is tried only if one is in memory.
	Candidates []string
	// AllowMemory accepts a file system in memory, where the spill would take the RAM that it is meant to save.
	AllowMemory bool
}

var errInMemory = errors.New("its file system is in memory")

// choose returns a directory and its free space. After an error, the directory is the one at fault.
func (s SpillDirs) choose() (dir string, free int64, _ error) {
	for _, dir = range s.Candidates {
		var disk unix.Statfs_t
		if err := unix.Statfs(dir, &disk); err != nil {
			return dir, 0, err
		}
		if s.AllowMemory || !isInMemory(&disk) {
			return dir, freeBytes(&disk), nil
		}
	}
	return dir, 0, errInMemory
}

func isInMemory(disk *unix.Statfs_t) bool {
	magic := uint32(disk.Type) // the field is signed, and on some machines too narrow for ramfs's number
	return magic == unix.TMPFS_MAGIC || magic == unix.RAMFS_MAGIC
}

// freeBytes counts in Frsize. Bsize is only the best size for a transfer, and can be far larger.
func freeBytes(disk *unix.Statfs_t) int64 { return int64(disk.Bavail) * disk.Frsize }
