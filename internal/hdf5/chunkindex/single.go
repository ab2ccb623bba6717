package chunkindex

import "h5fuse/internal/hdf5/format"

// walkSingle serves a dataset of one chunk, whose address stands in place of an index's.
func walkSingle(_ *format.Reader, g *grid, _ uint64) error {
	if !g.hasSlots(1) {
		return format.Damaged("it has a single chunk, and the dataset has more")
	}
	g.foundSlot(0)
	return nil
}
