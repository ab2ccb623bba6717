// Package source opens the files that a mount reads, and decides which other files they may name.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
)

// ErrStale means that a file was changed in place after it was opened.
var ErrStale = fault.New(fault.Transient, "the source has changed since it was opened; mount it again")

// ErrTruncated means that a file is shorter than its own metadata says.
var ErrTruncated = errors.New("file is truncated or damaged")

// ErrUnavailable means that a server has failed for now, and says nothing of the file.
var ErrUnavailable = fault.New(fault.Transient, "the server is unavailable")

// File is one version of a file. It does not change, unless its Info has a Writer.
type File interface {
	Info() *Info
	// Read fills dst or fails. It never returns bytes of another version.
	Read(ctx context.Context, dst []byte, offset int64) error
	// ReadAtOnce is Read if that needs no waiting for a disk or a server, and reports whether it worked.
	ReadAtOnce(dst []byte, offset int64) bool
	// ReadMetadata is Read for small pieces, whose neighbours will probably be wanted too.
	ReadMetadata(ctx context.Context, dst []byte, offset int64) error
	// Check returns ErrStale if the file is known to have changed.
	Check() error
	// Hold says that a reader has this version open, and would like it to outlast a later one.
	Hold() (release func())
}

// Info is what is known of a file when it is opened.
type Info struct {
	ID       uint64 // unique in this process
	Name     string // safe to show: holds no credentials
	Size     int64
	Modified time.Time
	Mode     fs.FileMode
	UID, GID uint32
	Remote   bool
	// Writer is nil unless the file may go on changing. Then Size and Modified are those of a moment.
	Writer *Writer
	// Revision is the same for versions that differ only in the files which they name.
	Revision uint64

	inode     inodeState // zero unless the file is local
	locations []string   // by which it was opened, and that with symlinks resolved
	derived   *derived
}

// derived is what has been learnt of a file since it was opened.
type derived struct {
	named  companions
	signed keep.Once[signed]
	whole  keep.Once[File]
	shapes shapes
	round  *round // nil unless the file is followed
}

var lastID atomic.Uint64

// Opened completes the description of a file that has been opened at the locations, which are
// those of a Finder.
func (i Info) Opened(locations ...string) Info {
	i.ID, i.locations, i.derived = lastID.Add(1), slices.Compact(locations), &derived{}
	i.Revision = i.ID
	return i
}

// isAbsent reports whether an error only means that there is no file at a path.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// End is the size, as far as a growing file has been seen to reach.
func (i *Info) End() int64 {
	if i.Writer == nil {
		return i.Size
	}
	return i.Writer.Latest().Size
}

// HasChanged reports whether a growing file has been seen to change since this version was made.
func (i *Info) HasChanged() bool {
	if i.Writer == nil {
		return false
	}
	now := i.Writer.Latest()
	return now.Size != i.Size || !now.Modified.Equal(i.Modified)
}

// HasWriter reports whether the file may change, and was last seen with a writer.
func (i *Info) HasWriter() bool { return i.Writer != nil && i.Writer.Latest().Mark != Closed }

// IsBusy reports whether the file may change, and has a writer or has just had one.
func (i *Info) IsBusy() bool { return i.Writer != nil && i.Writer.Latest().IsBusy() }

// CheckRange fails unless the file holds size bytes at offset.
func (i *Info) CheckRange(offset, size int64) error {
	end := i.End()
	if i.Writer != nil && offset > end-size {
		now, err := i.Writer.Look()
		if end = now.Size; err != nil {
			return err
		}
	}
	if offset < 0 || size < 0 || size > end || offset > end-size {
		return fmt.Errorf("%w: %d bytes at offset %d lie past its end at %d", ErrTruncated, size, offset, end)
	}
	return nil
}
