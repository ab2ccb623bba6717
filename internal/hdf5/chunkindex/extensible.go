package chunkindex

import (
	"math/bits"

	"h5fuse/internal/hdf5/format"
)

// extensibleArray keeps its first slots in an index block, and the rest in rows of data blocks.
// From one row to the next, the size of the blocks and their number double by turns. The index
// block points to the data blocks of the first rows, and to a super block for each later row.
type extensibleArray struct {
	array
	indexSlots  uint64
	offsetBytes uint64
}

// row starts at offset, which does not count the slots of the index block.
type row struct{ offset, blocks, blockSlots uint64 }

func walkExtensible(r *format.Reader, g *grid, address uint64) error {
	statisticsBytes := 6 * r.LengthBytes
	filtered, header, err := r.ReadSigned("EAHD", address, 6+statisticsBytes+r.AddressBytes)
	if err != nil {
		return err
	}
	slotBytes, slotBits, indexSlots := header.Uint(1), header.Uint(1), header.Uint(1)
	minBlockSlots, minSuperBlocks, pageBits := header.Uint(1), header.Uint(1), header.Uint(1)
	header.Skip(statisticsBytes)
	indexAddress := header.Address()
	base, err := newArray(r, g, address, filtered, slotBytes, pageBits)
	if err != nil {
		return err
	}
	rows, directRows := 1+int(slotBits)-bits.TrailingZeros64(minBlockSlots), 2*bits.TrailingZeros64(minSuperBlocks)
	if bits.OnesCount64(minBlockSlots) != 1 || bits.OnesCount64(minSuperBlocks) != 1 || slotBits > maxSlotBits || rows < directRows {
		return format.Damaged("the array at address %d has impossible parameters", address)
	}
	if len(g.unlimitedAxes) != 1 {
		return format.Damaged("it is an extensible array, and the dataset has %d unlimited axes", len(g.unlimitedAxes))
	}
	if indexAddress == format.Undefined {
		return nil
	}

	a := extensibleArray{base, indexSlots, divideUp(slotBits, 8)}
	pointers := 2*(minSuperBlocks-1) + uint64(rows-directRows)
	index, _, err := a.readBlock("EAIB", indexAddress, indexSlots*slotBytes+pointers*r.AddressBytes)
	if err != nil {
		return err
	}
	a.walkSlots(index.Part(indexSlots*slotBytes), 0)
	for i := 0; i < rows && err == nil; i++ {
		row := row{offset: minBlockSlots * (1<<i - 1), blocks: 1 << (i / 2), blockSlots: minBlockSlots << ((i + 1) / 2)}
		if i < directRows {
			err = a.walkRow(row, index.Part(row.blocks*r.AddressBytes), nil, false)
		} else if superAddress := index.Address(); superAddress != format.Undefined {
			err = a.walkSuperBlock(row, superAddress)
		}
	}
	return err
}

func (a *extensibleArray) walkSuperBlock(row row, address uint64) error {
	// The bitmap is sized in whole bytes for each data block, yet its bits are used without gaps.
	bitmapBytes := row.blocks * divideUp(a.pages(row.blockSlots), 8)
	block, _, err := a.readBlock("EASB", address, a.offsetBytes+bitmapBytes+row.blocks*a.AddressBytes)
	if err != nil {
		return err
	}
	if block.Uint(a.offsetBytes) != row.offset {
		return format.Damaged("the EASB at address %d is out of place", address)
	}
	bitmap := block.Bytes(bitmapBytes)
	return a.walkRow(row, block, bitmap, true)
}

func (a *extensibleArray) walkRow(row row, addresses format.Fields, bitmap []byte, inSuperBlock bool) error {
	pages, size := a.pages(row.blockSlots), a.offsetBytes
	if pages == 0 {
		size += row.blockSlots * a.slotBytes
	}
	for i := range row.blocks {
		address, offset := addresses.Address(), row.offset+i*row.blockSlots
		if address == format.Undefined {
			continue
		}
		block, end, err := a.readBlock("EADB", address, size)
		if err != nil {
			return err
		}
		// libhdf5 stores wrong offsets in the few data blocks that have no super block.
		if stored := block.Uint(a.offsetBytes); inSuperBlock && stored != offset {
			return format.Damaged("the EADB at address %d is out of place", address)
		}
		if pages == 0 {
			a.walkSlots(block, a.indexSlots+offset)
		} else if !inSuperBlock {
			return format.Damaged("the EADB at address %d has pages and no bitmap of them", address)
		} else if err := a.walkPages(end, a.indexSlots+offset, row.blockSlots, bitmap, i*pages); err != nil {
			return err
		}
	}
	return nil
}
