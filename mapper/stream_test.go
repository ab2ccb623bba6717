package mapper

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
)

func TestASlowDiskDoesNotIdleTwoWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const chunks, latency = 128, 10 * time.Millisecond
		f := newFixture(t, 256*mib, 0)
		addr, chunk := f.AddChunked(hdf5test.RootAddr, "x", []int64{chunks * mib / 4}, []int64{mib / 4}), make([]byte, mib/4)
		for number := range int64(chunks) {
			f.WriteChunk(addr, number, chunk)
		}
		f.slowDown(latency)
		started := time.Now()
		f.scan(f.open(addr), bytes.Repeat(chunk, chunks))
		if waits := time.Since(started) / latency; waits > chunks/16 {
			t.Errorf("the scan of %d chunks waited for the disk %d times", chunks, waits)
		}
	})
}

func TestAnExpectedScanIsLoadedBeforeItsFirstRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 64*mib, 0)
		addr, _ := f.addNoise([]int64{mib}, []int64{mib / 8})
		f.open(addr).ExpectScan()
		synctest.Wait()
		f.wantDecodes(8, 8)
	})
}

func TestALoanGivesRowsOfSeveralChunksWithoutACopy(t *testing.T) {
	f := newFixture(t, 64*mib, 0)
	addr, data := f.addNoise([]int64{50, 5000}, []int64{16, 2048})
	stream := f.open(addr)
	const offset, size = 7001, 100_000
	for _, ready := range []bool{false, true} {
		loan := stream.Borrow(offset, size)
		if loan == nil || loan.Ready() != ready {
			t.Fatalf("the loan is %+v", loan)
		}
		if pieces, err := loan.Wait(t.Context()); err != nil || !bytes.Equal(bytes.Join(pieces, nil), data[offset:][:size]) {
			t.Errorf("the %d pieces differ: %v", len(pieces), err)
		}
		loan.Release()
	}
}

func TestSlicesOfAVirtualDatasetHoldOnlyTheirOwnMappings(t *testing.T) {
	const rows, length = 30_000, 4
	f, data := newFixture(t, mib, 0), noise(rows*length)
	f.AddContiguous(hdf5test.RootAddr, "source", []int64{rows, length}, data)
	row := func(i int64) hdf5.Selection {
		return hdf5.Selection{Stripes: []hdf5.Stripe{{Start: i, Stride: 1, Count: 1, Block: 1}, {Stride: 1, Count: 1, Block: length}}}
	}
	mappings := make([]hdf5.Mapping, rows)
	for i := range int64(rows) {
		mappings[i] = hdf5.Mapping{File: ".", Path: "source", Virtual: row(i), Source: row(rows - 1 - i)}
	}
	addr := f.AddVirtual(hdf5test.RootAddr, "v", []int64{rows, length}, mappings)
	for i := int64(0); i < rows; i += 1000 {
		stream := f.openRow(addr, i, length)
		if f.scan(stream, data[(rows-1-i)*length:][:length]); stream.dataset.Footprint() > storeFootprint {
			t.Fatalf("a slice holds %d bytes", stream.dataset.Footprint())
		}
	}
	if f.Calls("Storage") != 1 || f.Calls("Link") != 1 {
		t.Errorf("the mappings were read %d times, and their source found %d times", f.Calls("Storage"), f.Calls("Link"))
	}
}

func TestAColumnOfContiguousDataTakesFewReads(t *testing.T) {
	const rows, length = 1024, 4096
	f, data := newFixture(t, mib, 0), noise(rows*length)
	addr := f.AddContiguous(hdf5test.RootAddr, "x", []int64{rows, length}, data)
	var want []byte
	for row := range rows {
		want = append(want, data[(rows-1-row)*length+7])
	}
	if f.scan(f.open(addr, Range{Start: rows - 1, Step: -1, Count: rows}, Range{Start: 7, Step: 1, Count: 1}), want); f.Calls("Read") > rows/64 {
		t.Errorf("%d elements took %d reads", rows, f.Calls("Read"))
	}
}
