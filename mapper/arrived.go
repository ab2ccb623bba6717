package mapper

import (
	"context"
	"errors"
	"slices"

	"h5fuse/decode"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
	"h5fuse/mapper/internal/arrival"
	"h5fuse/mapper/internal/layout"
)

// arrivedOnly is Metadata in which a dataset of a followed file ends where its data does.
type arrivedOnly struct {
	hdf5.Metadata
	engine *Engine
}

// ArrivedOnly holds back the new rows of followed datasets whose chunks are not in the file yet.
func (e *Engine) ArrivedOnly(metadata hdf5.Metadata) hdf5.Metadata { return arrivedOnly{metadata, e} }

// Objects implements hdf5.Metadata.
func (a arrivedOnly) Objects(ctx context.Context, file source.File, addrs []uint64) ([]hdf5.Object, error) {
	objects, err := a.Metadata.Objects(ctx, file, addrs)
	info := file.Info()
	if err != nil || !info.IsFollowed() || info.Writer == nil {
		return objects, err
	}
	// A file that is closed now was flushed after its shapes were read.
	mark := info.Writer.Latest().Mark
	probes := task.Fan{Spare: a.engine.env.Spare}
	for i := range objects {
		object := &objects[i]
		if len(object.Shape) == 0 || object.Offset > 0 || object.Grows {
			continue
		}
		ref := hdf5.Ref{File: file, Addr: addrs[i]}
		probes.Go(func() error {
			shown, err := info.Narrow(ctx, ref.Addr, object.Shape, object.OpenAxes, func(ctx context.Context, before source.Growth) ([]int64, error) {
				return a.shownShape(ctx, ref, object, mark, before)
			})
			object.HeldBack = !slices.Equal(shown, object.Shape)
			object.Shape = shown
			return err
		})
	}
	return objects, probes.Wait()
}

func (a arrivedOnly) shownShape(ctx context.Context, ref hdf5.Ref, object *hdf5.Object, mark source.Mark, before source.Growth) ([]int64, error) {
	shape := object.Shape
	isNew := !before.CanBecome(shape)
	// SWMR flushes a dataset's chunks before its shape, so at first sight any that are missing were never written.
	if mark == source.Closed || isNew && (mark == source.SWMR || object.OpenAxes == 0) {
		return shape, nil
	}
	settled := make([]int64, len(shape))
	if !isNew {
		settled = arrival.Settled(shape, before.Stored, before.Shown)
	}
	if slices.Equal(settled, shape) {
		return shape, nil
	}
	arrived, err := a.probe(ctx, ref, object, mark, settled, isNew)
	switch {
	case err == nil:
		return arrived, nil
	case fault.IsTransient(err) && !errors.Is(err, source.ErrStale):
		return nil, err
	case fault.KindOf(err) == fault.Unsupported:
		return shape, nil // no wait would mend it, and a read tells why
	case isNew:
		return withoutOpenAxes(object), nil
	}
	return settled, nil // the writer is in the middle of a flush
}

func (a arrivedOnly) probe(ctx context.Context, ref hdf5.Ref, object *hdf5.Object, mark source.Mark, settled []int64, isNew bool) ([]int64, error) {
	storage, err := a.engine.files.Storage(ctx, ref)
	if err != nil || storage.Layout != hdf5.Chunked {
		return object.Shape, err
	}
	chunks := layout.Probe{Metadata: a.Metadata, Ref: ref, Shape: object.Shape, Chunk: storage.Chunk}
	// A chunk without filters is rewritten in place, before the shape. One with filters moves.
	outdated := mark == source.Plain && len(storage.Filters) > 0 && !storage.RawEdges
	if outdated {
		if chunks.Decoder, err = a.engine.storedChunks(ref, object, storage); err != nil {
			return nil, err
		}
	}
	dataset := arrival.Dataset{Chunks: chunks, Shape: object.Shape, Chunk: storage.Chunk, Outdated: outdated}
	if isNew {
		return dataset.AtFirstSight(ctx, object.MayGrowAlong)
	}
	return dataset.Since(ctx, settled)
}

func withoutOpenAxes(object *hdf5.Object) []int64 {
	shape := slices.Clone(object.Shape)
	for axis := range shape {
		if object.MayGrowAlong(axis) {
			shape[axis] = 0
		}
	}
	return shape
}

// storedChunks decodes a dataset's chunks as the file has them. It is nil if only libhdf5 can do that.
func (e *Engine) storedChunks(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage) (*layout.Chunked, error) {
	if object.Types.Stored.Flat() {
		return e.chunked(ref, object, storage, decode.TypeMap{})
	}
	if _, err := e.chunkBytes(object, storage); err != nil || !e.followsPointers(object, storage) {
		return nil, err
	}
	return e.env.PointerChunks(ref, object, storage), nil
}
