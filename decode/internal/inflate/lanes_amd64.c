#include "lanes.h"

// The widest that follow each other in the tables are a distance, a length and a distance.
enum { SYMBOLS_PER_PEEK = 3 };
_Static_assert(SPENT_BITS + 2 * WIDEST_DISTANCE_IN_TABLE + WIDEST_LENGTH_IN_TABLE <= PEEK_BITS, "a peek holds its symbols");
_Static_assert(BATCH_SYMBOLS % SYMBOLS_PER_PEEK == 0, "a batch is whole peeks");
_Static_assert(sizeof(entry) == 1 << SPENT_BITS, "masked bits are an offset in bytes");

// What a lane keeps in registers.
typedef struct {
	// The top bit was set at the last peek, so the zeros above that bit count the bits consumed since.
	uint64_t bits;
	entry previous;
} cursor;

// What the lanes keep in memory.
typedef struct {
	const uint8_t *bytes;
	volatile size_t peeked_at[LANES]; // volatile leaves the registers to the cursors
	bool saw_end_of_block[LANES];
} progress;

INLINE uint64_t peek_marked(const uint8_t *bytes, size_t position) { return peek_unchecked(bytes, position) | (uint64_t)1 << 63; }

// Moves a lane on by what it has consumed and by skipped bits, and peeks there.
INLINE void refill(progress *p, unsigned which, cursor *c, unsigned skipped)
{
	size_t position = p->peeked_at[which] + _lzcnt_u64(c->bits) + skipped;
	p->peeked_at[which] = position;
	c->bits = peek_marked(p->bytes, position);
}

// The entry before chooses the table, so no branch depends on whether a symbol is a literal.
INLINE entry look_up(const block_codes *codes, const cursor *c)
{
	const char *table = (const char *)codes->tables + (c->previous & ENTRY_IS_LENGTH);
	__asm__("" : "+r"(table)); // keeps this addition from waiting for the bits
	return *(const entry *)(table + (c->bits & (TABLE_ENTRIES - 1) << SPENT_BITS));
}

INLINE void scan_symbol(scan *result, const block_codes *codes, progress *p, unsigned which, cursor *c, size_t index)
{
	lane *l = &result->lanes[which];
	l->bits[index] = c->bits;
	entry e = look_up(codes, c);
	if (UNLIKELY(e & ENTRY_IS_RARE)) {
		refill(p, which, c, 0);
		l->bits[index] = c->bits;
		e = find_rare_entry(&codes->canonical[base_of(e)], c->bits >> SPENT_BITS);
		p->saw_end_of_block[which] |= ends_block(e);
		refill(p, which, c, width_of(e));
	} else {
		c->bits >>= width_of(e);
	}
	l->entries[index] = e;
	c->previous = e;
}

INLINE bool is_near_end(const progress *p, const input *in)
{
	bool is_near = false;
#pragma GCC unroll 8
	for (unsigned which = 0; which < LANES; which++)
		is_near |= p->peeked_at[which] + END_MARGIN_BITS > 8 * in->size;
	return is_near;
}

// Lanes after the end of the block are not waited for.
INLINE bool has_gap(const scan *result, const progress *p)
{
#pragma GCC unroll 8
	for (unsigned which = 0; which + 1 < LANES; which++) {
		if (p->saw_end_of_block[which])
			return false;
		if (p->peeked_at[which] < result->lanes[which + 1].start)
			return true;
	}
	return false;
}

void inflate_scan(scan *result, const block_codes *codes, const input *in, size_t stride)
{
	progress p = {.bytes = in->bytes};
	cursor cursors[LANES];
#pragma GCC unroll 8
	for (unsigned which = 0; which < LANES; which++) {
		size_t start = in->position + which * stride;
		result->lanes[which].start = start;
		p.peeked_at[which] = start - SPENT_BITS; // a block's header has more bits than those
		cursors[which] = (cursor){.bits = peek_marked(in->bytes, start - SPENT_BITS)};
	}

	size_t symbols = 0;
	while (symbols + BATCH_SYMBOLS <= MAX_LANE_SYMBOLS && !is_near_end(&p, in) && has_gap(result, &p)) {
		for (size_t batch_end = symbols + BATCH_SYMBOLS; symbols < batch_end; symbols += SYMBOLS_PER_PEEK) {
#pragma GCC unroll 8
			for (unsigned i = 0; i < SYMBOLS_PER_PEEK; i++) {
#pragma GCC unroll 8
				for (unsigned which = 0; which < LANES; which++) {
					scan_symbol(result, codes, &p, which, &cursors[which], symbols + i);
					if (i + 1 == SYMBOLS_PER_PEEK)
						refill(&p, which, &cursors[which], 0);
				}
			}
		}
	}

	result->symbols = symbols;
	for (unsigned which = 0; which < LANES; which++)
		result->lanes[which].end = p.peeked_at[which] + SPENT_BITS;
}
