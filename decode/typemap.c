#include <string.h>

#include "kernel.h"

SPECIALISED void reverse(uint8_t *number, size_t width)
{
	if (width == 2) {
		uint16_t v;
		memcpy(&v, number, 2);
		v = __builtin_bswap16(v);
		memcpy(number, &v, 2);
	} else if (width == 4) {
		uint32_t v;
		memcpy(&v, number, 4);
		v = __builtin_bswap32(v);
		memcpy(number, &v, 4);
	} else if (width == 8 || width == 16) {
		uint64_t low, high;
		memcpy(&low, number, 8);
		memcpy(&high, number + width - 8, 8);
		low = __builtin_bswap64(low);
		high = __builtin_bswap64(high);
		memcpy(number, &high, 8);
		memcpy(number + width - 8, &low, 8);
	} else {
		for (size_t i = 0, j = width - 1; i < j; i++, j--) {
			uint8_t v = number[i];
			number[i] = number[j];
			number[j] = v;
		}
	}
}

SPECIALISED void reverse_each(uint8_t *data, size_t count, size_t width, size_t stride)
{
	for (size_t i = 0; i < count; i++)
		reverse(data + i * stride, width);
}

static void swap_run_portable(uint8_t *data, size_t count, size_t width)
{
	switch (width) {
	case 2: reverse_each(data, count, 2, 2); break;
	case 4: reverse_each(data, count, 4, 4); break;
	case 8: reverse_each(data, count, 8, 8); break;
	case 16: reverse_each(data, count, 16, 16); break;
	default: reverse_each(data, count, width, width);
	}
}

static void swap_strided(uint8_t *data, size_t count, size_t width, size_t stride)
{
	switch (width) {
	case 2: reverse_each(data, count, 2, stride); break;
	case 4: reverse_each(data, count, 4, stride); break;
	case 8: reverse_each(data, count, 8, stride); break;
	case 16: reverse_each(data, count, 16, stride); break;
	default: reverse_each(data, count, width, stride);
	}
}

#ifdef AVX2
#include <immintrin.h>

// width is 2, 4, 8 or 16. Returns how many numbers it has done.
static AVX2 size_t swap_run_avx2(uint8_t *data, size_t count, size_t width)
{
	const __m128i ascending = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
	const __m256i order = _mm256_broadcastsi128_si256(_mm_xor_si128(ascending, _mm_set1_epi8(width - 1)));
	__m256i *vectors = (__m256i *)data;
	size_t vector_count = count * width / 32;
#pragma GCC unroll 4
	for (size_t i = 0; i < vector_count; i++)
		_mm256_storeu_si256(vectors + i, _mm256_shuffle_epi8(_mm256_loadu_si256(vectors + i), order));
	return vector_count * 32 >> __builtin_ctzl(width);
}
#endif

void decode_swap_run(uint8_t *data, size_t count, size_t width, bool avx2)
{
	size_t done = 0;
#ifdef AVX2
	if (avx2 && 16 % width == 0)
		done = swap_run_avx2(data, count, width);
#endif
	swap_run_portable(data + done * width, count - done, width);
}

void decode_swap_fields(uint8_t *data, size_t count, size_t size, const decode_swap *swaps, size_t swap_count, bool avx2)
{
	// A tile stays in the first-level cache while each swap passes over it.
	// A run shorter than LONG_RUN numbers does not repay a call per element.
	enum { TILE_BYTES = 16 << 10, LONG_RUN = 8 };
	size_t tile = TILE_BYTES / size + 1;
	for (size_t first = 0; first < count; first += tile) {
		size_t n = count - first < tile ? count - first : tile;
		for (const decode_swap *s = swaps; s < swaps + swap_count; s++) {
			uint8_t *field = data + first * size + s->offset;
			if (s->count >= LONG_RUN)
				for (size_t i = 0; i < n; i++)
					decode_swap_run(field + i * size, s->count, s->width, avx2);
			else
				for (size_t k = 0; k < s->count; k++)
					swap_strided(field + k * s->width, n, s->width, size);
		}
	}
}
