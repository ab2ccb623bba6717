package geometry

/*
#cgo noescape copy_short_runs
#cgo nocallback copy_short_runs
#include <stddef.h>

// The runs mostly come from memory that no cache holds. Asking for them all first lets those misses overlap.
// Each run has 16 bytes or more.
static void copy_short_runs(char *dst, const char *src, ptrdiff_t count, ptrdiff_t length, ptrdiff_t out_stride, ptrdiff_t in_stride)
{
	enum { LINE = 64, WORD = 16 };
	for (ptrdiff_t run = 0; run < count; run++)
		for (ptrdiff_t at = 0; at < length; at += LINE)
			__builtin_prefetch(src + run * in_stride + at);
	for (ptrdiff_t run = 0; run < count; run++) {
		char *to = dst + run * out_stride;
		const char *from = src + run * in_stride;
		for (ptrdiff_t at = 0; at < length - WORD; at += WORD)
			__builtin_memcpy(to + at, from + at, WORD);
		__builtin_memcpy(to + length - WORD, from + length - WORD, WORD);
	}
}
*/
import "C"

import "unsafe"

const (
	// Between these lengths a run is too long for one move, and too short for a call of its own.
	leastShortRun, longestShortRun = 16, 256
	// runsPerCall are worth a call into C, and fit a core's first cache.
	leastRunsPerCall, mostRunsPerCall = 8, 64
)

// copyRuns moves short runs and single numbers without a call for each.
func copyRuns(dst, src []byte, count, length, out, in, outStride, inStride int64) {
	for count >= leastRunsPerCall && length >= leastShortRun && length <= longestShortRun {
		n := min(count, mostRunsPerCall)
		lastOut, lastIn := out+(n-1)*outStride, in+(n-1)*inStride
		to, from := startOfRuns(dst, out, lastOut, length), startOfRuns(src, in, lastIn, length)
		C.copy_short_runs(to, from, C.ptrdiff_t(n), C.ptrdiff_t(length), C.ptrdiff_t(outStride), C.ptrdiff_t(inStride))
		count, out, in = count-n, lastOut+outStride, lastIn+inStride
	}
	for ; count > 0; count, out, in = count-1, out+outStride, in+inStride {
		switch length {
		case 1:
			dst[out] = src[in]
		case 2:
			*(*[2]byte)(dst[out:]) = [2]byte(src[in:])
		case 4:
			*(*[4]byte)(dst[out:]) = [4]byte(src[in:])
		case 8:
			*(*[8]byte)(dst[out:]) = [8]byte(src[in:])
		default:
			copy(dst[out:out+length], src[in:])
		}
	}
}

// startOfRuns panics unless the first run and the last lie within data, which C would not check.
func startOfRuns(data []byte, first, last, length int64) *C.char {
	_, _ = data[min(first, last)], data[max(first, last)+length-1]
	return (*C.char)(unsafe.Pointer(&data[first]))
}
