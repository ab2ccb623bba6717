// Turning the symbols of a lane into bytes.
#ifndef H5FUSE_INFLATE_EXPAND_H
#define H5FUSE_INFLATE_EXPAND_H

#include "lanes.h"
#include "output.h"

typedef struct {
	// By symbol. The literals are the values as bytes, so that a run of them can be copied.
	uint16_t values[MAX_LANE_SYMBOLS + GROUP_SYMBOLS];
	uint8_t literals[MAX_LANE_SYMBOLS + GROUP_SYMBOLS + OVERSHOOT];
	// The indexes of the symbols that are lengths.
	uint16_t matches[MAX_LANE_SYMBOLS + GROUP_SYMBOLS];
	// For each byte, the positions of its set bits.
	uint16_t set_bits[256][8];
} expansion;

void inflate_init_expansion(expansion *x);

// Expands a lane's symbols from first up to end, and moves the input past them. The input must be at the first, which
// must not be a distance. The last is left if it is a length, since the lane lacks its distance.
inflate_status inflate_expand(expansion *x, const lane *l, size_t first, size_t end, input *in, output *out);

#endif
