package chunkindex

import (
	"math/bits"
	"slices"

	"h5fuse/internal/hdf5/format"
)

// Types of record in a version 2 B-tree.
const (
	plainChunkRecord    = 10
	filteredChunkRecord = 11
)

// btree2 is a version 2 B-tree. Records must rise and no node may be empty, so the walk ends at
// the first record of a node that it reaches twice.
type btree2 struct {
	*format.Reader
	grid                    *grid
	recordType, recordBytes uint64
	countBytes              uint64 // of a child's number of records
	levels                  []btree2Level
	previous                []uint64
}

// btree2Level has sizes that the file does not store, as they follow from the size of a node.
type btree2Level struct{ maxRecords, pointerBytes uint64 }

func walkBtree2(r *format.Reader, g *grid, address uint64) error {
	recordType, header, err := r.ReadSigned("BTHD", address, 12+r.AddressBytes+r.LengthBytes)
	if err != nil {
		return err
	}
	nodeBytes, recordBytes, depth := header.Uint(4), header.Uint(2), header.Uint(2)
	header.Skip(2) // when to split and merge
	root, records := header.Address(), header.Uint(2)
	t := btree2{Reader: r, grid: g, recordType: recordType, recordBytes: recordBytes}
	filtered := recordType == filteredChunkRecord
	if !filtered && recordType != plainChunkRecord || !fitsEntry(r, recordBytes-8*uint64(len(g.chunk)), filtered) || !t.sizeLevels(nodeBytes, depth) {
		return format.Damaged("the B-tree at address %d has impossible parameters", address)
	}
	if records == 0 && header.Length() == 0 {
		return nil
	}
	return t.walk(root, depth, records)
}

// sizeLevels tells whether a tree of that depth can be made of such nodes.
func (t *btree2) sizeLevels(nodeBytes, depth uint64) bool {
	bytesFor := func(count uint64) uint64 { return divideUp(uint64(bits.Len64(count)), 8) }
	var pointerBytes, subtreeRecords uint64
	for level := range depth + 1 {
		overhead := format.PrefixBytes + format.ChecksumBytes + pointerBytes
		records := (nodeBytes - min(nodeBytes, overhead)) / (t.recordBytes + pointerBytes)
		overflow, below := bits.Mul64(records+1, subtreeRecords)
		if records == 0 || overflow != 0 || below+records < below {
			return false
		}
		t.levels, subtreeRecords = append(t.levels, btree2Level{records, pointerBytes}), below+records
		if level == 0 {
			t.countBytes = bytesFor(records)
			pointerBytes = t.AddressBytes + t.countBytes
		} else {
			pointerBytes = t.AddressBytes + t.countBytes + bytesFor(subtreeRecords)
		}
	}
	return true
}

func (t *btree2) walk(address, depth, count uint64) error {
	level, signature := t.levels[depth], "BTIN"
	if depth == 0 {
		signature = "BTLF"
	}
	if count == 0 || count > level.maxRecords {
		return format.Damaged("the %s at address %d cannot have %d records", signature, address, count)
	}
	recordType, node, err := t.ReadSigned(signature, address, count*t.recordBytes+(count+1)*level.pointerBytes)
	if err != nil {
		return err
	}
	if recordType != t.recordType {
		return format.Damaged("the %s at address %d belongs to another B-tree", signature, address)
	}
	records := node.Part(count * t.recordBytes)
	for i := uint64(0); i <= count && err == nil; i++ {
		if depth > 0 {
			pointer := node.Part(level.pointerBytes)
			err = t.walk(pointer.Address(), depth-1, pointer.Uint(t.countBytes))
		}
		if i < count && err == nil {
			err = t.foundRecord(records.Part(t.recordBytes))
		}
	}
	return err
}

func (t *btree2) foundRecord(record format.Fields) error {
	position := t.grid.scratch
	entry := record.Part(t.recordBytes - 8*uint64(len(position)))
	for axis := range position {
		position[axis] = record.Uint(8)
	}
	if slices.Compare(t.previous, position) >= 0 {
		return format.Damaged("chunk %v is out of order", position)
	}
	t.previous = append(t.previous[:0], position...)
	if entry.Address() != format.Undefined {
		t.grid.found(position)
	}
	return nil
}
