package format

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

// collection lays out objects of the given sizes, each full of its number from 1 on, and then free space.
func collection(sizes ...int) []byte {
	data := []byte("GCOL\x01\x00\x00\x00--------")
	for i, size := range sizes {
		data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(data, uint64(i+1)), uint64(size))
		data = append(data, bytes.Repeat([]byte{byte(i + 1)}, (size+7)&^7)...)
	}
	data = append(binary.LittleEndian.AppendUint64(append(data, make([]byte, 8)...), 32), make([]byte, 16)...)
	binary.LittleEndian.PutUint64(data[8:], uint64(len(data)))
	return data
}

func readerOf(data []byte, lengthBytes int) *HeapReader {
	return &HeapReader{LengthBytes: lengthBytes, Read: func(dst []byte, address uint64) error {
		_, err := bytes.NewReader(data).ReadAt(dst, int64(address))
		return err
	}}
}

func TestHeapObjectsAreFoundAcrossWindows(t *testing.T) {
	sizes := []int{3, 0, heapWindow - 60, 3 * heapWindow, 8}
	r := readerOf(collection(sizes...), 8)
	objects, large, err := r.Collection(nil, 0)
	if err != nil || !large {
		t.Fatal(large, err)
	}
	for i, size := range slices.Backward(sizes) {
		got := make([]byte, size)
		address, err := objects.Find(uint32(i+1), int64(size))
		if err == nil {
			err = r.Object(got, address, objects)
		}
		if err != nil || bytes.Count(got, []byte{byte(i + 1)}) != size {
			t.Errorf("object %d is misread: %v", i+1, err)
		}
	}
	for _, index := range []uint32{0, 2, 5, 6} {
		if _, err := objects.Find(index, 3); err == nil {
			t.Errorf("an element of 3 bytes fits object %d", index)
		}
	}
}

func FuzzHeapObjectsLieInsideTheirCollection(f *testing.F) {
	f.Add(collection(3, 0, 17), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		objects, _, _ := readerOf(data, 1<<(width%4)).Collection(nil, 0)
		for _, object := range objects {
			if object.address+object.size > littleEndian(data[8:][:1<<(width%4)]) {
				t.Errorf("%+v ends past its collection", object)
			}
		}
	})
}
