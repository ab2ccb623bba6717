package mapper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"h5fuse/decode"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
	"h5fuse/mapper/internal/layout"
)

// checkBytes of a dataset without chunks of its own are read at a time.
const checkBytes = 1 << 20

// Finding is a part of a dataset that cannot be read.
type Finding struct {
	Chunk []int64 // its first element, if the part is one of the dataset's chunks
	Err   error
}

// Check decodes all that is stored of a dataset, in parallel and without keeping it. It tells
// progress of each share of the work that is done, and found of each fault; calls do not overlap.
func (e *Engine) Check(ctx context.Context, ref hdf5.Ref, object *hdf5.Object, progress func(share float64), found func(Finding)) {
	var mu sync.Mutex
	advance := func(share float64) {
		mu.Lock()
		defer mu.Unlock()
		progress(share)
	}
	report := func(corner []int64, err error) {
		mu.Lock()
		defer mu.Unlock()
		found(Finding{corner, err})
	}
	storage, err := e.files.Storage(ctx, ref)
	if err == nil && hasChunks(object, storage) {
		var chunked *layout.Chunked
		if chunked, err = e.chunked(ref, object, storage, decode.TypeMap{}); err == nil {
			err = chunked.Check(ctx, advance, report)
		}
	} else if err == nil {
		err = e.readThrough(ctx, ref, object, advance, report)
	}
	if err != nil {
		report(nil, err)
	}
}

// readThrough reports each distinct error once.
func (e *Engine) readThrough(ctx context.Context, ref hdf5.Ref, object *hdf5.Object, advance func(float64), report func([]int64, error)) error {
	d, err := e.Open(ctx, ref, object, Part{})
	if err != nil {
		return err
	}
	stream, err := d.Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	readers := task.Fan{Spare: make(task.Spare, e.options.Workers)}
	var seen sync.Map
	for done := int64(0); done < stream.size && readers.Err() == nil; {
		start, err := stream.Seek(ctx, done, true)
		if errors.Is(err, io.EOF) {
			start = stream.size
		} else if err != nil {
			return errors.Join(err, readers.Wait())
		}
		size := min(checkBytes, stream.size-start)
		share := float64(start+size-done) / float64(stream.size)
		readers.Go(func() error {
			return e.env.Scratch.With(ctx, size, func(ctx context.Context, buffer []byte) error {
				_, err := stream.ReadAt(ctx, buffer, start)
				if errors.Is(err, source.ErrTruncated) && d.variable == nil && object.Offset > 0 {
					err = fmt.Errorf("%w: the dataset ends past the end of the file", source.ErrTruncated)
				}
				if advance(share); err != nil {
					if _, repeated := seen.LoadOrStore(err.Error(), true); !repeated {
						report(nil, err)
					}
				}
				return nil
			})
		})
		done = start + size
	}
	return readers.Wait()
}
