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
		for (int distance = 1; distance < 8; distance *= 2)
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
	for (int distance = 1; distance < 8; distance *= 2)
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
#endif

static void gather_plane(uint8_t *dst, const uint8_t *rows, size_t columns, size_t stride, bool avx2)
{
#ifdef AVX2
	if (avx2 && columns >= 32) {
		plane_avx2(dst, rows, columns, stride);
		return;
	}
#endif
	plane_portable(dst, rows, columns, stride);
}

void decode_unshuffle_bits(uint8_t *dst, const uint8_t *src, size_t count, size_t size, bool avx2)
{
	size_t stride = count / 8;
	if (size == 1) {
		gather_plane(dst, src, stride, stride, avx2);
		return;
	}
	_Alignas(64) uint8_t tile[TILE_PLANES * TILE_ELEMENTS];
	for (size_t j = 0; j < stride; j += TILE_COLUMNS) {
		size_t columns = stride - j < TILE_COLUMNS ? stride - j : TILE_COLUMNS;
		uint8_t *out = dst + 8 * j * size;
		if (size <= TILE_PLANES) {
			for (size_t plane = 0; plane < size; plane++)
				gather_plane(tile + plane * TILE_ELEMENTS, src + plane * count + j, columns, stride, avx2);
			decode_unshuffle(out, tile, 8 * columns, size, TILE_ELEMENTS, avx2);
			continue;
		}
		for (size_t plane = 0; plane < size; plane++) {
			gather_plane(tile, src + plane * count + j, columns, stride, avx2);
			for (size_t i = 0; i < 8 * columns; i++)
				out[i * size + plane] = tile[i];
		}
	}
}
