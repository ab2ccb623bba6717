package chunkindex

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"h5fuse/internal/hdf5/format"
)

func TestExactlyTheWrittenChunksAreListed(t *testing.T) {
	kinds := map[string]format.IndexKind{
		"btree1": format.Btree1Index, "single": format.SingleIndex, "implicit": format.ImplicitIndex,
		"fixed": format.FixedIndex, "extensible": format.ExtensibleIndex, "btree2": format.Btree2Index,
	}
	for _, d := range write(t, "random") {
		read := d.open(t)
		d.check(t, read)
		if kind, _, err := format.NewReader(read, d.AddressBytes, d.LengthBytes).ChunkIndex(d.Header, d.Chunk); err != nil || kind != kinds[d.Kind] {
			t.Errorf("a fixture for %s has index type %d, %v", d.Kind, kind, err)
		}
		// An index can run ahead of the shape that the caller knows.
		d.Shape[0] /= 2
		d.Written = slices.DeleteFunc(d.Written, func(position []int64) bool { return position[0]*d.Chunk[0] >= d.Shape[0] })
		d.check(t, read)
	}
}

func TestAVastDatasetCostsWhatItsWrittenChunksCost(t *testing.T) {
	for _, d := range write(t, "vast") {
		read, total := d.open(t), 0
		d.check(t, func(dst []byte, address uint64) error {
			total += len(dst)
			return read(dst, address)
		})
		// The slots would be 32 GiB. An array has a bit for each page, and 8 KiB in a used page.
		if limit := map[string]int{"fixed": 1 << 20, "extensible": 2 << 20, "btree1": 4 << 10, "btree2": 4 << 10}[d.Kind]; total > limit {
			t.Errorf("%s: read %d bytes for %d chunks, want %d at most", d.Kind, total, len(d.Written), limit)
		}
	}
}

func TestAFileOfASWMRWriterIsListedDespiteTornReads(t *testing.T) {
	for _, d := range write(t, "swmr") {
		read, torn := d.open(t), map[uint64]bool{}
		d.check(t, read)
		d.check(t, func(dst []byte, address uint64) error {
			err := read(dst, address)
			if len(dst) > 16 && !torn[address] {
				torn[address] = true
				dst[len(dst)/2]++
			}
			return err
		})
	}
}

func TestAnIndexOutdatedByACacheImageIsNotBelieved(t *testing.T) {
	d := write(t, "cache_image")[0]
	if got, err := d.list(d.open(t)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, %v for the written chunks %v", got, err, d.Written)
	}
}

func TestOldLayoutsAreFoundInContinuationBlocks(t *testing.T) {
	const layoutMessageType, continuationMessageType, chunkedClass = 0x08, 0x10, 2
	d := write(t, "small")[0]
	original := d.image(t)
	_, root, _ := format.NewReader(inMemory(original), 4, 4).ChunkIndex(d.Header, d.Chunk)
	words := func(values ...int) (data []byte) {
		for _, value := range values {
			data = binary.LittleEndian.AppendUint32(data, uint32(value))
		}
		return data
	}
	for _, version := range []byte{1, 2} {
		layout := append([]byte{version, 3, chunkedClass, 0, 0, 0, 0, 0}, words(int(root), 1, 1, 1)...)
		first := append(words(layoutMessageType|len(layout)<<16, 0), layout...)
		second := sealed(append([]byte{'O', 'C', 'H', 'K', layoutMessageType, byte(len(layout)), 0, 0}, layout...))
		for _, parts := range [][2][]byte{
			{first, words(1|2<<16, 1, 16, 0, continuationMessageType|8<<16, 0, len(original), len(first))},
			{second, sealed(append([]byte("OHDR\x02\x00\x0c\x10\x08\x00\x00"), words(len(original), len(second))...))},
		} {
			d.Header = uint64(len(original) + len(parts[0]))
			d.check(t, inMemory(slices.Concat(original, parts[0], parts[1])))
		}
	}
	d.Header = uint64(len(original))
	circle := words(1|2<<16, 1, 16, 0, continuationMessageType|8<<16, 0, len(original)+16, 16)
	if _, err := d.list(inMemory(slices.Concat(original, circle))); !errors.Is(err, errDamaged) {
		t.Errorf("a header that continues in itself: got %v", err)
	}
}

