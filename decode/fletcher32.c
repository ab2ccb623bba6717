#include "kernel.h"

// The data is read as rows of 16 big-endian words, with both Fletcher sums kept
// per column. Those sums would overflow 32 bits after 361 rows.
enum { COLUMNS = 16, ROW_BYTES = 2 * COLUMNS, MAX_ROWS = 360 };

typedef struct {
	uint32_t first[COLUMNS], second[COLUMNS];
} column_sums;

static column_sums sum_portable(const uint8_t *data, size_t rows)
{
	column_sums sums = {0};
	for (; rows > 0; rows--, data += ROW_BYTES)
		// Left rolled, this is the loop that the compiler vectorizes.
#pragma GCC unroll 1
		for (int c = 0; c < COLUMNS; c++) {
			sums.first[c] += (uint16_t)(data[2 * c] << 8 | data[2 * c + 1]);
			sums.second[c] += sums.first[c];
		}
	return sums;
}

#ifdef AVX2
#include <immintrin.h>

static AVX2 column_sums sum_avx2(const uint8_t *data, size_t rows)
{
	// Widens 8 big-endian words, present in both lanes, to 32 bits.
	const __m256i widen = _mm256_setr_epi8(
		1, 0, -1, -1, 3, 2, -1, -1, 5, 4, -1, -1, 7, 6, -1, -1,
		9, 8, -1, -1, 11, 10, -1, -1, 13, 12, -1, -1, 15, 14, -1, -1);
	__m256i first[2] = {0}, second[2] = {0};
	for (; rows > 0; rows--, data += ROW_BYTES)
		for (int half = 0; half < 2; half++) {
			__m256i words = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)data + half));
			first[half] = _mm256_add_epi32(first[half], _mm256_shuffle_epi8(words, widen));
			second[half] = _mm256_add_epi32(second[half], first[half]);
		}
	column_sums sums;
	for (int half = 0; half < 2; half++) {
		_mm256_storeu_si256((__m256i *)sums.first + half, first[half]);
		_mm256_storeu_si256((__m256i *)sums.second + half, second[half]);
	}
	return sums;
}
#endif

static column_sums sum_columns(const uint8_t *data, size_t rows, bool avx2)
{
#ifdef AVX2
	if (avx2)
		return sum_avx2(data, rows);
#endif
	return sum_portable(data, rows);
}

// libhdf5 sums in ones' complement: a positive multiple of 65535 is 65535, not 0.
static uint64_t reduce(uint64_t sum)
{
	return sum == 0 ? 0 : (sum - 1) % 65535 + 1;
}

uint32_t decode_fletcher32(const uint8_t *data, size_t length, bool avx2)
{
	uint64_t first = 0, second = 0;
	while (length >= ROW_BYTES) {
		size_t rows = length / ROW_BYTES < MAX_ROWS ? length / ROW_BYTES : MAX_ROWS;
		column_sums sums = sum_columns(data, rows, avx2);
		second += first * rows * COLUMNS;
		for (uint64_t c = 0; c < COLUMNS; c++) {
			first += sums.first[c];
			second += (uint64_t)sums.second[c] * COLUMNS - c * sums.first[c];
		}
		first = reduce(first);
		second = reduce(second);
		data += rows * ROW_BYTES;
		length -= rows * ROW_BYTES;
	}
	for (size_t i = 0; i < length; i += 2) {
		first += data[i] << 8 | (i + 1 < length ? data[i + 1] : 0);
		second += first;
	}
	return reduce(second) << 16 | reduce(first);
}
