package layout

import (
	"context"
	"errors"
	"fmt"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
)

// external is raw storage in other files.
type external struct {
	plain
	segments []hdf5.Segment
	padded   bool
	open     func(ctx context.Context, segment int) (source.File, error)
	files    []keep.Once[source.File]
}

// External opens the file of a segment when that is first read. If the storage is padded, what
// lies past the end of a file reads as zeros, as in libhdf5.
func External(segments []hdf5.Segment, padded bool, open func(ctx context.Context, segment int) (source.File, error)) Store {
	return &external{segments: segments, padded: padded, open: open, files: make([]keep.Once[source.File], len(segments))}
}

func (x *external) Read(ctx context.Context, dst []byte, offset int64) error {
	for i, segment := range x.segments {
		if offset >= segment.Size {
			offset -= segment.Size
			continue
		}
		n := min(int64(len(dst)), segment.Size-offset)
		if err := x.readSegment(ctx, i, dst[:n], segment.Offset+offset); err != nil {
			return fmt.Errorf("external storage %s: %w", segment.File, err)
		}
		if dst, offset = dst[n:], 0; len(dst) == 0 {
			return nil
		}
	}
	return errors.New("the external storage is smaller than the dataset")
}

func (x *external) readSegment(ctx context.Context, i int, dst []byte, offset int64) error {
	file, err := x.files[i].Get(ctx, func(ctx context.Context) (source.File, error) { return x.open(ctx, i) })
	if err != nil {
		return err
	}
	err = file.Read(ctx, dst, offset)
	if !errors.Is(err, source.ErrTruncated) {
		return err
	}
	if err := file.Check(); err != nil { // it may have grown since it was opened
		return err
	}
	end := file.Info().End()
	if !x.padded {
		// Nothing tells a file that was cut from one that was never written to its end.
		return fault.Advise(fmt.Errorf("%w: it ends after %d bytes, before the dataset does", source.ErrTruncated, end), fault.PadWithZeros, "")
	}
	written := max(0, min(int64(len(dst)), end-offset))
	clear(dst[written:])
	if written == 0 {
		return nil
	}
	return file.Read(ctx, dst[:written], offset)
}
