// Package content is what an open file is, and the parts from which views build theirs.
package content

import (
	"context"
	"errors"
	"io"
	"math"

	"h5fuse/mapper"
)

// MaxSize is that of the largest file that a view may have.
const MaxSize = math.MaxInt64 / 4

// Content is an open file.
type Content interface {
	Section
	// Borrow is a read without a copy. It may return nil.
	Borrow(offset, size int64) *mapper.Loan
	// ExpectScan says that all will be read in order, and may start to load for that.
	ExpectScan()
	// Seek returns the first offset from the given one on that is data, or that is a hole or
	// the end. The error is io.EOF if there is none.
	Seek(ctx context.Context, offset int64, data bool) (int64, error)
	Close() error
}

// Literal is a file of some bytes.
func Literal(data []byte) Content { return Computed(Bytes(data)) }

// Computed is content that has no holes and lends nothing. Closing it closes the sources that it reads.
func Computed(section Section, sources ...Content) Content { return computed{section, sources} }

type computed struct {
	Section
	sources []Content
}

func (computed) Borrow(int64, int64) *mapper.Loan { return nil }

func (c computed) ExpectScan() {
	for _, source := range c.sources {
		source.ExpectScan()
	}
}

func (c computed) Seek(_ context.Context, offset int64, data bool) (int64, error) {
	return SeekDense(c.Size(), offset, data)
}

func (c computed) Close() error {
	var err error
	for _, source := range c.sources {
		err = errors.Join(err, source.Close())
	}
	return err
}

// SeekDense is Content.Seek where there are no holes.
func SeekDense(size, offset int64, data bool) (int64, error) {
	if offset < 0 || offset >= size {
		return 0, io.EOF
	}
	if data {
		return offset, nil
	}
	return size, nil
}

// Prefixed is a header, and then raw bytes at the raw file's speed.
func Prefixed(header Section, raw Content) Content {
	return prefixed{Computed(Concat(header, raw), raw), raw, header.Size()}
}

type prefixed struct {
	Content
	raw         Content
	headerBytes int64
}

func (p prefixed) Borrow(offset, size int64) *mapper.Loan {
	if offset < p.headerBytes {
		return nil
	}
	return p.raw.Borrow(offset-p.headerBytes, size)
}

// Closing is content that has more to close.
func Closing(c Content, more ...io.Closer) Content { return closing{c, more} }

type closing struct {
	Content
	more []io.Closer
}

func (c closing) Close() error {
	err := c.Content.Close()
	for _, closer := range c.more {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Opener opens content.
type Opener = func(context.Context) (Content, error)

// WithHeader opens raw bytes, and puts a header before them.
func WithHeader(header Section, open Opener) Opener {
	return Derived(open, func(_ context.Context, raw Content) (Content, error) {
		return Prefixed(header, raw), nil
	})
}

// Derived opens content that is made from raw bytes. If derive fails, it closes them.
func Derived(open Opener, derive func(ctx context.Context, raw Content) (Content, error)) Opener {
	return func(ctx context.Context) (Content, error) {
		raw, err := open(ctx)
		if err != nil {
			return nil, err
		}
		derived, err := derive(ctx, raw)
		if err != nil {
			return nil, errors.Join(err, raw.Close())
		}
		return derived, nil
	}
}

// Reader reads a section within a context.
func Reader(ctx context.Context, section Section) *io.SectionReader {
	return io.NewSectionReader(readerAt{ctx, section}, 0, section.Size())
}

type readerAt struct {
	ctx     context.Context
	section Section
}

func (r readerAt) ReadAt(dst []byte, offset int64) (int, error) {
	return r.section.ReadAt(r.ctx, dst, offset)
}
