package source

import (
	"os"
	"runtime"
	"syscall"

	"h5fuse/internal/key"
)

// inodeState is a local file's inode as it was when the file was opened.
type inodeState struct {
	device, number uint64
	version        key.Key
}

func inodeStateOf(stat *syscall.Stat_t) inodeState {
	return inodeState{stat.Dev, stat.Ino, key.Key{stat.Dev, stat.Ino}.WithNumbers(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())}
}

// Fingerprint is the same for all versions of a file that is followed. Unlike ID, it is also the same
// when an unchanged file is opened again.
func (i *Info) Fingerprint() key.Key {
	if i.inode != (inodeState{}) {
		return i.inode.version
	}
	return key.Key{}.With(i.Name).WithNumbers(i.Size, i.Modified.UnixNano())
}

// Continuity recognises the later versions of a local file that were made by writing into it.
type Continuity struct {
	inode    inodeState
	tripwire *tripwire
}

// WatchContinuity returns nil if the file is not local, or cannot be watched.
func WatchContinuity(file File) *Continuity {
	local, ok := file.(*Local)
	if !ok {
		return nil
	}
	c := &Continuity{inode: local.info.inode}
	err := local.checked(func(open *os.File) error {
		c.tripwire = newTripwire(open)
		return nil
	})
	if c.tripwire == nil {
		return nil
	}
	local.scope.tripwires.Store(c.tripwire, struct{}{})
	runtime.AddCleanup(c, local.scope.releaseTripwire, c.tripwire)
	if err != nil {
		return nil
	}
	return c
}

// Includes reports whether a file is the watched one, and has never been emptied. The tripwire keeps the
// inode in use, so that no other file can get its number.
func (c *Continuity) Includes(later File) bool {
	inode := later.Info().inode
	return inode.device == c.inode.device && inode.number == c.inode.number && !c.tripwire.isSprung()
}
