package inflate

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// fence is memory between two pages that cannot be touched, so that one byte too far ends the test.
type fence []byte

func newFence(t testing.TB, size int) fence {
	page := os.Getpagesize()
	size = (size/page + 1) * page
	mapped, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(mapped) })
	inner := mapped[page:][:size]
	if err := unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return inner
}

func (f fence) atStart(size int) []byte { return f[:size] }
func (f fence) atEnd(size int) []byte   { return f[len(f)-size:] }

const fenceBytes = 16 << 20

// fencedDecoder is used for one stream after another, as a worker's is.
type fencedDecoder struct {
	Decoder
	src, dst fence
}

func newFencedDecoder(t testing.TB) *fencedDecoder {
	if !Available {
		t.Skip("this processor uses libdeflate")
	}
	return &fencedDecoder{src: newFence(t, fenceBytes), dst: newFence(t, fenceBytes)}
}

type outcome struct {
	plain    []byte
	consumed int
	err      error
}

// inflate decodes with the buffers against each side of their fences.
func (d *fencedDecoder) inflate(t testing.TB, stream []byte, room int) outcome {
	t.Helper()
	var outcomes []outcome
	for _, place := range []func(fence, int) []byte{fence.atStart, fence.atEnd} {
		src, dst := place(d.src, len(stream)), place(d.dst, room)
		copy(src, stream)
		clear(dst)
		consumed, produced, err := d.Inflate(dst, src)
		outcomes = append(outcomes, outcome{bytes.Clone(dst[:produced]), consumed, err})
	}
	if !outcomes[0].equals(outcomes[1]) {
		t.Fatal("the outcome depends on where the buffers are")
	}
	return outcomes[0]
}

func (o outcome) equals(other outcome) bool {
	return bytes.Equal(o.plain, other.plain) && o.consumed == other.consumed && errors.Is(o.err, other.err)
}

func (d *fencedDecoder) expect(t *testing.T, stream, plain []byte) {
	t.Helper()
	want := outcome{plain: plain, consumed: len(stream)}
	if got := d.inflate(t, stream, len(plain)); !got.equals(want) {
		t.Fatalf("got %d of %d bytes from %d of %d, and error %v", len(got.plain), len(plain), got.consumed, len(stream), got.err)
	}
	// Lanes then read on into bytes that are not the stream's.
	followed := slices.Concat(stream, stream)
	if got := d.inflate(t, followed, len(plain)+100); !got.equals(want) {
		t.Fatalf("with bytes to spare: got %d of %d bytes, and error %v", len(got.plain), len(plain), got.err)
	}
}

// expectAsLibrary compares with Go's decoder, for a stream that may be invalid.
func (d *fencedDecoder) expectAsLibrary(t testing.TB, stream []byte, room int) {
	t.Helper()
	unread := bytes.NewReader(stream)
	plain, err := io.ReadAll(io.LimitReader(flate.NewReader(unread), int64(room)+1))
	got := d.inflate(t, stream, room)
	if err != nil || len(plain) > room {
		if got.err == nil {
			t.Fatalf("accepted a stream that gives %d bytes for a buffer of %d, and error %v", len(plain), room, err)
		}
		return
	}
	if !got.equals(outcome{plain: plain, consumed: len(stream) - unread.Len()}) {
		t.Fatalf("got %d bytes and error %v, want %d bytes", len(got.plain), got.err, len(plain))
	}
}

func compress(t testing.TB, plain []byte, level int) []byte {
	var stream bytes.Buffer
	w, err := flate.NewWriter(&stream, level)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(plain); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

func samples(size int) map[string][]byte {
	random := rand.New(rand.NewPCG(1, 0))
	var floats, counter, periods []byte
	for i := 0; len(counter) < size; i++ {
		floats = binary.LittleEndian.AppendUint64(floats, math.Float64bits(math.Round(64*random.NormFloat64())))
		counter = binary.LittleEndian.AppendUint64(counter, uint64(i))
	}
	for len(periods) < size {
		periods = append(periods, bytes.Repeat(noise(random, 1+random.IntN(40), 256), 1+random.IntN(30))...)
	}
	return map[string][]byte{
		"zeros": make([]byte, size), "floats": floats[:size], "counter": counter[:size], "periods": periods[:size],
		"noise": noise(random, size, 200),
		// Nearly all codewords have seven bits, so that a lane which starts out of step seldom recovers.
		"flat noise": noise(random, size, 127),
	}
}

func TestWhatACompressorWroteIsRestored(t *testing.T) {
	d := newFencedDecoder(t)
	for _, size := range []int{0, 1, 300, 5000, 150_001} {
		for name, plain := range samples(size) {
			t.Run(name, func(t *testing.T) {
				for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, flate.BestSpeed, 4} {
					d.expect(t, compress(t, plain, level), plain)
				}
			})
		}
	}
}

