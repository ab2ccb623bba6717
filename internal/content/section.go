package content

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"sort"
)

// Section is a stretch of a file's content.
type Section interface {
	// ReadAt has the contract of io.ReaderAt.
	ReadAt(ctx context.Context, dst []byte, offset int64) (int, error)
	Size() int64
}

// ReadFull is ReadAt without the end-of-file that may come with a full read. A short read is
// io.ErrUnexpectedEOF, so that no caller takes it for the end of its own file.
func ReadFull(ctx context.Context, section Section, dst []byte, offset int64) error {
	n, err := section.ReadAt(ctx, dst, offset)
	if n == len(dst) {
		return nil
	}
	if err == nil || err == io.EOF { //nolint:errorlint // ReadAt returns io.EOF itself
		return io.ErrUnexpectedEOF
	}
	return err
}

// Bytes is a section in memory.
type Bytes []byte

// Size implements Section.
func (b Bytes) Size() int64 { return int64(len(b)) }

// ReadAt implements Section.
func (b Bytes) ReadAt(_ context.Context, dst []byte, offset int64) (int, error) {
	return bytes.NewReader(b).ReadAt(dst, offset)
}

// filled is a section whose function gets only ranges that lie inside it, and are not empty.
type filled struct {
	size int64
	fill func(ctx context.Context, dst []byte, offset int64) error
}

func (f filled) Size() int64 { return f.size }

func (f filled) ReadAt(ctx context.Context, dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	n := int(max(0, min(int64(len(dst)), f.size-offset)))
	if n > 0 {
		if err := f.fill(ctx, dst[:n], offset); err != nil {
			return 0, err
		}
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

// Zeros is so many zero bytes, which take no memory.
func Zeros(size int64) Section {
	return filled{size, func(_ context.Context, dst []byte, _ int64) error {
		clear(dst)
		return nil
	}}
}

// Slice is size bytes of a section, from start on.
func Slice(whole Section, start, size int64) Section {
	return filled{size, func(ctx context.Context, dst []byte, offset int64) error {
		return ReadFull(ctx, whole, dst, start+offset)
	}}
}

// ReadPart fills dst with the bytes of one part, from an offset within that part.
type ReadPart func(ctx context.Context, dst []byte, part, offset int64) error

// Parts is count parts end to end, none of which has to fit in memory. The function start gives
// where a part starts, and for count where the last ends.
func Parts(count int64, start func(part int64) int64, read ReadPart) Section {
	return filled{start(count), func(ctx context.Context, dst []byte, offset int64) error {
		first := sort.Search(int(count), func(i int) bool { return start(int64(i)+1) > offset })
		for part := int64(first); len(dst) > 0; part++ {
			n := min(int64(len(dst)), start(part+1)-offset)
			if n == 0 {
				continue
			}
			if err := read(ctx, dst[:n], part, offset-start(part)); err != nil {
				return err
			}
			dst = dst[n:]
			offset += n
		}
		return nil
	}}
}

// Concat is sections end to end.
func Concat(sections ...Section) Section {
	starts := make([]int64, len(sections)+1)
	for i, section := range sections {
		starts[i+1] = starts[i] + section.Size()
	}
	start := func(part int64) int64 { return starts[part] }
	read := func(ctx context.Context, dst []byte, part, offset int64) error {
		return ReadFull(ctx, sections[part], dst, offset)
	}
	return Parts(int64(len(sections)), start, read)
}

// MaxRecordBytes is the most that Records should be given for a record, and the most that it asks
// for at once. Larger records need LargeRecords.
const MaxRecordBytes = 128 << 10

// Records is count records of one size, made when they are read. The function fill writes whole
// records into zeroed dst, from the one numbered first on.
func Records(size, count int64, fill func(ctx context.Context, dst []byte, first int64) error) Section {
	perBatch := max(1, MaxRecordBytes/max(1, size))
	return filled{size * count, func(ctx context.Context, dst []byte, offset int64) error {
		for len(dst) > 0 {
			first, skipped := offset/size, offset%size
			batch := dst[:min(int64(len(dst))/size, perBatch)*size]
			isPartial := skipped > 0 || len(batch) == 0
			if isPartial {
				batch = make([]byte, size)
			}
			clear(batch)
			if err := fill(ctx, batch, first); err != nil {
				return err
			}
			n := len(batch)
			if isPartial {
				n = copy(dst, batch[skipped:])
			}
			dst = dst[n:]
			offset += int64(n)
		}
		return nil
	}}
}

// LargeRecords is count records of one size, of which only the bytes that are read are made.
func LargeRecords(size, count int64, read ReadPart) Section {
	return Parts(count, func(record int64) int64 { return record * size }, read)
}
