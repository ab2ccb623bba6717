#include "expand.h"

void inflate_init_expansion(expansion *x)
{
	for (unsigned byte = 0; byte < 256; byte++) {
		uint16_t *next = x->set_bits[byte];
		for (unsigned rest = byte; rest != 0; rest &= rest - 1)
			*next++ = __builtin_ctz(rest);
	}
}

INLINE __m256i load_8(const uint32_t *words) { return _mm256_loadu_si256((const __m256i *)words); }

// Does what value_of does, for eight symbols.
INLINE __m256i values_of_8(const entry *entries, const uint32_t *symbol_bits)
{
	__m256i e = load_8(entries);
	__m256i widths = _mm256_and_si256(e, _mm256_set1_epi32(WIDTH_MASK));
	__m256i codeword_lengths = _mm256_and_si256(_mm256_srli_epi32(e, CODEWORD_LENGTH_SHIFT), _mm256_set1_epi32(CODEWORD_LENGTH_MASK));
	__m256i beyond_width = _mm256_sllv_epi32(_mm256_set1_epi32(-1), widths);
	__m256i bits = _mm256_andnot_si256(beyond_width, _mm256_srli_epi32(load_8(symbol_bits), SPENT_BITS));
	return _mm256_add_epi32(_mm256_srli_epi32(e, BASE_SHIFT), _mm256_srlv_epi32(bits, codeword_lengths));
}

// AVX2 packs the two halves of its vectors separately.
INLINE __m256i order_packed(__m256i packed) { return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)); }

INLINE __m256i values_of_16(const entry *entries, const uint32_t *bits)
{
	return order_packed(_mm256_packus_epi32(values_of_8(entries, bits), values_of_8(entries + 8, bits + 8)));
}

// Returns a bit for each symbol of a group that is a length.
INLINE uint32_t find_lengths(const entry *entries)
{
	uint32_t lengths = 0;
#pragma GCC unroll 4
	for (unsigned i = 0; i < GROUP_SYMBOLS; i += 8) {
		__m256i signs = _mm256_slli_epi32(load_8(entries + i), 31 - ENTRY_IS_LENGTH_BIT);
		lengths |= (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs)) << i;
	}
	return lengths;
}

// Appends the indexes of the lengths in the group that begins at first, and returns the new number of matches.
INLINE size_t list_matches(expansion *x, size_t matches, size_t first, uint32_t lengths)
{
#pragma GCC unroll 4
	for (unsigned i = 0; i < GROUP_SYMBOLS; i += 8) {
		uint8_t byte = lengths >> i;
		__m128i indexes = _mm_add_epi16(_mm_loadu_si128((const __m128i *)x->set_bits[byte]), _mm_set1_epi16(first + i));
		_mm_storeu_si128((__m128i *)(x->matches + matches), indexes);
		matches += __builtin_popcount(byte);
	}
	return matches;
}

// Fills the expansion, and returns the number of matches.
INLINE size_t evaluate(expansion *x, const entry *entries, const uint32_t *bits, size_t count)
{
	size_t matches = 0;
	for (size_t i = 0; i < count; i += GROUP_SYMBOLS) {
		__m256i low = values_of_16(entries + i, bits + i);
		__m256i high = values_of_16(entries + i + 16, bits + i + 16);
		uint32_t lengths = find_lengths(entries + i);
		if (UNLIKELY(count - i < GROUP_SYMBOLS))
			lengths = _bzhi_u32(lengths, count - i);
		_mm256_storeu_si256((__m256i *)(x->values + i), low);
		_mm256_storeu_si256((__m256i *)(x->values + i + 16), high);
		_mm256_storeu_si256((__m256i *)(x->literals + i), order_packed(_mm256_packus_epi16(low, high)));
		matches = list_matches(x, matches, i, lengths);
	}
	return matches;
}

// If it meets the end of the block, it lowers the count of symbols to end with that one.
INLINE inflate_status put_symbols(const expansion *x, size_t matches, size_t *count, output *out)
{
	size_t done = 0;
	for (size_t i = 0; i < matches; i++) {
		size_t match = x->matches[i];
		inflate_status status = put_padded_bytes(out, x->literals + done, match - done);
		if (UNLIKELY(status != INFLATE_OK))
			return status;
		unsigned length = x->values[match];
		if (UNLIKELY(length < SHORTEST_MATCH)) {
			*count = match + 1;
			return status_at_end_of_block(length);
		}
		status = put_match(out, length, x->values[match + 1]);
		if (UNLIKELY(status != INFLATE_OK))
			return status;
		done = match + 2;
	}
	return put_padded_bytes(out, x->literals + done, *count - done);
}

INLINE size_t total_width(const entry *entries, size_t count)
{
	unsigned sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += width_of(entries[i]);
	return sum;
}

inflate_status inflate_expand(expansion *x, const lane *l, size_t first, size_t end, input *in, output *shared_out)
{
	size_t count = end - first;
	if (count > 0 && l->entries[end - 1] & ENTRY_IS_LENGTH)
		count--;
	size_t matches = evaluate(x, l->entries + first, l->bits + first, count);

	output out = *shared_out; // stays in registers, since no byte that is written can be a part of it
	inflate_status status = put_symbols(x, matches, &count, &out);
	*shared_out = out;

	size_t unused = first + count;
	in->position = l->end - total_width(l->entries + unused, end - unused);
	return status;
}
