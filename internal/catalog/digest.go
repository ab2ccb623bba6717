package catalog

import (
	"context"
	"fmt"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
)

const (
	// pieceBytes are read at a time.
	pieceBytes = 1 << 20
	// Up to nearMetadataBytes are read as metadata is, since a server has often sent them along with that.
	nearMetadataBytes = 64 << 10
)

// StoredDigest is equal for datasets of one type and shape that are stored as the same bytes in the same
// way, and so have the same values. It decodes nothing. It returns false if the values are not all in
// the dataset's own storage, as those of a virtual dataset or of variable-length strings are not.
func (d *Dataset) StoredDigest(ctx context.Context) (key.Key, bool, error) {
	t := d.object.Types.Stored
	if !t.Flat() {
		return key.Key{}, false, nil
	}
	digest := key.NewDigest()
	if d.object.Offset > 0 {
		err := d.digestRange(ctx, digest, d.object.Offset, d.object.Count()*int64(t.Size))
		return digest.Key(), true, err
	}
	storage, err := d.Storage(ctx)
	if err != nil {
		return key.Key{}, false, err
	}
	if storage.Layout == hdf5.Compact {
		_, _ = digest.Write(storage.Compact)
		return digest.Key(), true, nil
	}
	if storage.Layout != hdf5.Chunked {
		return key.Key{}, false, nil
	}
	encoding := key.Key{}.With(fmt.Sprintf("%v %x %v", storage.Chunk, storage.Fill, storage.RawEdges))
	for _, filter := range storage.Filters {
		encoding = encoding.With(fmt.Sprint(filter.ID, filter.Params))
	}
	for chunk, err := range d.Placements(ctx, storage) {
		if err == nil {
			err = d.digestRange(ctx, digest, chunk.Offset, chunk.Size)
		}
		if err != nil {
			return key.Key{}, false, err
		}
		encoding = encoding.WithNumbers(chunk.Corner...).WithNumbers(chunk.Size, int64(chunk.Mask))
	}
	return encoding.And(digest.Key()), true, nil
}

func (d *Dataset) digestRange(ctx context.Context, digest *key.Digest, offset, size int64) error {
	file := d.ref.File
	if err := file.Info().CheckRange(offset, size); err != nil {
		return err
	}
	read := file.Read
	if size <= nearMetadataBytes {
		read = file.ReadMetadata
	}
	buffer := make([]byte, min(size, pieceBytes))
	for done := int64(0); done < size; done += pieceBytes {
		piece := buffer[:min(pieceBytes, size-done)]
		if err := read(ctx, piece, offset+done); err != nil {
			return err
		}
		_, _ = digest.Write(piece)
	}
	return nil
}
