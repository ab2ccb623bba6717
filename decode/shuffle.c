#include "kernel.h"

SPECIALISED void gather(uint8_t *restrict dst, const uint8_t *restrict src, size_t count, size_t size, size_t stride)
{
	for (size_t i = 0; i < count; i++)
		for (size_t plane = 0; plane < size; plane++)
			dst[i * size + plane] = src[plane * stride + i];
}

// One cache line of a plane at a time, so that wide elements fetch none twice.
static void gather_any_size(uint8_t *restrict dst, const uint8_t *restrict src, size_t count, size_t size, size_t stride)
{
	enum { TILE = 64 };
	for (size_t first = 0; first < count; first += TILE) {
		size_t end = count - first < TILE ? count : first + TILE;
		for (size_t plane = 0; plane < size; plane++)
#pragma GCC unroll 8
			for (size_t i = first; i < end; i++)
				dst[i * size + plane] = src[plane * stride + i];
	}
}

static void unshuffle_portable(uint8_t *restrict dst, const uint8_t *restrict src, size_t count, size_t size, size_t stride)
{
	switch (size) {
	case 2: gather(dst, src, count, 2, stride); break;
	case 4: gather(dst, src, count, 4, stride); break;
	case 8: gather(dst, src, count, 8, stride); break;
	case 16: gather(dst, src, count, 16, stride); break;
	default: gather_any_size(dst, src, count, size, stride);
	}
}

#ifdef AVX2
#include "transpose.h"

SPECIALISED AVX2 void gather_avx2(uint8_t *dst, const uint8_t *src, size_t count, size_t size, size_t stride)
{
	for (size_t i = 0; i < count; i += 32) {
		__m256i v[16];
		load_rows(v, src + i, size, stride);
		transpose_bytes(v, size);
		store_transposed(dst + i * size, v, size);
	}
}

// Builds elements of more than 8 bytes from 8 planes at a time. The last group
// overlaps the one before it when size is no multiple of 8.
static AVX2 void gather_wide_avx2(uint8_t *dst, const uint8_t *src, size_t count, size_t size, size_t stride)
{
	for (size_t i = 0; i < count; i += 32)
		for (size_t group = 0; group < size; group += 8) {
			size_t plane = group + 8 <= size ? group : size - 8;
			uint8_t *out = dst + i * size + plane;
			__m256i v[16];
			load_rows(v, src + plane * stride + i, 8, stride);
			transpose_bytes(v, 8);
#pragma GCC unroll 16
			for (size_t k = 0; k < 16; k++) {
				__m128i pair = k < 8 ? _mm256_castsi256_si128(v[k]) : _mm256_extracti128_si256(v[k - 8], 1);
				_mm_storel_epi64((__m128i *)(out + 2 * k * size), pair);
				_mm_storel_epi64((__m128i *)(out + (2 * k + 1) * size), _mm_unpackhi_epi64(pair, pair));
			}
		}
}

// Returns how many elements it has done.
static AVX2 size_t unshuffle_avx2(uint8_t *dst, const uint8_t *src, size_t count, size_t size, size_t stride)
{
	count -= count % 32;
	switch (size) {
	case 2: gather_avx2(dst, src, count, 2, stride); break;
	case 4: gather_avx2(dst, src, count, 4, stride); break;
	case 8: gather_avx2(dst, src, count, 8, stride); break;
	case 16: gather_avx2(dst, src, count, 16, stride); break;
	default:
		if (size < 8)
			return 0;
		gather_wide_avx2(dst, src, count, size, stride);
	}
	return count;
}
#endif

void decode_unshuffle(uint8_t *dst, const uint8_t *src, size_t count, size_t size, size_t stride, bool avx2)
{
	size_t done = 0;
#ifdef AVX2
	if (avx2)
		done = unshuffle_avx2(dst, src, count, size, stride);
#endif
	unshuffle_portable(dst + done * size, src + done, count - done, size, stride);
}
