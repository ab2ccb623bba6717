// The compressed stream, as bits. The first bit of a byte is its lowest.
#ifndef H5FUSE_INFLATE_INPUT_H
#define H5FUSE_INFLATE_INPUT_H

#include <immintrin.h>
#include <stdbool.h>
#include <string.h>

#include "inflate.h"

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// A peek gives at least this many bits.
enum { PEEK_BITS = 57 };

typedef struct {
	const uint8_t *bytes;
	size_t size;
	size_t position; // in bits; it may pass the end, and the stream is then corrupt
} input;

// The caller must know that the eight bytes from this position on exist.
INLINE uint64_t peek_unchecked(const uint8_t *bytes, size_t position)
{
	uint64_t word;
	memcpy(&word, bytes + position / 8, sizeof word);
	return word >> position % 8;
}

// Bits beyond the end are zeros.
INLINE uint64_t peek(const input *in)
{
	size_t first = in->position / 8;
	if (UNLIKELY(first + sizeof(uint64_t) > in->size)) {
		uint64_t word = 0;
		for (size_t i = first; i < in->size; i++)
			word |= (uint64_t)in->bytes[i] << 8 * (i - first);
		return word >> in->position % 8;
	}
	return peek_unchecked(in->bytes, in->position);
}

INLINE unsigned read_bits(input *in, unsigned count)
{
	unsigned value = _bzhi_u32(peek(in), count);
	in->position += count;
	return value;
}

INLINE bool is_past_end(const input *in) { return in->position > 8 * in->size; }

INLINE size_t bytes_consumed(const input *in) { return (in->position + 7) / 8; }

#endif
