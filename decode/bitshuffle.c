// A block has a row for each bit of an element, lowest first. Byte j of a row,
// its column, holds that bit of elements 8j to 8j+7. Eight rows make a plane:
// one byte of every element.
#include "kernel.h"

enum {
	TILE_COLUMNS = 64,
	TILE_ELEMENTS = 8 * TILE_COLUMNS,
	TILE_PLANES = 32, // 16 KiB, which leaves room in L1 for the input
};

// Transposing 8x8 bits takes three rounds, at distances 1, 2 and 4. Each swaps
// the bits under this mask in one row with their neighbours in another.
SPECIALISED uint8_t swap_mask(int distance)
{
	return distance == 1 ? 0x55 : distance == 2 ? 0x33 : 0x0f;
}

static void plane_portable(uint8_t *restrict dst, const uint8_t *restrict rows, size_t columns, size_t stride)
{
	for (size_t j = 0; j < columns; j++) {
		uint8_t v[8];
#pragma GCC unroll 8
		for (int k = 0; k < 8; k++)
			v[k] = rows[k * stride + j];
#pragma GCC unroll 3
		for (int round = 0, distance = 1; round < 3; round++, distance *= 2)
#pragma GCC unroll 8
			for (int k = 0; k < 8; k++)
				if (!(k & distance)) {
					uint8_t differ = (v[k] >> distance ^ v[k + distance]) & swap_mask(distance);
					v[k] ^= differ << distance;
					v[k + distance] ^= differ;
				}
#pragma GCC unroll 8
		for (int k = 0; k < 8; k++)
			dst[8 * j + k] = v[k];
	}
}

#ifdef AVX2
#include "transpose.h"

SPECIALISED AVX2 void transpose_bits(__m256i v[8])
{
#pragma GCC unroll 3
	for (int round = 0, distance = 1; round < 3; round++, distance *= 2)
#pragma GCC unroll 8
		for (int k = 0; k < 8; k++)
			if (!(k & distance)) {
				__m256i differ = (_mm256_srli_epi16(v[k], distance) ^ v[k + distance]) & _mm256_set1_epi8(swap_mask(distance));
				v[k] ^= _mm256_slli_epi16(differ, distance);
				v[k + distance] ^= differ;
			}
}

// Needs 32 columns or more. The last step overlaps the one before it.
static AVX2 void plane_avx2(uint8_t *dst, const uint8_t *rows, size_t columns, size_t stride)
{
	for (size_t next = 0; next < columns; next += 32) {
		size_t j = next + 32 <= columns ? next : columns - 32;
		__m256i v[8];
		load_rows(v, rows + j, 8, stride);
		transpose_bits(v);
		transpose_bytes(v, 8);
		store_transposed(dst + 8 * j, v, 8);
	}
}

// Needs 64 columns or more. Interleaving makes each column a 64-bit word, and
// GFNI transposes a word's bits by using it as a matrix, last row first.
__attribute__((target("avx512bw,avx512vbmi,gfni")))
static void plane_gfni(uint8_t *dst, const uint8_t *rows, size_t columns, size_t stride)
{
	// Interleaving stays within a lane, so pairs of columns are dealt to the four lanes first.
	static const uint8_t deal[64] = {
		0, 1, 8, 9, 16, 17, 24, 25, 32, 33, 40, 41, 48, 49, 56, 57,
		2, 3, 10, 11, 18, 19, 26, 27, 34, 35, 42, 43, 50, 51, 58, 59,
		4, 5, 12, 13, 20, 21, 28, 29, 36, 37, 44, 45, 52, 53, 60, 61,
		6, 7, 14, 15, 22, 23, 30, 31, 38, 39, 46, 47, 54, 55, 62, 63,
	};
	const __m512i each_bit = _mm512_set1_epi64(0x8040201008040201);
	for (size_t next = 0; next < columns; next += 64) {
		size_t j = next + 64 <= columns ? next : columns - 64;
		__m512i v[4][8];
#pragma GCC unroll 8
		for (int k = 0; k < 8; k++)
			v[0][k] = _mm512_permutexvar_epi8(_mm512_loadu_si512(deal), _mm512_loadu_si512(rows + (7 - k) * stride + j));
#pragma GCC unroll 3
		for (int round = 0; round < 3; round++)
#pragma GCC unroll 4
			for (int k = 0; k < 4; k++) {
				v[round + 1][2 * k] = _mm512_unpacklo_epi8(v[round][k], v[round][k + 4]);
				v[round + 1][2 * k + 1] = _mm512_unpackhi_epi8(v[round][k], v[round][k + 4]);
			}
#pragma GCC unroll 8
		for (int k = 0; k < 8; k++)
			_mm512_storeu_si512(dst + 8 * j + 64 * k, _mm512_gf2p8affine_epi64_epi8(each_bit, v[3][k], 0));
	}
}
#endif

static void gather_plane(uint8_t *dst, const uint8_t *rows, size_t columns, size_t stride, bool avx2, bool gfni)
{
#ifdef AVX2
	if (gfni && columns >= 64) {
		plane_gfni(dst, rows, columns, stride);
		return;
	}
	if (avx2 && columns >= 32) {
		plane_avx2(dst, rows, columns, stride);
		return;
	}
#endif
	plane_portable(dst, rows, columns, stride);
}

// Output is seldom in the cache, and comes in bursts. Fetching it ahead hides the
// wait behind the arithmetic. A prefetch past the end of the buffer is harmless.
SPECIALISED void prefetch_output(const uint8_t *out)
{
	enum { AHEAD = 2048, LINE = 64 };
	for (size_t i = 0; i < TILE_ELEMENTS; i += LINE)
		__builtin_prefetch((const void *)((uintptr_t)out + AHEAD + i), 1);
}

void decode_unshuffle_bits(uint8_t *dst, const uint8_t *src, size_t count, size_t size, bool avx2, bool gfni)
{
	size_t stride = count / 8;
	if (size == 1) {
		gather_plane(dst, src, stride, stride, avx2, gfni);
		return;
	}
	_Alignas(64) uint8_t tile[TILE_PLANES * TILE_ELEMENTS];
	for (size_t j = 0; j < stride; j += TILE_COLUMNS) {
		size_t columns = stride - j < TILE_COLUMNS ? stride - j : TILE_COLUMNS;
		uint8_t *out = dst + 8 * j * size;
		if (size <= TILE_PLANES) {
			for (size_t plane = 0; plane < size; plane++) {
				prefetch_output(out + plane * TILE_ELEMENTS);
				gather_plane(tile + plane * TILE_ELEMENTS, src + plane * count + j, columns, stride, avx2, gfni);
			}
			decode_unshuffle(out, tile, 8 * columns, size, TILE_ELEMENTS, avx2);
			continue;
		}
		for (size_t plane = 0; plane < size; plane++) {
			gather_plane(tile, src + plane * count + j, columns, stride, avx2, gfni);
			for (size_t i = 0; i < 8 * columns; i++)
				out[i * size + plane] = tile[i];
		}
	}
}
