package chunkindex

import "h5fuse/internal/hdf5/format"

// walkImplicit serves a dataset whose chunks were all allocated at once. Nothing records which
// of them were written since, so all count.
func walkImplicit(_ *format.Reader, g *grid, _ uint64) error {
	if len(g.unlimitedAxes) > 0 {
		return format.Damaged("it is implicit, and the dataset is unlimited")
	}
	position := make([]uint64, len(g.count))
	for axis := 0; axis >= 0; {
		g.found(position)
		for axis = len(position) - 1; axis >= 0; axis-- {
			if position[axis]++; position[axis] < g.count[axis] {
				break
			}
			position[axis] = 0
		}
	}
	return nil
}
