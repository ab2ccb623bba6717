package mapper

import (
	"context"
	"io"
	"iter"

	"h5fuse/internal/hdf5"
)

// The methods in this file wait until their work is done or the engine is closed.

func (e *Engine) background() context.Context { return e.env.Tasks.Context() }

// Open is OpenContext without a context.
func (e *Engine) Open(ref hdf5.Ref, object *hdf5.Object, ranges []Range) (*Dataset, error) {
	return e.OpenContext(e.background(), ref, object, Part{Ranges: ranges})
}

// Check is CheckContext without a context.
func (e *Engine) Check(ref hdf5.Ref, object *hdf5.Object, progress func(share float64), found func(Finding)) {
	e.CheckContext(e.background(), ref, object, progress, found)
}

// Placements is PlacementsContext without a context.
func (e *Engine) Placements(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage) iter.Seq2[Placement, error] {
	return e.PlacementsContext(e.background(), ref, object, storage)
}

var _, _ io.ReaderAt = (*Dataset)(nil), (*Stream)(nil)

// Size is Measure without a context.
func (d *Dataset) Size() (int64, error) { return d.Measure(d.engine.background()) }

// Offsets is OffsetsContext without a context.
func (d *Dataset) Offsets() (positions *Dataset, longest int64, err error) {
	return d.OffsetsContext(d.engine.background())
}

// ReadAt implements io.ReaderAt. It does not read ahead; a Stream does.
func (d *Dataset) ReadAt(dst []byte, offset int64) (int, error) {
	return d.readAt(d.engine.background(), dst, offset)
}

// Stream is StreamContext without a context.
func (d *Dataset) Stream() (*Stream, error) { return d.StreamContext(d.engine.background()) }

// ReadAt implements io.ReaderAt.
func (s *Stream) ReadAt(dst []byte, offset int64) (int, error) {
	return s.ReadAtContext(s.dataset.engine.background(), dst, offset)
}

// SeekData is SeekContext for data.
func (s *Stream) SeekData(offset int64) (int64, error) {
	return s.SeekContext(s.dataset.engine.background(), offset, true)
}

// SeekHole is SeekContext for a hole.
func (s *Stream) SeekHole(offset int64) (int64, error) {
	return s.SeekContext(s.dataset.engine.background(), offset, false)
}
