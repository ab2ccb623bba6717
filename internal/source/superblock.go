package source

import (
	"bytes"
	"context"
	"io"

	"h5fuse/internal/hdf5/format"
)

// superblockOf also returns the superblock's offset.
func superblockOf(ctx context.Context, file File) (_ *format.Superblock, base int64, _ error) {
	base, err := signatureOf(ctx, file)
	if err != nil {
		return nil, 0, err
	}
	superblock, err := format.ReadSuperblock(metadataReader(ctx, file), file.Info().Size, base)
	return superblock, base, err
}

// superblockIn is superblockOf for bytes that are no File, since they may be changing or incomplete.
func superblockIn(file io.ReaderAt, size int64) (_ *format.Superblock, base int64, _ error) {
	readAt := func(dst []byte, offset int64) error {
		_, err := file.ReadAt(dst, offset)
		return err
	}
	base, err := findSignature(readAt, size)
	if err != nil {
		return nil, 0, err
	}
	superblock, err := format.ReadSuperblock(readAt, size, base)
	return superblock, base, err
}

// driverOf takes a damaged file for one that stands alone, and leaves the damage for libhdf5 to report.
func driverOf(superblock *format.Superblock) (format.Driver, error) {
	driver, err := superblock.Driver()
	if format.IsDamage(err) {
		return format.Driver{}, nil
	}
	return driver, err
}

// markOf takes a file that it cannot read for closed, and leaves the error to its readers.
func markOf(file io.ReaderAt, size int64) Mark {
	superblock, _, err := superblockIn(file, size)
	switch {
	case err != nil:
		return Closed
	case superblock.HasSWMRWriter():
		return SWMR
	case superblock.HasPlainWriter():
		return Plain
	}
	return Closed
}

// statedEnd is where the superblock says that the file ends. One of several members does not say.
func statedEnd(file io.ReaderAt, size int64) (end uint64, stated bool) {
	superblock, base, err := superblockIn(file, size)
	if err != nil {
		return 0, false
	}
	driver, err := driverOf(superblock)
	if err != nil || driver.Name != "" || superblock.End == 0 { // the last is damage, since the superblock itself takes room
		return 0, false
	}
	return uint64(base) + superblock.End, true
}

// PageBytes is the size of a file's pages, if its start tells of any.
func PageBytes(start []byte) int64 {
	superblock, _, err := superblockIn(bytes.NewReader(start), int64(len(start)))
	if err != nil {
		return 0
	}
	size, err := superblock.PageBytes()
	if err != nil {
		return 0
	}
	return int64(size)
}
