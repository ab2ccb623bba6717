package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

const (
	// KeepVersionFor is how long a reader who is behind stays with one version, and its read-ahead.
	KeepVersionFor = 400 * time.Millisecond
	// versionsTried by one read, when each fails.
	versionsTried = 3
)

var (
	errOverwritten = source.Changed{Reason: "what was read has since been overwritten or cut off; read from the start again"}
	errRegrown     = source.Changed{Reason: "the dataset has grown along an inner axis, which moves its bytes; read from the start again"}
)

// liveContent is an open dataset or slice of a followed file. It moves on from one version to the next.
type liveContent struct {
	fixed        part // zero for a whole dataset, which grows
	replacements uint64
	size         atomic.Int64
	witness      atomic.Pointer[witness]

	mu      sync.RWMutex // held for reading while now is in use
	now     *liveVersion
	checked time.Time
}

type liveVersion struct {
	*measurement
	stream content.Content
	fill   filler
}

func openLive(ctx context.Context, d *Dataset, fixed part) (_ *liveContent, err error) {
	c := &liveContent{fixed: fixed, checked: time.Now()}
	if c.now, err = c.openVersion(ctx, d, nil); err != nil {
		return nil, err
	}
	c.replacements = d.group.follower().Replacements()
	c.size.Store(c.now.stream.Size())
	return c, nil
}

func (c *liveContent) openVersion(ctx context.Context, whole *Dataset, earlier *measurement) (_ *liveVersion, err error) {
	d := whole.with(whole.name, c.fixed)
	v, t := &liveVersion{}, d.group.tree
	if v.measurement, err = measure(ctx, d, earlier); err != nil {
		return nil, err
	} else if d.Measured() {
		storage, err := t.files.Storage(ctx, d.ref)
		if err != nil {
			return nil, err
		}
		v.fill = append(filler{}, d.servedFill(storage)...)
	}
	v.stream, err = d.stream(ctx, v.data)
	return v, err
}

// refresh moves to the latest version, if what the reader has had still holds there. One who starts
// again has had nothing.
func (c *liveContent) refresh(ctx context.Context, maxAge time.Duration, startsAgain, measureAnew bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.moveOn(ctx, maxAge, startsAgain, measureAnew)
	if errors.Is(err, errOverwritten) && maxAge > 0 {
		// A shape is read when it is first needed, so a later version may have read it before ours did.
		return c.moveOn(ctx, 0, startsAgain, measureAnew)
	}
	return err
}

func (c *liveContent) moveOn(ctx context.Context, maxAge time.Duration, startsAgain, measureAnew bool) error {
	old := c.now.dataset
	latest, err := old.latest(ctx, maxAge)
	if err != nil {
		return err
	} else if latest.group.top().id == old.group.top().id && (!measureAnew || !c.now.continued) {
		c.checked = time.Now()
		return nil
	} else if err := c.mayContinue(old, latest, startsAgain); err != nil {
		return err
	}
	earlier := c.now.measurement
	if startsAgain && c.now.stream.Size() > 0 || measureAnew {
		earlier = nil
	}
	next, err := c.openVersion(ctx, latest, earlier)
	if err != nil {
		return err
	} else if w := c.witness.Load(); w != nil && !startsAgain {
		if err := w.check(ctx, next.stream, next.fill); err != nil {
			return errors.Join(err, next.stream.Close())
		}
	}
	_ = c.now.stream.Close() // nothing was written
	c.now, c.checked = next, time.Now()
	c.size.Store(next.stream.Size())
	return nil
}

func (c *liveContent) mayContinue(old, latest *Dataset, startsAgain bool) error {
	was, is := old.object.Shape, latest.object.Shape
	switch {
	case latest.origin.Writer != old.origin.Writer:
		return source.ErrReplaced
	case latest.problem() != nil:
		return latest.problem()
	case latest.ref.Addr != old.ref.Addr || len(is) != len(was) || !reflect.DeepEqual(latest.object.Types.Stored, old.object.Types.Stored):
		return errGone
	case c.fixed.slice != nil && !hdf5.Contains(is, c.fixed.slice.Bounds()):
		return errOverwritten
	case c.fixed.slice == nil && len(is) > 0 && !slices.Equal(is[1:], was[1:]) && old.Count() > 0 && was[0] > 1 && !startsAgain:
		return errRegrown
	}
	return nil
}

// ReadAt looks for more once a read passes the end.
func (c *liveContent) ReadAt(ctx context.Context, dst []byte, offset int64) (n int, err error) {
	if offset == 0 {
		c.witness.Store(nil)
	}
	c.mu.RLock()
	due := time.Since(c.checked) > KeepVersionFor || c.fixed.slice == nil && offset+int64(len(dst)) > c.size.Load()
	c.mu.RUnlock()
	if due {
		if err := c.refresh(ctx, source.PollInterval, offset == 0, false); err != nil {
			return 0, err
		}
	}
	for tried := 1; ; tried++ {
		var version *liveVersion
		if version, n, err = c.read(ctx, dst, offset); err == nil || errors.Is(err, io.EOF) || tried == versionsTried || !mayPass(err) {
			return n, err
		} else if failure := c.refresh(ctx, 0, offset == 0, true); failure != nil || c.current() == version {
			return 0, cmp.Or(failure, err)
		}
	}
}

func mayPass(err error) bool {
	return !fault.IsCancellation(err) && !errors.Is(err, fs.ErrClosed) && fault.KindOf(err) != fault.Unsupported
}

func (c *liveContent) current() *liveVersion {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.now
}

func (c *liveContent) read(ctx context.Context, dst []byte, offset int64) (*liveVersion, int, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	v := c.now
	n, err := v.stream.ReadAt(ctx, dst, offset)
	if (v.data.Composite() || v.dataset.origin.Writer == nil) && v.dataset.group.follower().Replacements() != c.replacements {
		return v, 0, source.ErrReplaced
	}
	c.witness.Store(c.witness.Load().and(dst[:n], offset, v.fill))
	return v, n, err
}

func (c *liveContent) Size() int64                      { return c.size.Load() }
func (c *liveContent) Borrow(int64, int64) *mapper.Loan { return nil }
func (c *liveContent) ExpectScan()                      { c.current().stream.ExpectScan() }
func (c *liveContent) Close() error                     { return c.current().stream.Close() }

// Seek finds no holes, since any may be filled.
func (c *liveContent) Seek(ctx context.Context, offset int64, data bool) (int64, error) {
	if err := c.refresh(ctx, source.PollInterval, false, false); err != nil {
		return 0, err
	}
	return content.SeekDense(c.Size(), offset, data)
}
