package layout

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"time"

	"h5fuse/internal/source"
	"h5fuse/internal/task"
)

var errMoved = errors.New("the chunks keep moving")

// decodeGrowing is decodeAll in a file that a writer may be at.
func (c *Chunked) decodeGrowing(ctx context.Context, jobs []job) {
	var failure error
	err := c.ref.File.Info().Retry(ctx, func() error {
		if failure = c.decodeConfirmed(ctx, jobs); failure != nil {
			return failure
		}
		return firstError(jobs)
	})
	if failure == nil && !errors.Is(err, source.ErrStale) && ctx.Err() == nil {
		return // each job has its own result
	}
	for i := range jobs {
		if failure != nil || jobs[i].err != nil {
			jobs[i].err = c.inChunk(jobs[i].number, cmp.Or(err, ctx.Err()))
		}
	}
}

func firstError(jobs []job) (err error) {
	for _, j := range jobs {
		err = cmp.Or(err, j.err)
	}
	return err
}

// decodeConfirmed allows for a writer without SWMR, who gives the space of a chunk that has grown to
// another, well before the index says so. A chunk must therefore still have its address after it was read;
// and one that is partly full must give the same rows again, once a flush has had time to pass.
func (c *Chunked) decodeConfirmed(ctx context.Context, jobs []job) error {
	if err := c.decodeInPlace(ctx, jobs); err != nil || firstError(jobs) != nil {
		return err
	}
	now := c.ref.File.Info().Writer.Latest()
	if now.Mark == source.SWMR || len(c.storage.Filters) == 0 {
		return nil
	}
	if err := c.checkUnfinished(jobs, now.Flushed); err != nil {
		return err
	}
	if now.Mark == source.Closed || !slices.ContainsFunc(jobs, func(j job) bool { return j.Size > 0 && c.endsPastRows(j.number) }) {
		return nil
	}
	if c.probing && now.Flushed && time.Since(now.Changed) > source.Settle {
		return nil // the flush has had its time, and a wait here would hold up every stat
	}
	before := c.digestOfRows(jobs)
	if err := c.env.WaitForDisk(func() error { return task.Sleep(ctx, source.Settle) }); err != nil {
		return err
	} else if _, err := c.relocate(ctx, jobs); err != nil {
		return err
	} else if err := c.decodeInPlace(ctx, jobs); err != nil || firstError(jobs) != nil || c.digestOfRows(jobs) == before {
		return err
	}
	return errMoved
}

// decodeInPlace follows chunks that have moved since they were located.
func (c *Chunked) decodeInPlace(ctx context.Context, jobs []job) error {
	const attempts = 4
	info := c.ref.File.Info()
	for range attempts {
		c.decodeLocated(ctx, jobs)
		if firstError(jobs) == nil && info.Writer.Latest().Moved <= info.Revision {
			return nil
		} else if moved, err := c.relocate(ctx, jobs); !moved {
			return err
		}
	}
	return errMoved
}

// relocate asks again where the written chunks lie, and reports whether one has moved.
func (c *Chunked) relocate(ctx context.Context, jobs []job) (moved bool, _ error) {
	first, last := c.index.count, int64(-1)
	for _, j := range jobs {
		if j.Size > 0 {
			first, last = min(first, j.number), max(last, j.number)
		}
	}
	if last < 0 {
		return false, nil
	}
	located, err := c.env.Metadata.Locate(ctx, c.ref, first, last-first+1)
	if err != nil {
		return false, err
	}
	for i := range jobs {
		if j := &jobs[i]; j.Size > 0 && j.Chunk != located[j.number-first] {
			if located[j.number-first].Size == 0 {
				return false, errMoved // a written chunk is never served as fill
			}
			j.Chunk, moved = located[j.number-first], true
		}
	}
	return moved, nil
}

// endsPastRows is true of a chunk that has room for more rows than the dataset has yet.
func (c *Chunked) endsPastRows(number int64) bool {
	return c.corner(number)[0]+c.storage.Chunk[0] > c.shape[0]
}

// digestOfRows does not depend on the order of the jobs.
func (c *Chunked) digestOfRows(jobs []job) (digest uint64) {
	for _, j := range jobs {
		digest += uint64(2*j.number+1) * maphash.Bytes(contentSeeds[0], j.dst[:c.neededBytes(j.number)])
	}
	return digest
}
