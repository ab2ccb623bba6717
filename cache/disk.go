package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A file takes one write at a time, so the spill is dealt out to several.
	spillFiles  = 4
	stripeBytes = 512 << 10
	filePrefix  = "h5fuse-spill-"
	// leastFreeBytes make a disk worth planning with.
	leastFreeBytes = 64 << 20
	// retryAfter is how long a disk that has failed is left alone.
	retryAfter = time.Minute
)

// spillDisk is the bytes of a Spill. Its methods report whether they worked.
type spillDisk struct {
	dirs   SpillDirs
	report func(error) // may be nil

	mu     sync.Mutex
	dir    string     // unchanging once there are files
	files  []*os.File // nil until they could be made, and then unchanging
	limit  int64
	failed time.Time

	openingAside sync.Once
	aside        atomic.Pointer[asideFile] // nil until it is needed, and where there can be none
}

// obtainAside needs room to have chosen the directory.
func (d *spillDisk) obtainAside() *asideFile {
	d.openingAside.Do(func() { d.aside.Store(openAside(d.dir)) })
	return d.aside.Load()
}

func (d *spillDisk) room() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.limit == 0 || d.isResting() {
		return 0
	} else if d.files != nil {
		return d.limit
	} else if err := d.open(); err != nil {
		d.fail(err)
		return 0
	}
	return d.limit
}

func (d *spillDisk) isResting() bool { return !d.failed.IsZero() && time.Since(d.failed) < retryAfter }

func (d *spillDisk) open() error {
	dir, free, err := d.dirs.choose()
	d.dir = dir
	if err != nil {
		return err
	}
	if free/2 < d.limit && free < leastFreeBytes {
		return unix.ENOSPC
	}
	for range spillFiles {
		file, err := os.CreateTemp(d.dir, filePrefix)
		if err != nil {
			d.closeFiles()
			d.files = nil
			return err
		}
		_ = os.Remove(file.Name())
		d.files = append(d.files, file)
	}
	d.limit = min(d.limit, free/2)
	return nil
}

func (d *spillDisk) fail(err error) {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if d.report != nil && d.limit > 0 && !d.isResting() {
		d.report(fmt.Errorf("cannot spill to %s: %w; reads go on without it, and may take much more time and memory", d.dir, err))
	}
	d.failed = time.Now()
}

func (d *spillDisk) closeFiles() {
	for _, file := range d.files {
		_ = file.Close() // nothing in it outlives us
	}
}

func (d *spillDisk) close() {
	d.openingAside.Do(func() {})
	if aside := d.aside.Load(); aside != nil {
		aside.close()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closeFiles()
	d.limit = 0
}

// eachStripe passes on where the pieces of a range lie, and how far into the range each starts.
func (d *spillDisk) eachStripe(offset, size int64, use func(file *os.File, at, done, length int64) error) bool {
	for done := int64(0); done < size; {
		stripe, within := (offset+done)/stripeBytes, (offset+done)%stripeBytes
		length := min(size-done, stripeBytes-within)
		if err := use(d.files[stripe%spillFiles], stripe/spillFiles*stripeBytes+within, done, length); err != nil {
			return d.worked(err)
		}
		done += length
	}
	return true
}

func (d *spillDisk) worked(err error) bool {
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.fail(err)
	}
	return err == nil
}

func (d *spillDisk) read(aside *asideFile, dst []byte, offset int64) bool {
	if aside != nil {
		_, err := aside.reader.ReadAt(dst, offset)
		return d.worked(err)
	}
	return d.eachStripe(offset, int64(len(dst)), func(file *os.File, at, done, length int64) error {
		_, err := file.ReadAt(dst[done:][:length], at)
		return err
	})
}

func (d *spillDisk) write(data []byte, offset int64) bool {
	return d.eachStripe(offset, int64(len(data)), func(file *os.File, at, done, length int64) error {
		_, err := file.WriteAt(data[done:][:length], at)
		return err
	})
}

// discard gives back the space of a range in all the files, if the file system can.
func (d *spillDisk) discard(offset, size int64) {
	if aside := d.aside.Load(); aside != nil {
		_ = punchHole(aside.reader, offset, size)
	}
	d.eachStripe(offset, size, func(file *os.File, at, _, length int64) error {
		_ = punchHole(file, at, length)
		return nil
	})
}

func punchHole(file *os.File, offset, size int64) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
