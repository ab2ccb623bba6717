// Package content is what an open file is, and the parts from which views build theirs.
package content

import (
	"cmp"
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

type computed struct {
	Section
	sources []Content
}

// Computed is content that has no holes and lends nothing. Closing it closes the sources that it reads.
func Computed(section Section, sources ...Content) Content { return computed{section, sources} }

func (computed) Borrow(int64, int64) *mapper.Loan { return nil }

func (c computed) ExpectScan() {
	for _, source := range c.sources {
		source.ExpectScan()
	}
}

func (c computed) Seek(_ context.Context, offset int64, data bool) (int64, error) {
	return SeekDense(c.Size(), offset, data)
}

// SeekDense is Content.Seek where there are no holes.
func SeekDense(size, offset int64, data bool) (int64, error) {
	if offset < 0 || offset >= size {
		return 0, io.EOF
	} else if data {
		return offset, nil
	}
	return size, nil
}

func (c computed) Close() (err error) {
	for _, source := range c.sources {
		err = errors.Join(err, source.Close())
	}
	return err
}

type prefixed struct {
	Content
	raw Content
}

// Prefixed is a header, and then raw bytes at the raw file's speed.
func Prefixed(header Section, raw Content) Content {
	return prefixed{Computed(Concat{header, raw}, raw), raw}
}

func (p prefixed) Borrow(offset, size int64) *mapper.Loan {
	return p.raw.Borrow(offset-(p.Size()-p.raw.Size()), size)
}

// Opener opens content.
type Opener = func(context.Context) (Content, error)

// WithHeader opens raw bytes, and puts a header before them.
func WithHeader(header Section, open Opener) Opener {
	return Derived(open, func(_ context.Context, raw Content) (Content, error) { return Prefixed(header, raw), nil })
}

// Derived opens content that is made from the raw bytes, and closes them.
func Derived(open Opener, derive func(ctx context.Context, raw Content) (Content, error)) Opener {
	return func(ctx context.Context) (Content, error) {
		raw, err := open(ctx)
		if err != nil {
			return nil, err
		}
		content, err := derive(ctx, raw)
		if err != nil {
			return nil, errors.Join(err, raw.Close())
		}
		return content, nil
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

// Literal is a file of some bytes.
func Literal(data []byte) Content { return Computed(Bytes(data)) }

// Closing is content that has more to close.
func Closing(c Content, more io.Closer) Content { return closing{c, more} }

type closing struct {
	Content
	more io.Closer
}

func (c closing) Close() error { return cmp.Or(c.Content.Close(), c.more.Close()) }
