package source

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
	"testing"

	"h5fuse/internal/hdf5/format"
)

const (
	// groupAddress is just past a superblock of version 2.
	groupAddress = 48
	// maxHeaderReads are for the superblock and the group's object header.
	maxHeaderReads = 64
)

// circularGroup has a symbol table whose node is twice its own child.
func circularGroup() []byte {
	words := func(start string, all ...uint64) (data []byte) {
		data, _ = binary.Append([]byte(start), binary.LittleEndian, all)
		return data
	}
	const symbolTableMessage, node = 0x11, groupAddress + 40
	return slices.Concat(
		words(format.Signature+"\x02\x08\x08\x00", 0, format.Undefined, 0, groupAddress), make([]byte, format.ChecksumBytes),
		words("", 1, 24, symbolTableMessage|16<<16, node, 0),
		words("TREE\x00\x01\x02\x00", 0, 0, 0, node, 0, node),
	)
}

func countSymbolReads(t *testing.T, file []byte) int64 {
	var reads atomic.Int64
	readAt := func(dst []byte, offset int64) error {
		reads.Add(1)
		if copy(dst, file[offset:]) < len(dst) {
			t.Errorf("%d bytes at %d lie outside the file", len(dst), offset)
		}
		return nil
	}
	superblock, err := format.ReadSuperblock(readAt, int64(len(file)), 0)
	if err != nil {
		t.Fatal(err)
	}
	fetchSymbols(superblock.Reader(), groupAddress)
	return reads.Load()
}

func TestSymbolsAreFetchedDownTheTreeUpToTheLimit(t *testing.T) {
	if reads := countSymbolReads(t, circularGroup()); reads < maxFetchedNodes {
		t.Errorf("only %d reads were made", reads)
	}
}

func FuzzSymbolsTakeBoundedReadsInsideTheFile(f *testing.F) {
	f.Add(circularGroup())
	f.Fuzz(func(t *testing.T, file []byte) {
		if reads := countSymbolReads(t, file); reads > maxFetchedNodes+maxHeaderReads {
			t.Errorf("%d reads were made", reads)
		}
	})
}
