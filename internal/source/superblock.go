package source

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
)

// superblock is what the start of a file says of the files that it was written across. libhdf5
// tells that only to the driver that wrote them.
type superblock struct {
	end        uint64 // of the addresses in use
	driver     string
	driverInfo []byte
	pageBytes  uint64 // 0 unless the file is paged
}

const (
	continuationMessage = 0x10
	driverInfoMessage   = 0x14
	fileSpaceMessage    = 0x17
	pagedStrategy       = 1
	// The superblock's extension holds five kinds of message at most, each small.
	maxExtensionBytes  = 16 << 10
	maxExtensionChunks = 16
)

// fields reads little-endian numbers from the front of data. Past its end they are zero.
type fields struct{ data []byte }

func (f *fields) bytes(n uint64) []byte {
	taken := f.data[:min(n, uint64(len(f.data)))]
	f.data = f.data[len(taken):]
	return taken
}

func (f *fields) number(width uint64) uint64 {
	var wide [8]byte
	copy(wide[:], f.bytes(width))
	return binary.LittleEndian.Uint64(wide[:])
}

// superblockReader keeps the first error of reading. Damage is left for libhdf5 to report.
type superblockReader struct {
	size, base                int64
	read                      func(dst []byte, offset int64) error
	addressBytes, lengthBytes uint64
	err                       error
}

// at returns as much of a stretch as the file has. An undefined address has nothing.
func (r *superblockReader) at(address, length uint64) *fields {
	if left := uint64(r.size - r.base); r.err == nil && address < left && (r.addressBytes == 0 || address != 1<<(8*r.addressBytes)-1) {
		data := make([]byte, min(length, left-address, maxExtensionBytes))
		r.err = r.read(data, r.base+int64(address))
		return &fields{data}
	}
	return &fields{}
}

// markOf takes a file that it cannot read for closed, and leaves the error to its readers.
func markOf(file io.ReaderAt, size int64) Mark {
	const writing, swmr, oldFlagsAt, flagsAt = 1, 4, 20, 11
	read := func(dst []byte, offset int64) error {
		_, err := file.ReadAt(dst, offset)
		return err
	}
	var start [oldFlagsAt + 1]byte
	if base, err := findSignature(size, read); err != nil || read(start[:], base) != nil {
		return Closed
	}
	version, flags := start[len(signature)], start[flagsAt]
	if version < 2 {
		flags = start[oldFlagsAt]
	}
	switch {
	case version >= 3 && flags&swmr != 0:
		return SWMR
	case flags == writing: // libhdf5 1.6 left a second bit beside this one in every file
		return Plain
	}
	return Closed
}

// statedEnd is where the superblock says that the file ends. One of several members does not say.
func statedEnd(file io.ReaderAt, size int64) (end uint64, stated bool) {
	r := &superblockReader{size: size, read: func(dst []byte, offset int64) error {
		_, err := file.ReadAt(dst, offset)
		return err
	}}
	if r.base, r.err = findSignature(size, r.read); r.err != nil {
		return 0, false
	}
	s := r.superblock()
	return s.end, r.err == nil && s.driver == ""
}

func readSuperblock(ctx context.Context, file File) (s superblock, err error) {
	r := &superblockReader{size: file.Info().Size, read: func(dst []byte, offset int64) error { return file.ReadMetadata(ctx, dst, offset) }}
	if r.base, err = signatureOf(ctx, file); err != nil {
		return s, err
	}
	s = r.superblock()
	return s, r.err
}

// PageBytes is the size of a file's pages, if its start tells of any.
func PageBytes(start []byte) (bytes int64) {
	r := &superblockReader{size: int64(len(start)), read: func(dst []byte, offset int64) error {
		copy(dst, start[offset:])
		return nil
	}}
	if r.base, r.err = findSignature(r.size, r.read); r.err != nil {
		return 0
	}
	return int64(r.superblock().pageBytes)
}

func (r *superblockReader) superblock() (s superblock) {
	f := r.at(uint64(len(signature)), 128)
	version := f.number(1)
	if version < 2 {
		f.bytes(4)
	}
	r.addressBytes, r.lengthBytes = f.number(1), f.number(1)
	if f.bytes(1); version < 2 {
		f.bytes(8 + 4*version)
	}
	storedBase, extension := f.number(r.addressBytes), f.number(r.addressBytes)
	s.end = f.number(r.addressBytes) - storedBase + uint64(r.base)
	if version < 2 {
		f = r.at(f.number(r.addressBytes), maxExtensionBytes)
		f.bytes(4)
		length := f.number(4)
		s.driver, s.driverInfo = string(f.bytes(8)), f.bytes(length)
	} else if f = r.message(extension, driverInfoMessage); f != nil {
		f.bytes(1)
		s.driver = string(f.bytes(8))
		s.driverInfo = f.bytes(f.number(2))
	}
	if version >= 2 {
		if f = r.message(extension, fileSpaceMessage); f != nil && f.number(1) == 1 && f.number(1) == pagedStrategy {
			f.bytes(1 + r.lengthBytes) // whether free space persists, and from what size on
			s.pageBytes = f.number(r.lengthBytes)
		}
	}
	return s
}

// message finds one in an object header of either version, or returns nil.
func (r *superblockReader) message(header, wanted uint64) *fields {
	f := r.at(header, maxExtensionBytes)
	kindBytes, afterLength, framing := uint64(2), uint64(4), uint64(0)
	var length uint64
	if bytes.HasPrefix(f.data, []byte("OHDR")) {
		f.bytes(5)
		flags := f.number(1)
		f.bytes(flags>>5&1*16 + flags>>4&1*4) // times, and limits on attributes
		length = f.number(1 << (flags & 3))
		kindBytes, afterLength, framing = 1, 1+flags>>2&1*2, 4
	} else {
		f.bytes(8)
		length = f.number(4)
		f.bytes(4)
	}
	chunks := []*fields{{f.bytes(length)}}
	for i := 0; i < min(len(chunks), maxExtensionChunks); i++ {
		for f := chunks[i]; len(f.data) > 0; {
			kind, length := f.number(kindBytes), f.number(2)
			f.bytes(afterLength)
			switch body := (&fields{f.bytes(length)}); {
			case kind == wanted:
				return body
			case kind == continuationMessage && len(chunks) < maxExtensionChunks:
				chunks = append(chunks, r.at(body.number(r.addressBytes)+framing, body.number(r.lengthBytes)-2*framing))
			}
		}
	}
	return nil
}
