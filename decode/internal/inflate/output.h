// The decoded bytes. Every write is checked against the buffer here, and nowhere else.
#ifndef H5FUSE_INFLATE_OUTPUT_H
#define H5FUSE_INFLATE_OUTPUT_H

#include "input.h"

// Copies are made in whole vectors, and so read and write up to this many bytes too many.
enum { OVERSHOOT = 32 };

typedef struct {
	uint8_t *start, *next, *end;
} output;

INLINE size_t room(const output *out) { return out->end - out->next; }

INLINE void copy_16(uint8_t *dst, const uint8_t *src) { _mm_storeu_si128((__m128i *)dst, _mm_loadu_si128((const __m128i *)src)); }

// Most copies are short, so the first 16 bytes take no branch.
INLINE void copy_overshooting(uint8_t *dst, const uint8_t *src, size_t count)
{
	copy_16(dst, src);
	for (size_t i = 16; UNLIKELY(i < count); i += 32) {
		copy_16(dst + i, src + i);
		copy_16(dst + i + 16, src + i + 16);
	}
}

// The compiler would otherwise test whether it can use vectors, at a greater cost than the copy has.
INLINE void copy_bytewise(uint8_t *dst, const volatile uint8_t *src, size_t count)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		dst[i] = src[i];
}

#define CYCLE_4(i, period) (i) % period, (i + 1) % period, (i + 2) % period, (i + 3) % period
#define CYCLE_16(i, period) CYCLE_4(i, period), CYCLE_4(i + 4, period), CYCLE_4(i + 8, period), CYCLE_4(i + 12, period)
#define CYCLE(period) [period] = {{CYCLE_16(0, period), CYCLE_16(16, period)}, 32 - 32 % period}

// For each period, the shuffle that repeats so many bytes across a vector, and how many bytes its whole periods take.
static const struct {
	uint8_t shuffle[32], step;
} cycles[16] = {CYCLE(1), CYCLE(2), CYCLE(3), CYCLE(4), CYCLE(5), CYCLE(6), CYCLE(7), CYCLE(8),
	CYCLE(9), CYCLE(10), CYCLE(11), CYCLE(12), CYCLE(13), CYCLE(14), CYCLE(15)};

// Repeats the bytes before dst, of which there are fewer than 16 to a period.
INLINE void repeat_short_period(uint8_t *dst, size_t period, size_t count)
{
	// A vector that spans several recent stores has to wait for them, and single bytes do not. A column of
	// slowly rising integers consists of such matches.
	if (count <= 8) {
		copy_bytewise(dst, dst - period, 8);
		return;
	}
	__m256i source = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(dst - period)));
	__m256i repeated = _mm256_shuffle_epi8(source, _mm256_loadu_si256((const __m256i *)cycles[period].shuffle));
	size_t step = cycles[period].step;
	for (size_t i = 0; i < count; i += step)
		_mm256_storeu_si256((__m256i *)(dst + i), repeated);
}

// Loads each part of the period only once, and so never has to wait for its own stores.
INLINE void repeat_long_period(uint8_t *dst, size_t period, size_t count)
{
	for (size_t offset = 0; offset < period; offset += 16) {
		size_t first = offset + 16 <= period ? offset : period - 16;
		__m128i part = _mm_loadu_si128((const __m128i *)(dst - period + first));
		for (size_t i = first; i < count; i += period)
			_mm_storeu_si128((__m128i *)(dst + i), part);
	}
}

INLINE inflate_status put_bytes(output *out, const uint8_t *bytes, size_t count)
{
	if (UNLIKELY(room(out) < count))
		return INFLATE_NO_ROOM;
	if (count > 0) // an empty buffer may be NULL
		memcpy(out->next, bytes, count);
	out->next += count;
	return INFLATE_OK;
}

// Like put_bytes, but it may read OVERSHOOT bytes past the source.
INLINE inflate_status put_padded_bytes(output *out, const uint8_t *bytes, size_t count)
{
	if (UNLIKELY(room(out) < count + OVERSHOOT))
		return put_bytes(out, bytes, count);
	copy_overshooting(out->next, bytes, count);
	out->next += count;
	return INFLATE_OK;
}

INLINE inflate_status put_match(output *out, size_t length, size_t distance)
{
	// A distance of 0 wraps around, and fails too.
	if (UNLIKELY(distance - 1 >= (size_t)(out->next - out->start)))
		return INFLATE_CORRUPT;
	if (UNLIKELY(room(out) < length + OVERSHOOT)) {
		if (room(out) < length)
			return INFLATE_NO_ROOM;
		copy_bytewise(out->next, out->next - distance, length);
	} else if (UNLIKELY(distance < 16)) {
		repeat_short_period(out->next, distance, length);
	} else if (UNLIKELY(distance < length)) {
		repeat_long_period(out->next, distance, length);
	} else {
		copy_overshooting(out->next, out->next - distance, length);
	}
	out->next += length;
	return INFLATE_OK;
}

#endif
