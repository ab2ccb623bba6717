#include "huffman.h"

enum { END_OF_BLOCK_SYMBOL = 256, LONGEST_MATCH_SYMBOL = 285, LONGEST_MATCH = 258 };

const uint8_t inflate_reversed_bytes[256] = {
	0x00, 0x80, 0x40, 0xc0, 0x20, 0xa0, 0x60, 0xe0, 0x10, 0x90, 0x50, 0xd0, 0x30, 0xb0, 0x70, 0xf0,
	0x08, 0x88, 0x48, 0xc8, 0x28, 0xa8, 0x68, 0xe8, 0x18, 0x98, 0x58, 0xd8, 0x38, 0xb8, 0x78, 0xf8,
	0x04, 0x84, 0x44, 0xc4, 0x24, 0xa4, 0x64, 0xe4, 0x14, 0x94, 0x54, 0xd4, 0x34, 0xb4, 0x74, 0xf4,
	0x0c, 0x8c, 0x4c, 0xcc, 0x2c, 0xac, 0x6c, 0xec, 0x1c, 0x9c, 0x5c, 0xdc, 0x3c, 0xbc, 0x7c, 0xfc,
	0x02, 0x82, 0x42, 0xc2, 0x22, 0xa2, 0x62, 0xe2, 0x12, 0x92, 0x52, 0xd2, 0x32, 0xb2, 0x72, 0xf2,
	0x0a, 0x8a, 0x4a, 0xca, 0x2a, 0xaa, 0x6a, 0xea, 0x1a, 0x9a, 0x5a, 0xda, 0x3a, 0xba, 0x7a, 0xfa,
	0x06, 0x86, 0x46, 0xc6, 0x26, 0xa6, 0x66, 0xe6, 0x16, 0x96, 0x56, 0xd6, 0x36, 0xb6, 0x76, 0xf6,
	0x0e, 0x8e, 0x4e, 0xce, 0x2e, 0xae, 0x6e, 0xee, 0x1e, 0x9e, 0x5e, 0xde, 0x3e, 0xbe, 0x7e, 0xfe,
	0x01, 0x81, 0x41, 0xc1, 0x21, 0xa1, 0x61, 0xe1, 0x11, 0x91, 0x51, 0xd1, 0x31, 0xb1, 0x71, 0xf1,
	0x09, 0x89, 0x49, 0xc9, 0x29, 0xa9, 0x69, 0xe9, 0x19, 0x99, 0x59, 0xd9, 0x39, 0xb9, 0x79, 0xf9,
	0x05, 0x85, 0x45, 0xc5, 0x25, 0xa5, 0x65, 0xe5, 0x15, 0x95, 0x55, 0xd5, 0x35, 0xb5, 0x75, 0xf5,
	0x0d, 0x8d, 0x4d, 0xcd, 0x2d, 0xad, 0x6d, 0xed, 0x1d, 0x9d, 0x5d, 0xdd, 0x3d, 0xbd, 0x7d, 0xfd,
	0x03, 0x83, 0x43, 0xc3, 0x23, 0xa3, 0x63, 0xe3, 0x13, 0x93, 0x53, 0xd3, 0x33, 0xb3, 0x73, 0xf3,
	0x0b, 0x8b, 0x4b, 0xcb, 0x2b, 0xab, 0x6b, 0xeb, 0x1b, 0x9b, 0x5b, 0xdb, 0x3b, 0xbb, 0x7b, 0xfb,
	0x07, 0x87, 0x47, 0xc7, 0x27, 0xa7, 0x67, 0xe7, 0x17, 0x97, 0x57, 0xd7, 0x37, 0xb7, 0x77, 0xf7,
	0x0f, 0x8f, 0x4f, 0xcf, 0x2f, 0xaf, 0x6f, 0xef, 0x1f, 0x9f, 0x5f, 0xdf, 0x3f, 0xbf, 0x7f, 0xff,
};

// RFC 1951, section 3.2.5: the first two groups of symbols have no extra bits, and each further group has one more.
static void describe_ranges(entry *meanings, unsigned count, unsigned group_size, unsigned base, entry flags)
{
	for (unsigned i = 0; i < count; i++) {
		unsigned group = i / group_size;
		unsigned extra_bits = group == 0 ? 0 : group - 1;
		meanings[i] = base << BASE_SHIFT | flags | extra_bits;
		base += 1 << extra_bits;
	}
}

void inflate_init_codes(block_codes *codes)
{
	entry *meanings = codes->meanings[LITERALS_AND_LENGTHS];
	for (unsigned literal = 0; literal < END_OF_BLOCK_SYMBOL; literal++)
		meanings[literal] = literal << BASE_SHIFT;
	meanings[END_OF_BLOCK_SYMBOL] = LENGTH_END_OF_BLOCK << BASE_SHIFT | ENTRY_IS_LENGTH;
	unsigned first_length = END_OF_BLOCK_SYMBOL + 1;
	describe_ranges(meanings + first_length, LONGEST_MATCH_SYMBOL - first_length, 4, SHORTEST_MATCH, ENTRY_IS_LENGTH);
	meanings[LONGEST_MATCH_SYMBOL] = LONGEST_MATCH << BASE_SHIFT | ENTRY_IS_LENGTH;
	for (unsigned reserved = LONGEST_MATCH_SYMBOL + 1; reserved < LITERAL_AND_LENGTH_SYMBOLS; reserved++)
		meanings[reserved] = LENGTH_RESERVED << BASE_SHIFT | ENTRY_IS_LENGTH;

	memset(codes->meanings[DISTANCES], 0, sizeof codes->meanings[DISTANCES]);
	describe_ranges(codes->meanings[DISTANCES], DISTANCE_SYMBOLS - RESERVED_SYMBOLS, 2, 1, 0);
}

