// Package inflate decodes DEFLATE (RFC 1951) faster than one symbol at a time.
//
// Measured numbers end in noise, which a compressor can store only as literals. An ordinary decoder then spends most of
// its time waiting: it cannot look up a symbol before it knows the length of the one before. This decoder reads a block
// in four lanes at once, whose lookups overlap in the processor.
//
// Only the first lane is known to start at a symbol. The others start at guessed bits, and read nonsense at first. But
// a Huffman code falls into step by itself, mostly within some dozens of symbols. Once the true decoding arrives at a
// bit where the next lane also began a literal or a length, the rest of that lane is certain to be right. A lane that
// never falls into step is not used, so a guess affects only the speed.
//
// The C files follow a block through those stages: header and huffman make its tables, lanes looks up its symbols,
// inflate joins the lanes, with serial for the gaps between them, and expand writes the bytes.
package inflate

import "errors"

var (
	// ErrCorrupt means that the stream is invalid, or ends too soon.
	ErrCorrupt = errors.New("the stream is corrupt")
	// ErrNoRoom means that the stream holds more than the buffer.
	ErrNoRoom = errors.New("the stream is longer than its buffer")
	// ErrNoMemory means that the decoder could not get its tables.
	ErrNoMemory = errors.New("out of memory")
)
