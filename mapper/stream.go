package mapper

import (
	"context"
	"io"

	"h5fuse/mapper/internal/schedule"
)

// Stream is one reader's handle on a dataset. It watches the reads, and loads ahead of those that
// are sequential. It is safe for concurrent use.
type Stream struct {
	dataset *Dataset
	size    int64
	ahead   *schedule.ReadAhead
}

// Stream returns a new handle, which must be closed. It outlives ctx.
func (d *Dataset) Stream(ctx context.Context) (*Stream, error) {
	size, err := d.Measure(ctx)
	if err != nil {
		return nil, err
	}
	return &Stream{d, size, d.engine.env.NewReadAhead(&d.history, size, d.store.AheadCost(ctx), d.store.Prefetch)}, nil
}

// Size is the dataset's.
func (s *Stream) Size() int64 { return s.size }

// ReadAt has the contract of io.ReaderAt.
func (s *Stream) ReadAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	s.ahead.Observe(offset, int64(len(dst)))
	return s.dataset.readAt(ctx, dst, offset)
}

// ExpectScan says that the stream will be read from its start to its end, and starts to load for that.
func (s *Stream) ExpectScan() { s.ahead.ExpectScan() }

// Loan is a read without a copy. Wait gives its bytes in pieces, which stay valid until Release.
type Loan = schedule.Loan

// Borrow returns nil unless the bytes lie in few pieces in the cache, or will.
func (s *Stream) Borrow(offset, size int64) *Loan {
	if offset < 0 || size < 1 || size > s.size-offset {
		return nil
	}
	loan := s.dataset.store.Lend(offset, size)
	if loan != nil {
		s.ahead.ObserveLoan(loan, offset, size)
	}
	return loan
}

// Seek returns the first offset from the given one on that is data, or that is a hole. A hole
// is unwritten storage that reads as zeros, or the end. The error is io.EOF if there is no such offset.
func (s *Stream) Seek(ctx context.Context, offset int64, data bool) (int64, error) {
	if offset < 0 || offset >= s.size {
		return 0, io.EOF
	}
	switch found, err := s.dataset.store.Seek(ctx, offset, data); {
	case err != nil || found >= 0:
		return found, err
	case data:
		return 0, io.EOF
	}
	return s.size, nil
}

// Close stops reading ahead.
func (s *Stream) Close() error {
	s.ahead.Close()
	return nil
}
