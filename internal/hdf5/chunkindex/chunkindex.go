// Package chunkindex lists a dataset's written chunks by walking its chunk index in the file.
// libhdf5 visits every slot of an array index, written or not, and 1.10 takes quadratic time.
//
// A chunk that is left out would be taken for a hole, so whatever is in doubt is an error.
package chunkindex

import (
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/hdf5/format"
)

// File is how the index's bytes are reached.
type File struct {
	// Read fills dst or fails. Addresses are relative to the file's base, as stored.
	Read                      func(dst []byte, address uint64) error
	AddressBytes, LengthBytes int
}

const unlimited = -1

var (
	errDamaged    = errors.New("the chunk index is damaged")
	errCacheImage = fmt.Errorf("listing the chunks of a file with a metadata cache image: %w", errors.ErrUnsupported)
)

// Written calls visit, in any order, with the position of each written chunk, counted in chunks
// along each axis. header is the address of the dataset's object header. maxShape has -1 for an
// unlimited axis. visit must not keep the slice. After an error, the visits made mean nothing.
// A file with a metadata cache image gives errors.ErrUnsupported.
func Written(file File, header uint64, shape, maxShape, chunk []int64, visit func(position []int64)) error {
	if widths := []int{2, 4, 8, 16}; !slices.Contains(widths, file.AddressBytes) || !slices.Contains(widths, file.LengthBytes) {
		return fmt.Errorf("HDF5 has no addresses of %d bytes with lengths of %d", file.AddressBytes, file.LengthBytes)
	}
	grid, err := newGrid(shape, maxShape, chunk, visit)
	if err != nil {
		return err
	}
	err = walk(file.reader(), grid, header)
	if format.IsDamage(err) {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}

func (f File) reader() *format.Reader {
	read := func(dst []byte, address uint64) error {
		if err := f.Read(dst, address); err != nil {
			return fmt.Errorf("reading the chunk index at address %d: %w", address, err)
		}
		return nil
	}
	return format.NewReader(read, f.AddressBytes, f.LengthBytes)
}

var walkers = [...]func(r *format.Reader, g *grid, address uint64) error{
	format.Btree1Index:     walkBtree1,
	format.SingleIndex:     walkSingle,
	format.ImplicitIndex:   walkImplicit,
	format.FixedIndex:      walkFixed,
	format.ExtensibleIndex: walkExtensible,
	format.Btree2Index:     walkBtree2,
}

func walk(r *format.Reader, g *grid, header uint64) error {
	superblock, err := r.Superblock()
	if err != nil {
		return err
	}
	outdated, err := superblock.HasCacheImage()
	if err != nil {
		return err
	}
	if outdated {
		return errCacheImage
	}
	kind, address, err := r.ChunkIndex(header, g.chunk)
	if err != nil {
		return err
	}
	if address == format.Undefined || slices.Contains(g.count, 0) {
		return nil
	}
	return walkers[kind](r, g, address)
}

// fitsEntry tells whether size is that of a chunk's address and, if it is filtered, of its filter
// mask and its length. The length has 1 to 8 bytes, or from layout version 5 those of any length.
func fitsEntry(r *format.Reader, size uint64, filtered bool) bool {
	if !filtered {
		return size == r.AddressBytes
	}
	return size > r.AddressBytes+4 && size <= r.AddressBytes+4+max(8, r.LengthBytes)
}
