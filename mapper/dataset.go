package mapper

import (
	"context"
	"io"
	"io/fs"
	"sync/atomic"

	"h5fuse/mapper/internal/layout"
	"h5fuse/mapper/internal/schedule"
)

// Dataset is the served bytes of an HDF5 dataset. It is safe for concurrent use.
type Dataset struct {
	engine    *Engine
	store     layout.Store
	size      int64            // of a flat dataset
	variable  *layout.Variable // the store, if elements differ in size
	footprint int64
	composite bool
	history   schedule.RunHistory
	scan      atomic.Pointer[schedule.ReadAhead] // for NoteScan
}

// Footprint is about the memory that the dataset holds, outside the cache, once it has been read.
func (d *Dataset) Footprint() int64 { return d.footprint }

// Composite reports whether the bytes may come from other files, each as it was when first read.
func (d *Dataset) Composite() bool { return d.composite }

// Continue, before any other use, spares a dataset that is being appended to the measuring of the
// variable-length elements that an earlier version had.
func (d *Dataset) Continue(earlier *Dataset) {
	if d.variable != nil && earlier != nil && earlier.variable != nil {
		d.variable.Continue(earlier.variable)
	}
}

// Measure returns the number of bytes served. Variable-length data must be read for that.
func (d *Dataset) Measure(ctx context.Context) (int64, error) {
	if d.variable == nil {
		return d.size, nil
	}
	return d.variable.Measure(ctx)
}

// Offsets returns n+1 little-endian int64 positions in a dataset of n elements that differ
// in size, and the size of the longest element.
func (d *Dataset) Offsets(ctx context.Context) (positions *Dataset, longest int64, err error) {
	if _, err := d.Measure(ctx); err != nil {
		return nil, 0, err
	}
	positions = &Dataset{engine: d.engine}
	positions.store, positions.size, longest = d.variable.Offsets()
	return positions, longest, nil
}

// Prefetch starts to load the whole of a small, flat dataset into the cache.
func (d *Dataset) Prefetch() {
	d.engine.env.Tasks.Go(func(ctx context.Context) {
		if cost := d.store.AheadCost(ctx); d.size > 0 && cost.OutBytes > 0 && max(d.size, cost.CachedBytes) <= d.engine.options.CacheBytes/64 {
			d.store.Prefetch(ctx, 0, d.size)
		}
	})
}

// NoteScan loads ahead of a reader who takes a flat dataset in order, but through other datasets that share its chunks.
func (d *Dataset) NoteScan(ctx context.Context, offset, size int64) {
	if d.scan.Load() == nil {
		d.scan.CompareAndSwap(nil, d.engine.env.NewLastingReadAhead(&d.history, d.size, d.store.AheadCost(ctx), d.store.Prefetch))
	}
	d.scan.Load().Observe(offset, size)
}

// readAt has the contract of io.ReaderAt.
func (d *Dataset) readAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	size, err := d.Measure(ctx)
	if err != nil {
		return 0, err
	}
	n := int(max(0, min(int64(len(dst)), size-offset)))
	if n > 0 {
		if err := d.store.Read(ctx, dst[:n], offset); err != nil {
			return 0, err
		}
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}
