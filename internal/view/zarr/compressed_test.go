package zarr

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"h5fuse/internal/content"
)

func TestCompressedTextIsReadBackFromAnyOffset(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var text compressedText
	var want []byte
	for _, size := range []int{0, 10, textPageBytes - 10, 1, 3*textPageBytes + 7, 500} {
		piece := make([]byte, size)
		for i := range piece {
			piece[i] = byte('a' + random.IntN(4))
		}
		text.add(piece)
		want = append(want, piece...)
	}
	section := text.section()
	if section.Size() != int64(len(want)) {
		t.Fatalf("the size is %d, want %d", section.Size(), len(want))
	}
	for range 100 {
		start := random.IntN(len(want))
		got := make([]byte, min(random.IntN(3*textPageBytes), len(want)-start))
		if err := content.ReadFull(t.Context(), section, got, int64(start)); err != nil || !bytes.Equal(got, want[start:][:len(got)]) {
			t.Fatalf("%d bytes at %d: wrong bytes or error %v", len(got), start, err)
		}
	}
}

func TestTheMetadataOfLikeArraysTakesAFractionOfItsSize(t *testing.T) {
	var m consolidated
	for i := range 20_000 {
		m.add(fmt.Sprintf("d%d/.zarray", i), []byte(`{"zarr_format":2,"shape":[4],"chunks":[4],"dtype":"<i8","compressor":null}`))
	}
	if size := m.content().Size(); m.footprint() > size/4 {
		t.Errorf("%d bytes of text take %d", size, m.footprint())
	}
}
