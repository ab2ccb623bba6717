package geometry

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestRunsOfEveryLengthAreCopiedAndNothingBetweenThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := int64(1); length <= longestShortRun+2; length++ {
		count, outStride, inStride := 1+random.Int64N(3*mostRunsPerCall), length+random.Int64N(40), length+random.Int64N(40)
		src := make([]byte, (count-1)*inStride+length)
		for i := range src {
			src[i] = byte(1 + random.IntN(255))
		}
		var in int64
		if length%2 == 0 {
			in, inStride = (count-1)*inStride, -inStride
		}
		got, want := make([]byte, count*outStride), make([]byte, count*outStride)
		for run := range count {
			copy(want[run*outStride:][:length], src[in+run*inStride:])
		}
		copyRuns(got, src, count, length, 0, in, outStride, inStride)
		if !bytes.Equal(got, want) {
			t.Errorf("%d runs of %d bytes, at a stride of %d, are wrong", count, length, inStride)
		}
	}
}
