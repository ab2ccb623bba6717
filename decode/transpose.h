// The AVX2 transposition of n rows of 32 bytes, n a power of two from 2 to 16.
#ifndef H5FUSE_DECODE_TRANSPOSE_H
#define H5FUSE_DECODE_TRANSPOSE_H

#include "kernel.h"

#include <immintrin.h>

SPECIALISED AVX2 void load_rows(__m256i *v, const uint8_t *src, size_t n, size_t stride)
{
#pragma GCC unroll 16
	for (size_t k = 0; k < n; k++)
		v[k] = _mm256_loadu_si256((const __m256i *)(src + k * stride));
}

// Interleaves the two halves of the list log2(n) times, which leaves columns
// 0-15 in the low lanes of v and 16-31 in the high lanes.
SPECIALISED AVX2 void transpose_bytes(__m256i *v, size_t n)
{
#pragma GCC unroll 4
	for (int round = 0; round < __builtin_ctzl(n); round++) {
		__m256i next[16];
#pragma GCC unroll 8
		for (size_t k = 0; k < n / 2; k++) {
			next[2 * k] = _mm256_unpacklo_epi8(v[k], v[k + n / 2]);
			next[2 * k + 1] = _mm256_unpackhi_epi8(v[k], v[k + n / 2]);
		}
#pragma GCC unroll 16
		for (size_t k = 0; k < n; k++)
			v[k] = next[k];
	}
}

SPECIALISED AVX2 void store_transposed(uint8_t *dst, const __m256i *v, size_t n)
{
	__m256i *out = (__m256i *)dst;
#pragma GCC unroll 8
	for (size_t k = 0; k < n / 2; k++)
		_mm256_storeu_si256(out + k, _mm256_permute2x128_si256(v[2 * k], v[2 * k + 1], 0x20));
#pragma GCC unroll 8
	for (size_t k = 0; k < n / 2; k++)
		_mm256_storeu_si256(out + n / 2 + k, _mm256_permute2x128_si256(v[2 * k], v[2 * k + 1], 0x31));
}

#endif
