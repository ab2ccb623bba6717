package chunkindex

import "h5fuse/internal/hdf5/format"

// maxSlotBits keeps the sums of slots and of their bytes from overflowing. libhdf5 uses 32.
const maxSlotBits = 48

// array is what fixed and extensible arrays share: blocks of slots, cut into pages if large.
type array struct {
	*format.Reader
	grid                 *grid
	header               uint64
	filtered             uint64 // 0 or 1, repeated in every block
	slotBytes, pageSlots uint64
}

func newArray(r *format.Reader, g *grid, header, filtered, slotBytes, pageBits uint64) (array, error) {
	if filtered > 1 || !fitsEntry(r, slotBytes, filtered == 1) || pageBits == 0 || pageBits > maxSlotBits {
		return array{}, format.Damaged("the array at address %d has impossible parameters", header)
	}
	return array{r, g, header, filtered, slotBytes, 1 << pageBits}, nil
}

// readBlock returns the size bytes that follow a block's link to the header, and the block's end.
func (a *array) readBlock(signature string, address, size uint64) (body format.Fields, end uint64, err error) {
	filtered, body, err := a.ReadSigned(signature, address, a.AddressBytes+size)
	if err != nil {
		return format.Fields{}, 0, err
	}
	if filtered != a.filtered || body.Address() != a.header {
		return format.Fields{}, 0, format.Damaged("the %s at address %d belongs to another array", signature, address)
	}
	return body, address + format.PrefixBytes + a.AddressBytes + size + format.ChecksumBytes, nil
}

// pages is how many a data block of that many slots has: none, if it holds its slots itself.
func (a *array) pages(slots uint64) uint64 {
	if slots <= a.pageSlots {
		return 0
	}
	return divideUp(slots, a.pageSlots)
}

func (a *array) walkSlots(slots format.Fields, first uint64) {
	for slot := first; slots.Len() > 0; slot++ {
		if entry := slots.Part(a.slotBytes); entry.Address() != format.Undefined {
			a.grid.foundSlot(slot)
		}
	}
}

// walkPages reads those of the pages at address that the bitmap, from firstBit on, calls initialised.
func (a *array) walkPages(address, first, slots uint64, bitmap []byte, firstBit uint64) error {
	for page := range a.pages(slots) {
		if bit := firstBit + page; bitmap[bit/8]&(0x80>>(bit%8)) == 0 {
			continue
		}
		before := page * a.pageSlots
		body, err := a.ReadChecked(address+before*a.slotBytes+page*format.ChecksumBytes, min(a.pageSlots, slots-before)*a.slotBytes)
		if err != nil {
			return err
		}
		a.walkSlots(body, first+before)
	}
	return nil
}