func TestEveryValidCodeIsDecoded(t *testing.T) {
	d := newFencedDecoder(t)
	for seed := range uint64(300) {
		stream, plain := randomStream(seed)
		d.expect(t, stream, plain)
	}
}

func TestTheWidestSymbolsMayFollowEachOther(t *testing.T) {
	d := newFencedDecoder(t)
	random := rand.New(rand.NewPCG(2, 0))
	// These codes have a codeword of each length, and the longest two go to the given symbols.
	ladder := func(alphabet, first, symbol, longest int) code {
		lengths := make([]int, alphabet)
		for length := 1; length < longest; length++ {
			lengths[first+length-1] = length
		}
		lengths[symbol], lengths[symbol+1] = longest, longest
		c := newCode(lengths)
		c.symbols = []int{symbol, symbol + 1}
		return c
	}
	for lengthBits := 2; lengthBits <= longestCodeword; lengthBits++ {
		for distanceBits := 2; distanceBits <= longestCodeword; distanceBits++ {
			var w writer
			w.stored(noise(random, 32<<10, 256))
			lengths, distances := ladder(286, endOfBlock, 282, lengthBits), ladder(30, 0, 28, distanceBits)
			w.header(lengths, distances)
			w.randomSymbols(random, lengths, distances, 300)
			w.symbol(lengths, endOfBlock)
			d.expect(t, w.finish(), w.plain)
		}
	}
}

func TestABufferThatIsTooShortIsNotOverrun(t *testing.T) {
	d := newFencedDecoder(t)
	for name, plain := range samples(6000) {
		for _, level := range []int{flate.NoCompression, 4} {
			stream := compress(t, plain, level)
			for room := len(plain) - 1; room >= 0; room -= 1 + (len(plain)-room)/50 {
				if got := d.inflate(t, stream, room); !errors.Is(got.err, ErrNoRoom) {
					t.Fatalf("%s at level %d, in %d bytes: got %v", name, level, room, got.err)
				}
			}
		}
	}
}

func TestNoCopyNearTheEndOverrunsTheBuffer(t *testing.T) {
	d := newFencedDecoder(t)
	random := rand.New(rand.NewPCG(5, 0))
	for _, distance := range []int{1, 3, 15, 16, 17, 40, 300} {
		for _, length := range []int{3, 8, 9, 16, 17, 33, 49, 258} {
			for after := range 40 {
				var w writer
				w.stored(noise(random, distance, 256))
				w.startBlock(fixedBlock)
				literals, distances := fixedCodes()
				w.match(literals, distances, length, distance)
				w.symbol(literals, endOfBlock)
				w.stored(noise(random, after, 256))
				d.expect(t, w.finish(), w.plain)
			}
		}
	}
}

func TestLanesThatNeverFallIntoStepAreNotUsedAndStayInTheInput(t *testing.T) {
	d := newFencedDecoder(t)
	// Literal 3 is 011. A lane that starts inside one reads codewords of nine bits, and overtakes the lanes that are in step.
	c := newCode(slices.Concat(repeat(3, 4), repeat(9, 256)))
	const literal = 3
	for count := 5000; count < 5500; count += 10 {
		var w writer
		w.header(c, newCode([]int{0}))
		for range count {
			w.symbol(c, literal)
		}
		w.symbol(c, endOfBlock)
		d.expect(t, w.finish(), bytes.Repeat([]byte{literal}, count))
	}
}

func TestATruncatedStreamIsCorrupt(t *testing.T) {
	d := newFencedDecoder(t)
	for name, plain := range samples(6000) {
		for _, level := range []int{flate.NoCompression, 4} {
			stream := compress(t, plain, level)
			for size := len(stream) - 1; size >= 0; size -= 1 + (len(stream)-size)/50 {
				if got := d.inflate(t, stream[:size], len(plain)); !errors.Is(got.err, ErrCorrupt) {
					t.Fatalf("%s at level %d, cut to %d bytes: got %v", name, level, size, got.err)
				}
			}
		}
	}
}

func TestAnInvalidSymbolIsCorruptInEveryLane(t *testing.T) {
	d := newFencedDecoder(t)
	literals, distances := fixedCodes()
	const shortestMatch, literalCount = endOfBlock + 1, 4000
	faults := map[string]func(*writer){
		"a reserved length": func(w *writer) { w.symbol(literals, 286) },
		"a reserved distance": func(w *writer) {
			w.symbol(literals, shortestMatch)
			w.symbol(distances, 30)
		},
		"a distance just before the start": func(w *writer) {
			w.symbol(literals, shortestMatch)
			w.number(distances, 0, distanceBases, distanceExtraBits, len(w.plain)+1)
		},
	}
	plain := noise(rand.New(rand.NewPCG(3, 0)), literalCount, 256)
	for name, writeFault := range faults {
		for place := 0; place < literalCount; place += 133 {
			var w writer
			w.startBlock(fixedBlock)
			for i, literal := range plain {
				if i == place {
					writeFault(&w)
				}
				w.symbol(literals, int(literal))
				w.plain = append(w.plain, literal)
			}
			w.symbol(literals, endOfBlock)
			if got := d.inflate(t, w.finish(), 2*literalCount); !errors.Is(got.err, ErrCorrupt) {
				t.Fatalf("%s after %d literals: got %v", name, place, got.err)
			}
		}
	}
}

