package chunkindex

import "h5fuse/internal/hdf5/format"

// walkFixed walks a fixed array: one data block, with a slot for each chunk of the maximum shape.
func walkFixed(r *format.Reader, g *grid, address uint64) error {
	filtered, header, err := r.ReadSigned("FAHD", address, 2+r.LengthBytes+r.AddressBytes)
	if err != nil {
		return err
	}
	slotBytes, pageBits, slots, blockAddress := header.Uint(1), header.Uint(1), header.Length(), header.Address()
	a, err := newArray(r, g, address, filtered, slotBytes, pageBits)
	if err != nil {
		return err
	}
	if !g.hasSlots(slots) || slots > 1<<maxSlotBits {
		return format.Damaged("its %d slots do not fit the dataset's maximum shape", slots)
	}
	if blockAddress == format.Undefined {
		return nil
	}
	if pages := a.pages(slots); pages > 0 {
		bitmap, end, err := a.readBlock("FADB", blockAddress, divideUp(pages, 8))
		if err != nil {
			return err
		}
		return a.walkPages(end, 0, slots, bitmap.Bytes(bitmap.Len()), 0)
	}
	block, _, err := a.readBlock("FADB", blockAddress, slots*slotBytes)
	if err == nil {
		a.walkSlots(block, 0)
	}
	return err
}
