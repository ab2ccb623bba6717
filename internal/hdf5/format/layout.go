package format

import "fmt"

// IndexKind is a kind of chunk index, numbered as in the layout message.
type IndexKind uint8

// The kinds of chunk index.
const (
	Btree1Index IndexKind = iota
	SingleIndex
	ImplicitIndex
	FixedIndex
	ExtensibleIndex
	Btree2Index
)

// indexParameterBytes of the layout message repeat what the index's own header says.
var indexParameterBytes = [...]uint64{FixedIndex: 1, ExtensibleIndex: 5, Btree2Index: 6}

const (
	// Classes of layout.
	compactClass    = 0
	contiguousClass = 1
	chunkedClass    = 2

	// Flags of a layout message from version 4.
	singleIsFiltered = 0x02
	knownLayoutFlags = 0x03
)

// ChunkIndex returns the kind and address of the index of the dataset whose object header is at an
// address. The dataset's chunks must have the given shape.
func (r *Reader) ChunkIndex(header uint64, chunk []int64) (kind IndexKind, address uint64, _ error) {
	message, found, err := r.findMessage(header, layoutMessage)
	if err != nil {
		return 0, 0, err
	}
	if !found {
		return 0, 0, Damaged("the object header at address %d has no layout", header)
	}
	return parseChunkedLayout(message, chunk)
}

func parseChunkedLayout(message Fields, chunk []int64) (kind IndexKind, address uint64, _ error) {
	var class, flags, dimensions uint64
	dimensionBytes := uint64(4)
	version := message.Uint(1)
	switch version {
	case 1, 2:
		dimensions, class = message.Uint(1), message.Uint(1)
		message.Skip(5)
		address = message.Address()
	case 3:
		class, dimensions, address = message.Uint(1), message.Uint(1), message.Address()
	case 4, 5:
		class, flags, dimensions, dimensionBytes = message.Uint(1), message.Uint(1), message.Uint(1), message.Uint(1)
	default:
		return 0, 0, fmt.Errorf("the chunk index has a layout message of unknown version %d", version)
	}
	// The last dimension is the size of an element.
	matches := class == chunkedClass && dimensions == uint64(len(chunk))+1 && dimensionBytes <= 8
	for _, size := range chunk {
		matches = matches && message.Uint(dimensionBytes) == uint64(size)
	}
	if !matches {
		return 0, 0, Damaged("the layout is not one of chunks of %v", chunk)
	}
	message.Skip(dimensionBytes)
	if version >= 4 {
		kind = IndexKind(message.Uint(1))
		if kind == Btree1Index || kind > Btree2Index || flags&^knownLayoutFlags != 0 {
			return 0, 0, Damaged("the layout has index type %d and flags %#x", kind, flags)
		}
		message.Skip(indexParameterBytes[kind])
		if kind == SingleIndex && flags&singleIsFiltered != 0 {
			message.Skip(message.reader.LengthBytes + 4)
		}
		address = message.Address()
	}
	if message.overrun {
		return 0, 0, Damaged("the layout message is cut short")
	}
	return kind, address, nil
}
