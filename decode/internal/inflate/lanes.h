// Looking up the symbols of a block at several places at once.
#ifndef H5FUSE_INFLATE_LANES_H
#define H5FUSE_INFLATE_LANES_H

#include "huffman.h"

enum {
	// More lanes would not fit in the registers.
	LANES = 4,
	// zlib ends a block after 16,384 literals and matches, so one scan covers a block of mostly literals.
	USUAL_LANE_SYMBOLS = 4400,
	MAX_LANE_SYMBOLS = 5120,
	// Symbols are read a group at a time, and so up to a group too far.
	GROUP_SYMBOLS = 32,

	// A lane keeps this many bits that it has already consumed. Masking the rest then gives a table's offset in bytes.
	SPENT_BITS = 2,

	// The ends of the input and of the lanes are checked once for a batch of symbols.
	BATCH_SYMBOLS = 24,
	// No batch starts this near to the end of the input.
	END_MARGIN_BITS = BATCH_SYMBOLS * WIDEST_SYMBOL + 64,
};

typedef struct {
	size_t start, end; // positions in the input
	entry entries[MAX_LANE_SYMBOLS + GROUP_SYMBOLS];
	uint32_t bits[MAX_LANE_SYMBOLS + GROUP_SYMBOLS]; // SPENT_BITS, and then each symbol's own
} lane;

typedef struct {
	lane lanes[LANES];
	size_t symbols; // in each lane
} scan;

// Starts the first lane at the input's position, and each other one stride bits later. It stops when each lane has
// reached the next, or sooner. The last lane must start at least END_MARGIN_BITS before the end of the input.
void inflate_scan(scan *result, const block_codes *codes, const input *in, size_t stride);

#endif
