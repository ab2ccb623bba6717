package spill

import (
	"context"

	"h5fuse/cache"
)

// ReadElement fills dst from an offset in a variable-length element that is too long for the cache. If that
// is not spilled yet, render must pass all its size bytes to use, or fail. The error is cache.ErrSpillFailed
// if the read has to do without the spill.
func (l *Loader) ReadElement(ctx context.Context, key cache.Key, size int64, dst []byte, offset int64, render func(use func([]byte) error) error) error {
	block, absent, err := l.disk.Obtain(ctx, key)
	if err != nil {
		return err
	}
	defer block.Release(0, 0) // a view reads it more than once
	if absent {
		if !block.Reserve(size) {
			return cache.ErrSpillFailed
		}
		err := render(func(element []byte) error {
			_, err := block.WriteAt(element, 0)
			return err
		})
		if err != nil {
			return err
		}
		block.Publish(size)
	}
	_, err = block.ReadAt(dst, offset)
	return err
}
