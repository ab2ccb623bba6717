// The Huffman codes of a block, and the decoding of one symbol.
#ifndef H5FUSE_INFLATE_HUFFMAN_H
#define H5FUSE_INFLATE_HUFFMAN_H

#include "input.h"

typedef enum { LITERALS_AND_LENGTHS, DISTANCES, ALPHABETS } alphabet;

enum {
	// The last two symbols of each alphabet are reserved. They may have codewords, but must not occur.
	LITERAL_AND_LENGTH_SYMBOLS = 288,
	DISTANCE_SYMBOLS = 32,
	RESERVED_SYMBOLS = 2,

	LONGEST_CODEWORD = 15,
	WIDEST_SYMBOL = LONGEST_CODEWORD + 13, // with its extra bits

	TABLE_BITS = 11,
	TABLE_ENTRIES = 1 << TABLE_BITS,
	// Wider symbols are kept out of the tables, so that one peek is enough for several lookups.
	WIDEST_LENGTH_IN_TABLE = 15,
	WIDEST_DISTANCE_IN_TABLE = 20,
};

// An entry describes a symbol:
//
//	bits 0-5    its width, which counts the codeword and the extra bits after it
//	bit 6       ENTRY_IS_RARE
//	bits 8-11   the length of its codeword
//	bit 13      ENTRY_IS_LENGTH
//	bits 16-31  its base value, to which the extra bits are added
typedef uint32_t entry;

enum {
	WIDTH_MASK = 63,
	CODEWORD_LENGTH_SHIFT = 8,
	CODEWORD_LENGTH_MASK = 15,
	BASE_SHIFT = 16,

	// The table does not have this symbol, so find_rare_entry has to be asked. The base value is the alphabet.
	ENTRY_IS_RARE = 1 << 6,
	// The symbol is the length of a match, and a distance follows. This is also the offset of the distances' table in bytes.
	ENTRY_IS_LENGTH_BIT = TABLE_BITS + 2,
	ENTRY_IS_LENGTH = 1 << ENTRY_IS_LENGTH_BIT,

	// The end of the block counts as a length that no match has, so that only matches need a test for it. So does a
	// reserved symbol, which ends the block with an error. A reserved distance is 0.
	LENGTH_END_OF_BLOCK = 0,
	LENGTH_RESERVED = 1,
	SHORTEST_MATCH = 3,
};

// A canonical code, in which the codewords of each length are consecutive numbers.
typedef struct {
	entry sorted[LITERAL_AND_LENGTH_SYMBOLS]; // by codeword
	// By length: the first codeword that is longer, padded to LONGEST_CODEWORD, and what turns a codeword into its index.
	uint16_t limits[LONGEST_CODEWORD + 1];
	int offsets[LONGEST_CODEWORD + 1];
} canonical_code;

typedef struct {
	entry tables[ALPHABETS][TABLE_ENTRIES]; // by the next bits of the input
	canonical_code canonical[ALPHABETS];
	entry meanings[ALPHABETS][LITERAL_AND_LENGTH_SYMBOLS]; // by symbol, without a codeword
	size_t bits_per_1024_symbols;                          // if each is as frequent as its codeword suggests
} block_codes;

void inflate_init_codes(block_codes *codes);

// Takes the length of each symbol's codeword, and reports whether those make complete codes.
bool inflate_build_codes(block_codes *codes, const uint8_t *literals_and_lengths, const uint8_t *distances);

// Does the same for the code of a block's header. That code uses the first 2^table_bits entries of the literals' table.
bool inflate_build_header_code(block_codes *codes, const uint8_t *lengths, size_t count, unsigned table_bits);

INLINE unsigned width_of(entry e) { return e & WIDTH_MASK; }

INLINE unsigned base_of(entry e) { return e >> BASE_SHIFT; }

// The bits begin with the symbol's codeword.
INLINE unsigned value_of(entry e, uint64_t bits)
{
	unsigned extra = _bzhi_u32(bits, width_of(e)) >> (e >> CODEWORD_LENGTH_SHIFT & CODEWORD_LENGTH_MASK);
	return base_of(e) + extra;
}

INLINE bool ends_block(entry e) { return (e & ENTRY_IS_LENGTH) && base_of(e) < SHORTEST_MATCH; }

INLINE inflate_status status_at_end_of_block(unsigned length) { return length == LENGTH_END_OF_BLOCK ? INFLATE_END_OF_BLOCK : INFLATE_CORRUPT; }

extern const uint8_t inflate_reversed_bytes[256];

// A codeword is stored from its highest bit on, so it is the reverse of the input's bits.
INLINE unsigned reverse_15_bits(unsigned bits) { return inflate_reversed_bytes[bits & 255] << 7 | inflate_reversed_bytes[bits >> 8 & 255] >> 1; }

// Finds any symbol, without the table.
INLINE entry find_rare_entry(const canonical_code *code, uint64_t bits)
{
	unsigned padded = reverse_15_bits(bits);
	__m256i copies = _mm256_set1_epi16(padded);
	__m256i limits = _mm256_loadu_si256((const __m256i *)code->limits);
	__m256i reached = _mm256_cmpeq_epi16(_mm256_max_epu16(limits, copies), copies);
	unsigned length = __builtin_popcount(_mm256_movemask_epi8(reached)) / sizeof(uint16_t);
	int codeword = padded >> (LONGEST_CODEWORD - length);
	return code->sorted[codeword + code->offsets[length]];
}

INLINE entry find_entry(const block_codes *codes, alphabet which, uint64_t bits)
{
	entry e = codes->tables[which][bits % TABLE_ENTRIES];
	if (UNLIKELY(e & ENTRY_IS_RARE))
		return find_rare_entry(&codes->canonical[which], bits);
	return e;
}

#endif
