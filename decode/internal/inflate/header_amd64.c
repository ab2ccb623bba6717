#include "header.h"

// RFC 1951, section 3.2.6.
void inflate_build_fixed_codes(block_codes *codes)
{
	uint8_t literals_and_lengths[LITERAL_AND_LENGTH_SYMBOLS], distances[DISTANCE_SYMBOLS];
	memset(literals_and_lengths, 8, sizeof literals_and_lengths);
	memset(literals_and_lengths + 144, 9, 256 - 144);
	memset(literals_and_lengths + 256, 7, 280 - 256);
	memset(distances, 5, sizeof distances);
	inflate_build_codes(codes, literals_and_lengths, distances); // they are complete
}

// The rest of this file follows section 3.2.7. The lengths of the codewords are themselves given in a code, whose
// symbols are the lengths from 0 to 15, and three kinds of repetition.
enum { REPEAT_PREVIOUS = 16, FEW_ZEROS, MANY_ZEROS, HEADER_SYMBOLS };
enum { LONGEST_HEADER_CODEWORD = 7 };

static bool read_header_code(block_codes *codes, input *in)
{
	static const uint8_t order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
	uint8_t lengths[HEADER_SYMBOLS] = {0};
	unsigned count = 4 + read_bits(in, 4);
	for (unsigned i = 0; i < count; i++)
		lengths[order[i]] = read_bits(in, 3);
	return inflate_build_header_code(codes, lengths, HEADER_SYMBOLS, LONGEST_HEADER_CODEWORD);
}

INLINE size_t read_repetitions(input *in, unsigned symbol)
{
	switch (symbol) {
	case REPEAT_PREVIOUS: return 3 + read_bits(in, 2);
	case FEW_ZEROS: return 3 + read_bits(in, 3);
	default: return 11 + read_bits(in, 7);
	}
}

static bool read_lengths(const block_codes *codes, input *restrict in, uint8_t *restrict lengths, size_t count)
{
	size_t done = 0;
	while (done < count) {
		entry e = codes->tables[LITERALS_AND_LENGTHS][_bzhi_u32(peek(in), LONGEST_HEADER_CODEWORD)];
		in->position += width_of(e);
		unsigned symbol = base_of(e);
		if (symbol < REPEAT_PREVIOUS) {
			lengths[done++] = symbol;
			continue;
		}
		size_t repetitions = read_repetitions(in, symbol);
		if (repetitions > count - done)
			return false;
		if (symbol == REPEAT_PREVIOUS && done == 0)
			return false;
		memset(lengths + done, symbol == REPEAT_PREVIOUS ? lengths[done - 1] : 0, repetitions);
		done += repetitions;
	}
	return true;
}

// A code may be incomplete if it has one codeword of one bit, or none. The reserved symbols then take the other bits.
INLINE void complete_code(uint8_t *lengths, size_t count)
{
	unsigned sum = 0;
	for (size_t symbol = 0; symbol < count; symbol++)
		sum += lengths[symbol];
	if (sum <= 1)
		lengths[count - 1] = 1;
	if (sum == 0)
		lengths[count - 2] = 1;
}

bool inflate_read_dynamic_codes(block_codes *codes, input *in)
{
	size_t literal_and_length_count = 257 + read_bits(in, 5);
	size_t distance_count = 1 + read_bits(in, 5);
	if (literal_and_length_count > LITERAL_AND_LENGTH_SYMBOLS - RESERVED_SYMBOLS || distance_count > DISTANCE_SYMBOLS - RESERVED_SYMBOLS)
		return false;
	if (!read_header_code(codes, in))
		return false;
	// A repetition may run on from the one alphabet into the other.
	uint8_t both[LITERAL_AND_LENGTH_SYMBOLS + DISTANCE_SYMBOLS];
	if (!read_lengths(codes, in, both, literal_and_length_count + distance_count))
		return false;

	uint8_t literals_and_lengths[LITERAL_AND_LENGTH_SYMBOLS] = {0}, distances[DISTANCE_SYMBOLS] = {0};
	memcpy(literals_and_lengths, both, literal_and_length_count);
	memcpy(distances, both + literal_and_length_count, distance_count);
	complete_code(literals_and_lengths, LITERAL_AND_LENGTH_SYMBOLS);
	complete_code(distances, DISTANCE_SYMBOLS);
	return inflate_build_codes(codes, literals_and_lengths, distances);
}
