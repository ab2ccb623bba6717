package chunkmap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/dtype"
)

// scanBytes is large enough to keep the decoders busy.
const scanBytes = 1 << 20

// checkStrings reads a dataset that holds fixed-length strings. HDF5 drops their padding, whereas
// Zarr drops only trailing NULs, so whether the two agree depends on the values.
func checkStrings(ctx context.Context, d *array.Array) error {
	element, _ := d.ElementType().Element()
	texts := slices.DeleteFunc(append([]dtype.Member{{Type: element}}, element.Members...), func(m dtype.Member) bool {
		return m.Type.Class != dtype.String || m.Type.Size == 1 && !m.Type.SpacePadded
	})
	if len(texts) == 0 {
		return nil
	}
	file, err := d.Open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	size := int64(element.Size)
	buffer := make([]byte, min(file.Size(), max(1, scanBytes/size)*size))
	for at := int64(0); at < file.Size(); at += int64(len(buffer)) {
		if at, err = file.Seek(ctx, at, true); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		at -= at % size
		n, err := file.ReadAt(ctx, buffer, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for stored := range slices.Chunk(buffer[:n], element.Size) {
			for _, text := range texts {
				if err := checkPadding(text.Type, stored[text.Offset:][:text.Type.Size]); err != nil {
					return unmappable{err}
				}
			}
		}
	}
	return nil
}

func checkPadding(t *dtype.Type, stored []byte) error {
	switch {
	case t.SpacePadded && bytes.HasSuffix(stored, []byte(" ")):
		return errors.New("its strings are padded with spaces, which Zarr would keep")
	case !t.SpacePadded && bytes.IndexByte(bytes.TrimRight(stored, "\x00"), 0) >= 0:
		return errors.New("a string has bytes after its NUL, which Zarr would keep")
	}
	return nil
}
