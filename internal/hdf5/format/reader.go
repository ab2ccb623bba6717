// Package format parses the structures of the HDF5 file format that h5fuse reads without libhdf5:
// the superblock, object headers, symbol tables and heaps. Package chunkindex builds on it.
//
// It trusts no byte of a file. What is wrong in a file gives a Damage. An error of reading is passed on
// as it is.
package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	// Undefined is an address of any width that points nowhere.
	Undefined = math.MaxUint64
	// ChecksumBytes follow each structure of the newer kinds.
	ChecksumBytes = 4
	// PrefixBytes start such a structure: a signature, a version, and a type or flags.
	PrefixBytes = 6

	// maxStructureBytes holds the page bitmap of a fixed array of 2^40 chunks.
	maxStructureBytes = 256 << 20
	// A structure above trustedBytes gets memory only once its last byte is seen to exist.
	trustedBytes = 64 << 10
	// maxRereads bounds the wait for a structure that a SWMR writer keeps changing.
	maxRereads = 100
)

// Damage says what is wrong with a structure.
type Damage string

func (d Damage) Error() string { return string(d) }

// Damaged formats a Damage.
func Damaged(format string, args ...any) error { return Damage(fmt.Sprintf(format, args...)) }

// IsDamage tells a fault in the file from a failure to read it.
func IsDamage(err error) bool { return errors.As(err, new(Damage)) }

// ReadFunc fills dst or fails. Addresses count from the superblock, as the file stores them.
type ReadFunc = func(dst []byte, address uint64) error

// Reader fetches whole structures. It is safe for concurrent use if its ReadFunc is.
type Reader struct {
	// AddressBytes and LengthBytes are the widths that the superblock states.
	AddressBytes, LengthBytes uint64

	read         ReadFunc
	end          uint64 // no address from here on is read
	headerLimits headerLimits
}

// NewReader is for a file whose widths are known. It follows an object header of any plausible size.
func NewReader(read ReadFunc, addressBytes, lengthBytes int) *Reader {
	return &Reader{
		AddressBytes: uint64(addressBytes),
		LengthBytes:  uint64(lengthBytes),
		read:         read,
		end:          math.MaxInt64,
		headerLimits: anyHeader,
	}
}

// WithSmallHeaders returns a reader that takes a large object header for damage.
func (r *Reader) WithSmallHeaders() *Reader {
	limited := *r
	limited.headerLimits = smallHeader
	return &limited
}

// Read returns size bytes.
func (r *Reader) Read(address, size uint64) (Fields, error) {
	if size > maxStructureBytes || address > r.end || size > r.end-address {
		return Fields{}, Damaged("it names %d bytes at address %d", size, address)
	}
	if size > trustedBytes {
		if _, err := r.Read(address+size-1, 1); err != nil {
			return Fields{}, err
		}
	}
	data := make([]byte, size)
	if err := r.read(data, address); err != nil {
		return Fields{}, err
	}
	return Fields{data: data, reader: r}, nil
}

// readAtMost stops at the end of the file.
func (r *Reader) readAtMost(address, size uint64) (Fields, error) {
	if address >= r.end {
		return Fields{reader: r}, nil
	}
	return r.Read(address, min(size, r.end-address))
}

// ReadChecked reads size bytes, and verifies the checksum that follows them. A read that meets a
// SWMR writer's write is torn, so a mismatch is damage only when the same bytes come twice.
func (r *Reader) ReadChecked(address, size uint64) (Fields, error) {
	var previous [2]uint32
	for range maxRereads {
		f, err := r.Read(address, size+ChecksumBytes)
		if err != nil {
			return Fields{}, err
		}
		sums := [2]uint32{Checksum(f.data[:size]), binary.LittleEndian.Uint32(f.data[size:])}
		if sums[0] == sums[1] {
			f.data = f.data[:size]
			return f, nil
		}
		if sums == previous {
			break
		}
		previous = sums
	}
	return Fields{}, Damaged("wrong checksum for the %d bytes at address %d", size, address)
}

// ReadSigned reads a structure of an array or a version 2 B-tree. It returns the type of record,
// and the size bytes between that and the checksum.
func (r *Reader) ReadSigned(signature string, address, size uint64) (recordType uint64, body Fields, err error) {
	body, err = r.ReadChecked(address, PrefixBytes+size)
	if err != nil {
		return 0, Fields{}, err
	}
	if string(body.Bytes(4)) != signature || body.Uint(1) != 0 {
		return 0, Fields{}, Damaged("no %s of version 0 at address %d", signature, address)
	}
	recordType = body.Uint(1)
	return recordType, body, nil
}
