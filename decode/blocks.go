package decode

import (
	"encoding/binary"
	"fmt"
)

// The LZ4 and bitshuffle filters frame a chunk alike, in big-endian numbers: its
// decoded size (8 bytes), that of a block (4), and each block after its length (4).
const (
	blockHeaderBytes = 12
	blockLengthBytes = 4
)

// cutBlockHeader refuses a chunk that decodes to more than limit bytes.
func cutBlockHeader(src []byte, limit int) (totalBytes, blockBytes int, blocks []byte, err error) {
	if len(src) < blockHeaderBytes {
		return 0, 0, nil, fmt.Errorf("%w: %d bytes cannot hold a header", errCorrupt, len(src))
	}
	total := binary.BigEndian.Uint64(src)
	if total > uint64(limit) {
		return 0, 0, nil, tooLong(limit)
	}
	return int(total), int(binary.BigEndian.Uint32(src[8:])), src[blockHeaderBytes:], nil
}

func cutBlock(blocks []byte) (block, rest []byte, err error) {
	if len(blocks) < blockLengthBytes {
		return nil, nil, fmt.Errorf("%w: a block is missing", errCorrupt)
	}
	length, rest := int(binary.BigEndian.Uint32(blocks)), blocks[blockLengthBytes:]
	if length > len(rest) {
		return nil, nil, fmt.Errorf("%w: a block has %d of %d bytes", errCorrupt, len(rest), length)
	}
	return rest[:length], rest[length:], nil
}

func checkBlockSize(got, want int) error {
	if got != want {
		return fmt.Errorf("%w: a block decodes to %d bytes instead of %d", errCorrupt, got, want)
	}
	return nil
}
