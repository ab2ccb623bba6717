package zarr

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/view/viewtest"
)

// padded lays the elements of a box out in a chunk, one index at a time.
func padded(elements []string, box, chunk []int64, fill string) []string {
	if len(chunk) == 0 {
		return elements[:1]
	}
	var all []string
	for i := range chunk[0] {
		if i < box[0] {
			each := int64(len(elements)) / box[0]
			all = append(all, padded(elements[i*each:][:each], box[1:], chunk[1:], fill)...)
			continue
		}
		all = append(all, slices.Repeat([]string{fill}, int(product(chunk[1:])))...)
	}
	return all
}

func product(shape []int64) int64 {
	count := int64(1)
	for _, length := range shape {
		count *= length
	}
	return count
}

func randomShapes(random *rand.Rand) (box, chunk []int64) {
	box, chunk = []int64{}, []int64{}
	for range random.IntN(4) {
		length := 1 + random.Int64N(4)
		chunk = append(chunk, length)
		box = append(box, random.Int64N(length+1))
	}
	return box, chunk
}

func TestAChunkHasItsElementsPackedAndTheFillAroundThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 60 {
		// The second size is too large to be held whole.
		size := []int{6, 6, content.MaxRecordBytes + 100}[i%3]
		text := &dtype.Type{Class: dtype.String, Size: size, SpacePadded: i%2 == 0, Terminated: i%2 == 1}
		element := &dtype.Type{Class: dtype.Compound, Size: size + 4, Members: []dtype.Member{
			{Name: "s", Offset: 3, Type: text},
			{Name: "n", Offset: 1, Type: viewtest.Uint8},
		}}
		padding := " "
		if text.Terminated {
			padding = "\x00junk"
		}
		newElement := func(n byte) (stored, packed string) {
			value := strings.Repeat("v", random.IntN(size+1))
			field := (value + strings.Repeat(padding, size))[:size]
			return "?" + string(n) + "?" + field + "?", value + strings.Repeat("\x00", size-len(value)) + string(n)
		}
		box, chunk := randomShapes(random)
		stored, packed := make([]string, product(box)), make([]string, product(box))
		for n := range stored {
			stored[n], packed[n] = newElement(byte(n))
		}
		storedFill, packedFill := newElement(100)
		dataset := viewtest.New(t, element, box, content.Bytes(strings.Join(stored, "")))
		got := viewtest.Read(t, Chunk(dataset, chunk, []byte(storedFill)))
		if want := strings.Join(padded(packed, box, chunk, packedFill), ""); string(got) != want {
			t.Fatalf("case %d: the box %v in the chunk %v differs", i, box, chunk)
		}
	}
}

func TestALargeChunkOfNumbersIsPaddedWithZeros(t *testing.T) {
	box, chunk := []int64{300, 700}, []int64{400, 1000}
	values, elements := make([]int16, product(box)), make([]string, product(box))
	for i := range values {
		values[i] = int16(i)
		elements[i] = string(binary.LittleEndian.AppendUint16(nil, uint16(i)))
	}
	got := viewtest.Read(t, Chunk(viewtest.Numbers(t, viewtest.Int16, values, box...), chunk, nil))
	viewtest.WantEqual(t, []string{string(got)}, []string{strings.Join(padded(elements, box, chunk, "\x00\x00"), "")})
}

func decodeStrings(t *testing.T, data []byte) []string {
	t.Helper()
	texts := make([]string, binary.LittleEndian.Uint32(data))
	data = data[4:]
	for i := range texts {
		length := binary.LittleEndian.Uint32(data)
		texts[i] = string(data[4:][:length])
		data = data[4+length:]
	}
	if len(data) > 0 {
		t.Errorf("%d bytes follow the last string", len(data))
	}
	return texts
}

func TestStringsOfAnyLengthAreVLenUTF8(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 60 {
		box, chunk := randomShapes(random)
		texts, decoded := make([]string, product(box)), make([]string, product(box))
		for i := range texts {
			texts[i] = viewtest.Text(uint64(i), []int{0, 5, 5, 50, 30_000, 200_000}[random.IntN(6)])
			decoded[i] = viewtest.Decoded(texts[i])
		}
		got := viewtest.Read(t, Chunk(viewtest.Strings(t, texts, box...), chunk, nil))
		viewtest.WantEqual(t, decodeStrings(t, got), padded(decoded, box, chunk, ""))
	}
}

// Zarr would read an absent chunk as fill.
func TestAChunkThatCannotBeReadIsNeverAbsent(t *testing.T) {
	for _, dataset := range []*viewtest.Dataset{viewtest.Strings(t, []string{"a"}), viewtest.Numbers(t, viewtest.Uint8, []uint8{1})} {
		dataset.Unreadable.Store(true)
		if err := viewtest.Failure(t, Chunk(dataset, []int64{2}, nil)); !errors.Is(err, viewtest.ErrUnreadable) {
			t.Errorf("got %v", err)
		}
	}
	if err := viewtest.Failure(t, Chunk(viewtest.Strings(t, []string{"a"}), []int64{1 << 31}, nil)); fault.KindOf(err) != fault.Unsupported {
		t.Errorf("got %v", err)
	}
}
