package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/wire"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
)

var errShrunk = source.Changed{Reason: "the dataset has shrunk since it was opened"}

// do makes a call. On a file that is being written it keeps to the shape that the dataset was met
// with, and tries again after what may only be a flush under way.
func (p *Pool) do(ctx context.Context, c *call) error {
	info := c.files[0].Info()
	if info.Writer == nil {
		return p.doOnce(ctx, c)
	}
	if slices.Contains([]wire.Operation{wire.Locate, wire.Written, wire.ReadChunk, wire.Elements}, c.request.Op) {
		c.request.Shape = info.Pinned(c.request.Addr)
	}
	var failure error
	err := info.Retry(ctx, func() error {
		if failure = p.doOnce(ctx, c); failure != nil {
			return failure
		} else if c.reply.Shrunk {
			return errShrunk
		}
		return firstProblem(c.reply)
	})
	if failure == nil && !fault.IsCancellation(err) && (!fault.IsTransient(err) || len(c.request.Addrs) > 1) {
		return nil // the problem stays with its part of the reply
	}
	return err
}

// identify names a file that grows by its revision, so that a helper opens it afresh after each change.
// Its metadata cache could otherwise hold an index that is older than a shape from another helper.
func (c *call) identify() error {
	for i, file := range c.files {
		if c.ids[i] = file.Info().ID; file.Info().Writer != nil {
			now, err := file.Info().Writer.Look()
			if c.ids[i] = now.Revision; err != nil {
				return err
			}
		}
	}
	return nil
}

func firstProblem(reply *wire.Reply) error {
	var problem *fault.Error
	for _, object := range reply.Objects {
		problem = cmp.Or(problem, object.Problem)
	}
	for _, chunk := range reply.Chunks {
		problem = cmp.Or(problem, chunk.Problem)
	}
	for _, attribute := range reply.Attributes {
		problem = cmp.Or(problem, attribute.Problem)
	}
	if problem == nil {
		return nil
	}
	return problem
}

// pinned gives a dataset that may grow the shape with which it was first met.
func pinned(ref hdf5.Ref, object hdf5.Object) hdf5.Object {
	if info := ref.File.Info(); info.Writer != nil && len(object.Shape) > 0 && object.Offset == 0 && !object.Grows {
		object.Shape = info.Pin(ref.Addr, object.Shape)
	}
	return object
}

// mayHideChunks is true of an index that a writer without SWMR may be splitting, and that lacks some.
func mayHideChunks(file source.File, chunks []hdf5.Chunk) bool {
	if file.Info().Writer == nil {
		return false
	}
	now := file.Info().Writer.Latest()
	return now.Mark == source.Plain && time.Since(now.Changed) < source.Settle && slices.ContainsFunc(chunks, func(c hdf5.Chunk) bool { return c.Size == 0 })
}

// locateAgain takes a chunk for unwritten only if it still is after a pause.
func (p *Pool) locateAgain(ctx context.Context, dataset hdf5.Ref, first int64, earlier []hdf5.Chunk) ([]hdf5.Chunk, error) {
	if err := task.Sleep(ctx, source.Settle); err != nil {
		return nil, err
	}
	chunks, err := p.locateOnce(ctx, dataset, first, int64(len(earlier)))
	for i := range chunks {
		if chunks[i].Size == 0 && earlier[i].Size > 0 {
			chunks[i] = earlier[i]
		}
	}
	return chunks, err
}
