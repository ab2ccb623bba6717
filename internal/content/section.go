package content

import (
	"bytes"
	"context"
	"io"
)

// Section is a stretch of a file's content.
type Section interface {
	// ReadAt has the contract of io.ReaderAt.
	ReadAt(ctx context.Context, dst []byte, offset int64) (int, error)
	Size() int64
}

// Concat is sections end to end.
type Concat []Section

func (j Concat) Size() (size int64) {
	for _, section := range j {
		size += section.Size()
	}
	return size
}

func (j Concat) ReadAt(ctx context.Context, dst []byte, offset int64) (done int, err error) {
	for _, section := range j {
		if n := min(int64(len(dst)-done), section.Size()-offset); n > 0 {
			if got, err := section.ReadAt(ctx, dst[done:][:n], offset); int64(got) < n {
				return 0, err
			}
			done += int(n)
		}
		offset = max(0, offset-section.Size())
	}
	if done < len(dst) {
		return done, io.EOF
	}
	return done, nil
}

// Bytes is a section in memory.
type Bytes []byte

func (l Bytes) Size() int64 { return int64(len(l)) }

func (l Bytes) ReadAt(_ context.Context, dst []byte, offset int64) (int, error) {
	return bytes.NewReader(l).ReadAt(dst, offset)
}

// Records is count records of one size, made when they are read. The function fill writes whole
// records into zeroed dst, from the one numbered first on.
func Records(size, count int64, fill func(ctx context.Context, dst []byte, first int64) error) Section {
	return records{size, count, fill}
}

type records struct {
	size, count int64
	fill        func(ctx context.Context, dst []byte, first int64) error
}

func (r records) Size() int64 { return r.size * r.count }

func (r records) ReadAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	n := min(int64(len(dst)), r.Size()-offset)
	if n <= 0 {
		return 0, io.EOF
	}
	first, end := offset/r.size, (offset+n+r.size-1)/r.size
	whole := make([]byte, (end-first)*r.size)
	if err := r.fill(ctx, whole, first); err != nil {
		return 0, err
	}
	return bytes.NewReader(whole).ReadAt(dst, offset-first*r.size)
}

// ReadFull is ReadAt without the end-of-file that may come with a full read.
func ReadFull(ctx context.Context, r Section, dst []byte, offset int64) error {
	if n, err := r.ReadAt(ctx, dst, offset); n < len(dst) {
		return err
	}
	return nil
}
