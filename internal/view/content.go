package view

import (
	"context"
	"errors"
	"io"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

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

// computed is content that has no holes and lends nothing, with what it reads from.
type computed struct {
	Section
	sources []Content
}

func contentOf(section Section, sources ...Content) computed { return computed{section, sources} }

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

// prefixed is a header, and then a dataset's raw bytes at the raw file's speed.
type prefixed struct {
	computed
	raw Content
}

func newPrefixed(header Section, raw Content) prefixed {
	return prefixed{contentOf(joined{header, raw}, raw), raw}
}

func (p prefixed) Borrow(offset, size int64) *mapper.Loan {
	return p.raw.Borrow(offset-(p.Size()-p.raw.Size()), size)
}

// withHeader is the view of a flat dataset that only puts a header before it.
func withHeader(d Dataset, header func([]int64, *dtype.Type) (Section, error)) (File, error) {
	t := d.ElementType()
	section, err := header(d.Shape(), t)
	if err != nil {
		return File{}, err
	}
	return File{Size: section.Size() + d.Count()*int64(t.Size), Open: derived(d, func(_ context.Context, raw Content) (Content, error) { return newPrefixed(section, raw), nil })}, nil
}

// derived opens content that is made from the raw bytes, and closes them.
func derived(d Dataset, derive func(ctx context.Context, raw Content) (Content, error)) func(context.Context) (Content, error) {
	return func(ctx context.Context) (Content, error) {
		raw, err := d.Open(ctx)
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