func TestAFailedReadIsPassedOn(t *testing.T) {
	failure := errors.New("the disk is gone")
	for _, d := range write(t, "small") {
		read := inMemory(d.image(t))
		for failAt, reads := 1, 1; failAt <= reads; failAt++ {
			count := 0
			_, err := d.list(func(dst []byte, address uint64) error {
				if count++; count == failAt {
					reads++
					return failure
				}
				return read(dst, address)
			})
			if count >= failAt && (!errors.Is(err, failure) || errors.Is(err, errDamaged)) {
				t.Errorf("%s, read %d: got %v", d.Kind, failAt, err)
			}
		}
	}
}

func TestADamagedByteNeverHidesAChunk(t *testing.T) {
	for _, d := range write(t, "small") {
		image := d.image(t)
		read, used := inMemory(image), map[uint64]int{}
		d.check(t, func(dst []byte, address uint64) error {
			if address > 0 { // libhdf5 has checked the superblock
				used[address] = len(dst)
			}
			return read(dst, address)
		})
		for address, size := range used {
			for i := 0; i < size; i += 1 + i/64 {
				at := int(address) + i
				image[at] ^= 0x81
				// A version 1 B-tree has no checksum, and holds bytes that do not bear on the list.
				if got, err := d.list(read); err == nil && (d.Kind != "btree1" || !d.isWritten(got) && !movesOneChunk(d.Written, got)) {
					t.Errorf("%s: damage at byte %d went unnoticed, with %d chunks of %d", d.Kind, at, len(got), len(d.Written))
				}
				image[at] ^= 0x81
			}
		}
	}
}

// movesOneChunk is what a changed key does that stays in order. Nothing in a version 1 B-tree
// gives it away, and libhdf5 no longer finds that chunk either.
func movesOneChunk(want, got [][]int64) bool {
	missing := slices.DeleteFunc(slices.Clone(want), func(position []int64) bool {
		_, found := slices.BinarySearchFunc(got, position, slices.Compare)
		return found
	})
	return len(missing) == 1
}

func TestWronglyLinkedNodesAreCalledDamaged(t *testing.T) {
	small := write(t, "small")
	btree1, extensible, btree2 := small[0], small[5], small[7]
	for name, c := range map[string]struct {
		dataset   dataset
		signature string
		damage    func(node []byte, address uint32)
	}{
		"btree1 cycle":        {btree1, "TREE\x01\x01", func(node []byte, address uint32) { binary.LittleEndian.PutUint32(node[48:], address) }},
		"btree1 shared leaf":  {btree1, "TREE\x01\x01", func(node []byte, _ uint32) { copy(node[84:88], node[48:]) }},
		"btree1 lost leaf":    {btree1, "TREE\x01\x01", func(node []byte, _ uint32) { node[6]-- }},
		"btree1 lost chunk":   {btree1, "TREE\x01\x00", func(node []byte, _ uint32) { node[6]-- }},
		"btree2 cycle":        {btree2, "BTIN", func(node []byte, address uint32) { binary.LittleEndian.PutUint32(node[26:], address) }},
		"btree2 shared leaf":  {btree2, "BTIN", func(node []byte, _ uint32) { copy(node[31:36], node[26:]) }},
		"btree2 vast depth":   {btree2, "BTHD", func(node []byte, _ uint32) { node[13] = 0xff }},
		"shared data block":   {extensible, "EASB", func(node []byte, _ uint32) { copy(node[18:22], node[14:]) }},
		"foreign data block":  {extensible, "EADB", func(node []byte, _ uint32) { node[6]++ }},
		"wrong count of rows": {extensible, "EAHD", func(node []byte, _ uint32) { node[7] = 1 }},
	} {
		image := c.dataset.image(t)
		address := bytes.Index(image, []byte(c.signature))
		c.damage(image[address:], uint32(address))
		if _, err := c.dataset.list(resealing(inMemory(image))); !errors.Is(err, errDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzEachChunkIsListedOnceAndInsideTheShape(f *testing.F) {
	small := write(f, "small")
	for i, d := range small {
		f.Add(uint8(i), d.image(f))
	}
	f.Fuzz(func(t *testing.T, which uint8, image []byte) {
		d := small[int(which)%len(small)]
		positions, _ := d.list(resealing(inMemory(image)))
		for i, position := range positions {
			for axis, at := range position {
				if at < 0 || at*d.Chunk[axis] >= d.Shape[axis] || i > 0 && slices.Equal(position, positions[i-1]) {
					t.Fatalf("chunk %v is repeated or outside %v", position, d.Shape)
				}
			}
		}
	})
}
