package mapper

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"h5fuse/cache"
	"h5fuse/decode"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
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
func (e *Engine) Check(ref hdf5.Ref, object *hdf5.Object, progress func(share float64), found func(Finding)) {
	var mu sync.Mutex
	report := func(share float64, findings ...Finding) {
		mu.Lock()
		defer mu.Unlock()
		progress(share)
		for _, finding := range findings {
			found(finding)
		}
	}
	storage, err := e.helpers.Storage(ref)
	if err == nil && storage.Layout == hdf5.Chunked && object.Types.Stored.Flat() && elementCount(object) > 0 {
		var c *chunks
		if c, err = e.newChunks(ref, object, storage, decode.TypeMap{}); err == nil {
			err = c.check(report)
		}
	} else if err == nil {
		err = e.checkBytes(ref, object, report)
	}
	if err != nil {
		report(0, Finding{Err: err})
	}
}

func (c *chunks) check(report func(float64, ...Finding)) error {
	var pending sync.WaitGroup
	defer pending.Wait()
	for done := int64(0); done < c.index.count; {
		next, err := c.index.next(done, c.index.count, true)
		if err != nil || next < 0 {
			report(float64(c.index.count-done) / float64(c.index.count))
			return err
		}
		entry := next / c.perEntry
		first, end := entry*c.perEntry, min(c.index.count, (entry+1)*c.perEntry)
		parts, share, size := ^cache.Parts(0)>>(maxCellsPerEntry-(end-first)), float64(end-done)/float64(c.index.count), (end-first)*c.size
		work, err := c.prepare(entry, parts)
		if err != nil {
			return err
		}
		work.gate.enter(demanded, work.bytes+size)
		pending.Go(func() {
			defer work.gate.leave(work.bytes + size)
			var findings []Finding
			if err := withBorrowed(c.engine.cache, int(size), func(dst []byte) error {
				for part, err := range work.guarded(parts, dst) {
					findings = append(findings, Finding{c.corner(first + int64(part)), err})
				}
				return nil
			}); err != nil {
				findings = append(findings, Finding{Err: err})
			}
			report(share, findings...)
		})
		done = end
	}
	return nil
}

// checkBytes reads a dataset through. Each distinct error is reported once.
func (e *Engine) checkBytes(ref hdf5.Ref, object *hdf5.Object, report func(float64, ...Finding)) error {
	d, err := e.Open(ref, object, nil)
	if err != nil {
		return err
	}
	stream, err := d.Stream()
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	var readers errgroup.Group
	readers.SetLimit(e.options.Workers)
	var seen sync.Map
	for done := int64(0); done < stream.size; {
		start, err := stream.SeekData(done)
		if errors.Is(err, io.EOF) {
			start = stream.size
		} else if err != nil {
			return errors.Join(err, readers.Wait())
		}
		size := min(checkBytes, stream.size-start)
		share := float64(start+size-done) / float64(stream.size)
		readers.Go(func() error {
			buffer := takeBuffer(size)
			defer buffers.Put(buffer)
			_, err := stream.ReadAt((*buffer)[:size], start)
			if errors.Is(err, source.ErrTruncated) && d.variable == nil && object.Offset > 0 {
				err = fmt.Errorf("%w: the dataset ends past the end of the file", source.ErrTruncated)
			}
			if report(share); err != nil {
				if _, repeated := seen.LoadOrStore(err.Error(), true); !repeated {
					report(0, Finding{Err: err})
				}
			}
			return nil
		})
		done = start + size
	}
	return readers.Wait()
}
