#include "serial.h"

enum { LITERALS_PER_PEEK = PEEK_BITS / TABLE_BITS };

// Reports whether there were as many common literals as one peek holds.
INLINE bool decode_common_literals(const block_codes *codes, input *in, output *out)
{
	uint64_t bits = peek(in);
#pragma GCC unroll 8
	for (unsigned i = 0; i < LITERALS_PER_PEEK; i++) {
		entry e = codes->tables[LITERALS_AND_LENGTHS][bits % TABLE_ENTRIES];
		uint8_t literal = base_of(e);
		if (e & (ENTRY_IS_RARE | ENTRY_IS_LENGTH) || put_bytes(out, &literal, 1) != INFLATE_OK)
			return false;
		bits >>= width_of(e);
		in->position += width_of(e);
	}
	return true;
}

INLINE inflate_status decode_literal_or_match(const block_codes *codes, input *in, output *out)
{
	uint64_t bits = peek(in);
	entry first = find_entry(codes, LITERALS_AND_LENGTHS, bits);
	in->position += width_of(first);
	if (!(first & ENTRY_IS_LENGTH)) {
		uint8_t literal = base_of(first);
		return put_bytes(out, &literal, 1);
	}
	unsigned length = value_of(first, bits);
	if (UNLIKELY(length < SHORTEST_MATCH))
		return status_at_end_of_block(length);
	bits >>= width_of(first);
	entry second = find_entry(codes, DISTANCES, bits);
	in->position += width_of(second);
	return put_match(out, length, value_of(second, bits));
}

inflate_status inflate_serially(const block_codes *codes, input *shared_in, output *shared_out, size_t position)
{
	// Copies stay in registers, since no byte that is written can be a part of them.
	input in = *shared_in;
	output out = *shared_out;
	inflate_status status = INFLATE_OK;
	while (status == INFLATE_OK && in.position < position) {
		if (!decode_common_literals(codes, &in, &out))
			status = decode_literal_or_match(codes, &in, &out);
	}
	*shared_in = in;
	*shared_out = out;
	return status;
}
