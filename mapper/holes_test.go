package mapper

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
)

func TestSeekingAgreesWithTheBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		f := newFixture(t, mib, 0)
		var shape, chunk []int64
		for range 1 + random.IntN(3) {
			shape, chunk = append(shape, 1+random.Int64N(9)), append(chunk, 1+random.Int64N(4))
		}
		addr := f.AddChunked(hdf5test.RootAddr, "x", shape, chunk)
		chunkBytes, _ := hdf5.Product(1, chunk)
		for number := range hdf5.ChunkCount(shape, chunk) {
			if random.IntN(3) == 0 {
				f.WriteChunk(addr, number, slices.Repeat([]byte{1}, int(chunkBytes)))
			}
		}
		stream := f.open(addr)
		written := make([]byte, stream.Size(), stream.Size()+1)
		if _, err := stream.ReadAt(t.Context(), written, 0); err != nil {
			t.Fatal(err)
		}
		written = append(written, 0) // the end is a hole
		for offset := range stream.Size() {
			distance := int64(slices.Index(written[offset:], 1))
			if got, err := stream.Seek(t.Context(), offset, true); distance < 0 && !errors.Is(err, io.EOF) || distance >= 0 && got != offset+distance {
				t.Fatalf("%v in chunks of %v: data from %d is %d away, not at %d (%v)", shape, chunk, offset, distance, got, err)
			}
			if got, err := stream.Seek(t.Context(), offset, false); got != offset+int64(slices.Index(written[offset:], 0)) {
				t.Fatalf("%v in chunks of %v: a hole from %d is not at %d (%v)", shape, chunk, offset, got, err)
			}
		}
	}
}

func TestSeekingCostsWhatTheWrittenChunksCost(t *testing.T) {
	const chunk, apart, written = 256, 1 << 25, 100
	f := newFixture(t, mib, 0)
	addr := f.AddChunked(hdf5test.RootAddr, "x", []int64{1 << 40}, []int64{chunk})
	for i := range int64(written) {
		f.WriteChunk(addr, (i+1)*apart, make([]byte, chunk))
	}
	stream, offset := f.open(addr), int64(0)
	for i := range int64(written) {
		start, err := stream.Seek(t.Context(), offset, true)
		if err == nil {
			offset, err = stream.Seek(t.Context(), start, false)
		}
		if err != nil || start != (i+1)*apart*chunk || offset != start+chunk {
			t.Fatalf("data %d lies from %d to %d (%v)", i, start, offset, err)
		}
	}
	if _, err := stream.Seek(t.Context(), offset, true); !errors.Is(err, io.EOF) {
		t.Errorf("past the last chunk: %v", err)
	}
	if calls := f.Calls("Locate") + f.Calls("Written"); calls > 2*written {
		t.Errorf("%d calls to find %d chunks", calls, written)
	}
}
