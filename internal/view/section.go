// Package view makes the headers and index mappings that turn a dataset's raw bytes into files of
// other formats. None holds a copy of the data.
package view

import (
	"bytes"
	"io"
)

// Section is a stretch of a file's content.
type Section interface {
	io.ReaderAt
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

func (j joined) ReadAt(dst []byte, offset int64) (done int, err error) {
	for _, section := range j {
		if n := min(int64(len(dst)-done), section.Size()-offset); n > 0 {
			if got, err := section.ReadAt(dst[done:][:n], offset); int64(got) < n {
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

// Join returns sections end to end.
func Join(sections ...Section) Section { return joined(sections) }

func literal(content []byte) Section { return bytes.NewReader(content) }

// records is count records of one size, made when they are read.
type records struct {
	size, count int64
	// fill writes whole records into zeroed dst, from the one numbered first on.
	fill func(dst []byte, first int64) error
}

func (r records) Size() int64 { return r.size * r.count }

func (r records) ReadAt(dst []byte, offset int64) (int, error) {
	n := min(int64(len(dst)), r.Size()-offset)
	if n <= 0 {
		return 0, io.EOF
	}
	first, end := offset/r.size, (offset+n+r.size-1)/r.size
	whole := make([]byte, (end-first)*r.size)
	if err := r.fill(whole, first); err != nil {
		return 0, err
	}
	return bytes.NewReader(whole).ReadAt(dst, offset-first*r.size)
}

// readFull is ReadAt without the end-of-file that may come with a full read.
func readFull(r io.ReaderAt, dst []byte, offset int64) error {
	if n, err := r.ReadAt(dst, offset); n < len(dst) {
		return err
	}
	return nil
}
