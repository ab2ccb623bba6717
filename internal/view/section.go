package view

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

// joined is sections end to end.
type joined []Section

func (j joined) Size() (size int64) {
	for _, section := range j {
		size += section.Size()
	}
	return size
}

func (j joined) ReadAt(ctx context.Context, dst []byte, offset int64) (done int, err error) {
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

type literal []byte

func (l literal) Size() int64 { return int64(len(l)) }

func (l literal) ReadAt(_ context.Context, dst []byte, offset int64) (int, error) {
	return bytes.NewReader(l).ReadAt(dst, offset)
}

// records is count records of one size, made when they are read.
type records struct {
	size, count int64
	// fill writes whole records into zeroed dst, from the one numbered first on.
	fill func(ctx context.Context, dst []byte, first int64) error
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

// readFull is ReadAt without the end-of-file that may come with a full read.
func readFull(ctx context.Context, r Section, dst []byte, offset int64) error {
	if n, err := r.ReadAt(ctx, dst, offset); n < len(dst) {
		return err
	}
	return nil
}
