package table

import "h5fuse/internal/fault"

const (
	// A block of rows takes about BlockBytes to read and render, and MaxBlockBytes if each is as long as any.
	BlockBytes    = 256 << 10
	MaxBlockBytes = 8 << 20
)

// ErrChanged means that a block no longer fits the room that was measured for it.
var ErrChanged = fault.New(fault.Transient, "the rows have changed since the file was opened")

// RowsPerBlock is a power of two, and comes with about the memory that so many rows take.
func RowsPerBlock(typical, most int64) (rows, bytes int64) {
	rows = 1
	for 2*rows*typical <= BlockBytes && 2*rows*most <= MaxBlockBytes {
		rows *= 2
	}
	return rows, 2 * rows * typical
}
