package format

import "encoding/binary"

// Fields is the part of a structure that is still to be parsed. Each method takes a field from the
// front. A field beyond the end is empty or zero.
type Fields struct {
	data    []byte
	reader  *Reader // for the widths of addresses and lengths
	overrun bool    // a field was asked for beyond the end
}

// Len is the number of bytes left.
func (f *Fields) Len() uint64 { return uint64(len(f.data)) }

// Bytes takes size bytes.
func (f *Fields) Bytes(size uint64) []byte {
	if size > f.Len() {
		f.data, f.overrun = nil, true
		return nil
	}
	field := f.data[:size]
	f.data = f.data[size:]
	return field
}

// Skip passes over size bytes.
func (f *Fields) Skip(size uint64) { f.Bytes(size) }

// Part takes size bytes, to be parsed separately.
func (f *Fields) Part(size uint64) Fields {
	return Fields{data: f.Bytes(size), reader: f.reader}
}

// Uint takes a number of size bytes.
func (f *Fields) Uint(size uint64) uint64 { return littleEndian(f.Bytes(size)) }

// Length takes a number of the file's width for lengths.
func (f *Fields) Length() uint64 { return f.Uint(f.reader.LengthBytes) }

// Address takes an address, which may be Undefined.
func (f *Fields) Address() uint64 {
	size := f.reader.AddressBytes
	address := f.Uint(size)
	if address == 1<<(8*size)-1 {
		return Undefined
	}
	return address
}

// littleEndian returns the low 64 bits of a number of any width.
func littleEndian(field []byte) uint64 {
	if len(field) >= 8 {
		return binary.LittleEndian.Uint64(field)
	}
	var wide [8]byte
	copy(wide[:], field)
	return binary.LittleEndian.Uint64(wide[:])
}
