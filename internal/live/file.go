package live

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

const (
	// KeepVersionFor is how long a reader who is behind stays with one version, and its read-ahead.
	KeepVersionFor = 400 * time.Millisecond
	// versionsTried by one read, when each fails.
	versionsTried = 3
)

// file is an open array that moves on from one version to the next. It is safe for concurrent use.
type file struct {
	next    successor
	grows   bool
	size    atomic.Int64
	samples atomic.Pointer[samples]

	mu      sync.RWMutex // held for reading while now is in use
	now     *version
	expires time.Time
}

func openFile(ctx context.Context, a *array.Array, next successor, grows bool) (*file, error) {
	first, err := openVersion(ctx, a, nil, nil)
	if err != nil {
		return nil, err
	}
	f := &file{next: next, grows: grows, now: first, expires: time.Now().Add(KeepVersionFor)}
	f.size.Store(first.stream.Size())
	return f, nil
}

// refreshing says how a file is to move on.
type refreshing struct {
	maxAge time.Duration
	// startsAgain is true of a read from offset 0.
	startsAgain bool
	// measureAnew distrusts a size that builds on an earlier version's.
	measureAnew bool
}

// refresh moves to the latest version, if what the reader has had still holds there.
func (f *file) refresh(ctx context.Context, how refreshing) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	started := time.Now()
	err := f.moveOn(ctx, how)
	if errors.Is(err, array.ErrCutOff) && how.maxAge > 0 {
		// A shape is read when it is first needed, so a later version may have read it before ours did.
		how.maxAge = 0
		err = f.moveOn(ctx, how)
	}
	if err == nil {
		f.expires = catalog.ExpiryOf(started, KeepVersionFor)
	}
	return err
}

func (f *file) moveOn(ctx context.Context, how refreshing) error {
	old := f.now
	latest, err := f.next(ctx, old.array, how.maxAge, how.startsAgain)
	if err != nil {
		return err
	}
	if latest == old.array && (!how.measureAnew || !old.isContinued) {
		return nil
	}
	earlier := old.measurement
	if how.measureAnew || how.startsAgain && old.stream.Size() > 0 {
		earlier = nil
	}
	next, err := openVersion(ctx, latest, earlier, old.replacements)
	if err != nil {
		return err
	}
	if given := f.samples.Load(); given != nil && !how.startsAgain {
		if err := given.check(ctx, next.stream, next.fill); err != nil {
			return errors.Join(err, next.stream.Close())
		}
	}
	_ = old.stream.Close() // nothing was written
	f.now = next
	f.size.Store(next.stream.Size())
	return nil
}

func (f *file) current() *version {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.now
}

// isDue is also true of a read that passes the end, which looks for more.
func (f *file) isDue(end int64) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return time.Now().After(f.expires) || f.grows && end > f.size.Load()
}

func (f *file) ReadAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	startsAgain := offset == 0
	if startsAgain {
		f.samples.Store(nil)
	}
	if f.isDue(offset + int64(len(dst))) {
		if err := f.refresh(ctx, refreshing{maxAge: source.PollInterval, startsAgain: startsAgain}); err != nil {
			return 0, err
		}
	}
	for tried := 1; ; tried++ {
		used, n, err := f.read(ctx, dst, offset)
		if err == nil || errors.Is(err, io.EOF) || tried == versionsTried || !mayPass(err) {
			return n, err
		}
		if failure := f.refresh(ctx, refreshing{startsAgain: startsAgain, measureAnew: true}); failure != nil {
			return 0, failure
		}
		if f.current() == used {
			return 0, err
		}
	}
}

// mayPass is true of an error that a later version may not have.
func mayPass(err error) bool {
	return !fault.IsCancellation(err) && !errors.Is(err, fs.ErrClosed) && fault.KindOf(err) != fault.Unsupported
}

func (f *file) read(ctx context.Context, dst []byte, offset int64) (*version, int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	v := f.now
	n, err := v.stream.ReadAt(ctx, dst, offset)
	if failure := v.checkSources(ctx); failure != nil {
		return v, 0, failure
	}
	f.samples.Store(f.samples.Load().and(dst[:n], offset, v.fill))
	return v, n, err
}

func (f *file) Size() int64                      { return f.size.Load() }
func (f *file) Borrow(int64, int64) *mapper.Loan { return nil }
func (f *file) ExpectScan()                      { f.current().stream.ExpectScan() }
func (f *file) Close() error                     { return f.current().stream.Close() }

// Seek finds no holes, since any may be filled.
func (f *file) Seek(ctx context.Context, offset int64, data bool) (int64, error) {
	if err := f.refresh(ctx, refreshing{maxAge: source.PollInterval}); err != nil {
		return 0, err
	}
	return content.SeekDense(f.Size(), offset, data)
}