func TestAnInvalidHeaderIsCorrupt(t *testing.T) {
	d := newFencedDecoder(t)
	// emptyBlock takes the lengths for the end of the block and the symbols after it, and those for the distances.
	emptyBlock := func(lengths, distances []int) func(*writer) {
		return func(w *writer) {
			c := newCode(append(repeat(0, endOfBlock), lengths...))
			w.header(c, newCode(distances))
			w.symbol(c, endOfBlock)
		}
	}
	// endOnly is a block whose only codeword is its end. It takes the header's code, and what writes the first three lengths.
	endOnly := func(header code, writeThreeZeros func(*writer, code)) func(*writer) {
		return func(w *writer) {
			w.startHeaderIn(header, 257, 1)
			writeThreeZeros(w, header)
			for _, length := range append(repeat(0, endOfBlock-3), 1, 0) {
				w.symbol(header, length)
			}
			w.bits(0, 1)
		}
	}
	threeZeros := func(w *writer, header code) {
		for range 3 {
			w.symbol(header, 0)
		}
	}
	threeRepetitions := func(w *writer, header code) {
		w.symbol(header, 16)
		w.bits(0, 2)
	}
	complete := newCode(slices.Concat([]int{1, 2}, repeat(0, 14), []int{2, 0, 0}))
	incomplete := newCode(slices.Concat([]int{1, 2}, repeat(0, 17)))

	var valid writer
	emptyBlock([]int{1, 1}, []int{1, 1})(&valid)
	endOnly(complete, threeZeros)(&valid)
	d.expect(t, valid.finish(), nil)

	// The tables of the block before would decode this header rightly.
	var stale writer
	before := newCode(slices.Concat([]int{1, 2}, repeat(0, endOfBlock-2), []int{2}))
	stale.header(before, newCode([]int{0}))
	stale.symbol(before, endOfBlock)
	endOnly(incomplete, threeZeros)(&stale)
	if got := d.inflate(t, stale.finish(), 100); !errors.Is(got.err, ErrCorrupt) {
		t.Errorf("too few codewords in the header's code: got %v", got.err)
	}

	for name, write := range map[string]func(*writer){
		"an unknown kind of block":    func(w *writer) { w.startBlock(3) },
		"too many codewords":          emptyBlock([]int{1, 1, 1}, []int{1, 1}),
		"too few codewords":           emptyBlock([]int{1, 2}, []int{1, 1}),
		"too many distance codewords": emptyBlock([]int{1, 1}, []int{1, 1, 2}),
		"a lone codeword of two bits": emptyBlock([]int{1, 1}, []int{2}),
		"too many lengths":            emptyBlock(append([]int{1, 1}, repeat(0, 29)...), []int{1, 1}),
		"too many distances":          emptyBlock([]int{1, 1}, append([]int{1, 1}, repeat(0, 29)...)),
		"a repetition of nothing":     endOnly(complete, threeRepetitions),
		"a repetition past the end": func(w *writer) {
			header := w.startHeader(286, 30)
			for range 3 {
				w.symbol(header, 18)
				w.bits(127, 7)
			}
		},
		"a stored length unlike its complement": func(w *writer) {
			w.stored(nil)
			w.stream[len(w.stream)-1]--
		},
	} {
		var w writer
		write(&w)
		if got := d.inflate(t, w.finish(), 100); !errors.Is(got.err, ErrCorrupt) {
			t.Errorf("%s: got %v", name, got.err)
		}
	}
}

func TestDamageHasTheSameEffectAsInGosDecoder(t *testing.T) {
	d := newFencedDecoder(t)
	random := rand.New(rand.NewPCG(4, 0))
	for seed := range uint64(60) {
		stream, plain := randomStream(seed)
		for range 5 {
			stream[random.IntN(len(stream))] ^= 1 << random.IntN(8)
			d.expectAsLibrary(t, stream, len(plain)+1000)
		}
	}
}

func FuzzInflate(f *testing.F) {
	d := newFencedDecoder(f)
	for _, plain := range samples(3000) {
		f.Add(compress(f, plain, 4), uint16(len(plain)))
	}
	for seed := range uint64(20) {
		stream, _ := randomStream(seed)
		f.Add(stream, uint16(math.MaxUint16))
	}
	f.Fuzz(func(t *testing.T, stream []byte, room uint16) {
		d.expectAsLibrary(t, stream, 4*int(room))
	})
}
