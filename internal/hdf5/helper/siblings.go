package helper

import (
	"slices"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/format"
)

const (
	// leastSiblings make it worth looking for datasets that are alike.
	leastSiblings = 8
	// headerBytes hold the first block of a usual object header. libhdf5 guesses the same.
	headerBytes = 512
)

// siblings describes a batch of objects. libhdf5 takes ten times as long to open a dataset as we take to read its
// header. So it opens only the first of those whose headers differ in just the shape and the address.
type siblings struct {
	file    *openFile
	table   *typeTable
	headers *format.Reader // nil if libhdf5 is to open every object
	end     uint64         // of the addresses in use
	// ahead is what has been read from aheadAddress on.
	ahead        []byte
	aheadAddress uint64
	// typeIndexes are by format.PlainDataset.Common, for the datasets that libhdf5 has opened.
	typeIndexes map[string]int
}

func (f *openFile) newSiblings(count int, table *typeTable) *siblings {
	s := &siblings{file: f, table: table}
	if count < leastSiblings || f.source.grows || f.source.regions != nil {
		return s
	}
	headers := format.NewReader(s.read, f.addressBytes, f.lengthBytes).WithSmallHeaders()
	superblock, err := headers.Superblock()
	if err != nil {
		return s
	}
	if outdated, err := superblock.HasCacheImage(); outdated || err != nil {
		return s
	}
	s.headers, s.end, s.typeIndexes = headers, superblock.End, map[string]int{}
	return s
}

// read spares two of the three system calls that parsing a header would take.
func (s *siblings) read(dst []byte, address uint64) error {
	size := uint64(len(dst))
	if size > headerBytes || address >= s.end || s.end-address < headerBytes {
		return s.file.read(dst, address)
	}
	if address < s.aheadAddress || address+size > s.aheadAddress+uint64(len(s.ahead)) {
		ahead := slices.Grow(s.ahead[:0], headerBytes)[:headerBytes]
		s.ahead = nil
		if err := s.file.read(ahead, address); err != nil {
			return err
		}
		s.ahead, s.aheadAddress = ahead, address
	}
	copy(dst, s.ahead[address-s.aheadAddress:])
	return nil
}

func (s *siblings) describe(addr uint64) (_ hdf5.Object, typeIndex int) {
	if s.headers == nil {
		return s.file.describe(addr, s.table)
	}
	dataset, isPlain, _ := s.headers.PlainDataset(addr) // libhdf5 meets a failure again
	if !isPlain {
		return s.file.describe(addr, s.table)
	}
	if typeIndex, known := s.typeIndexes[dataset.Common]; known {
		if object, fits := s.objectOf(dataset, s.table.types[typeIndex]); fits {
			return object, typeIndex
		}
	}
	object, typeIndex := s.file.describe(addr, s.table)
	if object.Kind == hdf5.Dataset {
		s.typeIndexes[dataset.Common] = typeIndex
	}
	return object, typeIndex
}

// objectOf returns false if the sizes do not fit each other or the file. libhdf5 then has the last word.
func (s *siblings) objectOf(dataset format.PlainDataset, types *hdf5.Types) (_ hdf5.Object, fits bool) {
	object := hdf5.Object{Kind: hdf5.Dataset, Links: dataset.Links, Shape: dataset.Shape}
	if _, err := hdf5.Product(int64(max(types.Stored.Size, types.Converted.Size)), object.Shape); err != nil {
		return object, false
	}
	for _, length := range object.Shape {
		if length > hdf5.MaxBytes {
			return object, false
		}
	}
	if dataset.Address == format.Undefined {
		noteOpenAxes(&object, dataset.MaxShape)
		return object, true
	}
	size := uint64(object.Count() * int64(types.Stored.Size))
	offset, _, err := s.file.source.offsetOf(s.file.base + dataset.Address)
	object.Offset = offset
	return object, err == nil && size > 0 && size == dataset.StoredBytes && dataset.Address+size <= s.end
}