// Reports whether every sequence of bits begins with exactly one codeword. Decoding relies on that.
static bool sort_symbols(canonical_code *code, const entry *meanings, const uint8_t *lengths, size_t count)
{
	unsigned codewords[LONGEST_CODEWORD + 1] = {0}; // by length
	for (size_t symbol = 0; symbol < count; symbol++)
		codewords[lengths[symbol]]++;

	unsigned next_index[LONGEST_CODEWORD + 1];
	int index = 0, codeword = 0;
	code->limits[0] = 0;
	for (unsigned length = 1; length <= LONGEST_CODEWORD; length++) {
		codeword *= 2;
		next_index[length] = index;
		code->offsets[length] = index - codeword;
		index += codewords[length];
		codeword += codewords[length];
		code->limits[length] = codeword << (LONGEST_CODEWORD - length);
	}
	if (codeword != 1 << LONGEST_CODEWORD)
		return false;

	next_index[0] = index; // unused symbols go to the end
	for (size_t symbol = 0; symbol < count; symbol++) {
		unsigned length = lengths[symbol];
		code->sorted[next_index[length]++] = meanings[symbol] + length + (length << CODEWORD_LENGTH_SHIFT);
	}
	return true;
}

// Starts with a table for no bits. Each further bit doubles the table, and adds the codewords of that length.
static void fill_table(block_codes *codes, alphabet which, unsigned table_bits, unsigned widest)
{
	const canonical_code *code = &codes->canonical[which];
	entry *table = codes->tables[which];
	entry rare = ENTRY_IS_RARE | which << BASE_SHIFT;
	table[0] = rare;
	const entry *next = code->sorted;
	for (unsigned length = 1; length <= table_bits; length++) {
		size_t half = (size_t)1 << (length - 1);
		memcpy(table + half, table, half * sizeof *table);
		unsigned step = 1 << (LONGEST_CODEWORD - length);
		for (unsigned padded = code->limits[length - 1]; padded < code->limits[length]; padded += step) {
			entry e = *next++;
			bool is_rare = width_of(e) > widest || ends_block(e);
			table[reverse_15_bits(padded)] = is_rare ? rare : e;
		}
	}
}

static bool build_code(block_codes *codes, alphabet which, const uint8_t *lengths, size_t count, unsigned table_bits, unsigned widest)
{
	if (!sort_symbols(&codes->canonical[which], codes->meanings[which], lengths, count))
		return false;
	fill_table(codes, which, table_bits, widest);
	return true;
}

bool inflate_build_header_code(block_codes *codes, const uint8_t *lengths, size_t count, unsigned table_bits)
{
	return build_code(codes, LITERALS_AND_LENGTHS, lengths, count, table_bits, table_bits);
}

// Frequencies are in parts of CERTAIN. A codeword of n bits suggests one of 2^-n.
enum { CERTAIN = 1 << LONGEST_CODEWORD };

INLINE unsigned frequency_of(unsigned length) { return length == 0 ? 0 : CERTAIN >> length; }

// The mean width of an alphabet's symbols, times CERTAIN.
static size_t mean_width(const entry *meanings, const uint8_t *lengths, size_t count)
{
	unsigned sum = 0;
	for (size_t symbol = 0; symbol < count; symbol++)
		sum += frequency_of(lengths[symbol]) * (lengths[symbol] + width_of(meanings[symbol]));
	return sum;
}

static size_t estimate_bits_per_1024_symbols(const block_codes *codes, const uint8_t *literals_and_lengths, const uint8_t *distances)
{
	size_t matches = 0;
	for (size_t symbol = END_OF_BLOCK_SYMBOL + 1; symbol < LITERAL_AND_LENGTH_SYMBOLS; symbol++)
		matches += frequency_of(literals_and_lengths[symbol]);
	size_t bits = mean_width(codes->meanings[LITERALS_AND_LENGTHS], literals_and_lengths, LITERAL_AND_LENGTH_SYMBOLS);
	bits += matches * mean_width(codes->meanings[DISTANCES], distances, DISTANCE_SYMBOLS) / CERTAIN;
	return 1024 * bits / (CERTAIN + matches);
}

bool inflate_build_codes(block_codes *codes, const uint8_t *literals_and_lengths, const uint8_t *distances)
{
	if (!build_code(codes, LITERALS_AND_LENGTHS, literals_and_lengths, LITERAL_AND_LENGTH_SYMBOLS, TABLE_BITS, WIDEST_LENGTH_IN_TABLE))
		return false;
	if (!build_code(codes, DISTANCES, distances, DISTANCE_SYMBOLS, TABLE_BITS, WIDEST_DISTANCE_IN_TABLE))
		return false;
	codes->bits_per_1024_symbols = estimate_bits_per_1024_symbols(codes, literals_and_lengths, distances);
	return true;
}
