package inflate

import (
	"math/rand/v2"
	"slices"
)

// This file writes streams that are valid, but that no compressor would choose.

const (
	endOfBlock      = 256
	longestCodeword = 15

	storedBlock  = 0
	fixedBlock   = 1
	dynamicBlock = 2
)

// The tables of RFC 1951, section 3.2.5.
var (
	lengthBases       = []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 15, 17, 19, 23, 27, 31, 35, 43, 51, 59, 67, 83, 99, 115, 131, 163, 195, 227, 258}
	lengthExtraBits   = []int{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0}
	distanceBases     = []int{1, 2, 3, 4, 5, 7, 9, 13, 17, 25, 33, 49, 65, 97, 129, 193, 257, 385, 513, 769, 1025, 1537, 2049, 3073, 4097, 6145, 8193, 12289, 16385, 24577}
	distanceExtraBits = []int{0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13}
)

// code is a canonical Huffman code. A length of 0 leaves a symbol out.
type code struct {
	lengths, codewords []int
	symbols            []int // that have a codeword
}

func newCode(lengths []int) code {
	c := code{lengths: lengths, codewords: make([]int, len(lengths))}
	next := 0
	for length := 1; length <= longestCodeword; length++ {
		next *= 2
		for symbol := range lengths {
			if lengths[symbol] == length {
				c.codewords[symbol] = next
				c.symbols = append(c.symbols, symbol)
				next++
			}
		}
	}
	return c
}

func fixedCodes() (literalsAndLengths, distances code) {
	lengths := slices.Concat(repeat(8, 144), repeat(9, 112), repeat(7, 24), repeat(8, 8))
	return newCode(lengths), newCode(repeat(5, 32))
}

func repeat(length, count int) []int { return slices.Repeat([]int{length}, count) }

// randomCode is complete, unless it has one symbol. It may be anything from flat to as deep as is allowed.
func randomCode(random *rand.Rand, alphabet int, symbols []int) code {
	depths := []int{1, 1}
	deepens := random.Float64()
	for len(depths) < len(symbols) {
		slices.Sort(depths)
		leaf := 0
		if random.Float64() < deepens {
			splittable, _ := slices.BinarySearch(depths, longestCodeword)
			leaf = max(random.IntN(splittable), random.IntN(splittable))
		}
		depths[leaf]++
		depths = append(depths, depths[leaf])
	}
	lengths := make([]int, alphabet)
	for i, place := range random.Perm(len(symbols)) {
		lengths[symbols[i]] = depths[place]
	}
	return newCode(lengths)
}

// writer makes a stream, and the bytes that it stands for.
type writer struct {
	stream []byte
	length int // in bits
	plain  []byte
}

func (w *writer) bits(value, count int) {
	for i := range count {
		if w.length%8 == 0 {
			w.stream = append(w.stream, 0)
		}
		w.stream[w.length/8] |= byte(value>>i&1) << (w.length % 8)
		w.length++
	}
}

func (w *writer) symbol(c code, symbol int) {
	for i := c.lengths[symbol] - 1; i >= 0; i-- {
		w.bits(c.codewords[symbol]>>i, 1)
	}
}

func (w *writer) startBlock(kind int) {
	w.bits(0, 1)
	w.bits(kind, 2)
}

// finish adds an empty last block.
func (w *writer) finish() []byte {
	w.bits(1, 1)
	w.bits(fixedBlock, 2)
	w.bits(0, 7)
	return w.stream
}

func (w *writer) stored(data []byte) {
	w.startBlock(storedBlock)
	w.bits(0, -w.length&7)
	w.bits(len(data), 16)
	w.bits(^len(data), 16)
	for _, b := range data {
		w.bits(int(b), 8)
	}
	w.plain = append(w.plain, data...)
}

// startHeader returns the code in which the lengths of the block's codewords must follow.
func (w *writer) startHeader(literalsAndLengths, distances int) code {
	header := newCode(slices.Concat(repeat(4, 13), repeat(5, 6)))
	w.startHeaderIn(header, literalsAndLengths, distances)
	return header
}

func (w *writer) startHeaderIn(header code, literalsAndLengths, distances int) {
	w.startBlock(dynamicBlock)
	w.bits(literalsAndLengths-257, 5)
	w.bits(distances-1, 5)
	w.bits(19-4, 4)
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15} {
		w.bits(header.lengths[symbol], 3)
	}
}

// header uses each repetition that it can, so some run on from the one alphabet into the other.
func (w *writer) header(literalsAndLengths, distances code) {
	header := w.startHeader(len(literalsAndLengths.lengths), len(distances.lengths))
	lengths := slices.Concat(literalsAndLengths.lengths, distances.lengths)
	for done := 0; done < len(lengths); {
		run := 1
		for done+run < len(lengths) && lengths[done+run] == lengths[done] {
			run++
		}
		switch {
		case run >= 3 && done > 0 && lengths[done] == lengths[done-1]:
			run = min(run, 6)
			w.symbol(header, 16)
			w.bits(run-3, 2)
		case run >= 11 && lengths[done] == 0:
			run = min(run, 138)
			w.symbol(header, 18)
			w.bits(run-11, 7)
		case run >= 3 && lengths[done] == 0:
			w.symbol(header, 17)
			w.bits(run-3, 3)
		default:
			run = 1
			w.symbol(header, lengths[done])
		}
		done += run
	}
}

// randomSymbols writes up to count literals and matches.
func (w *writer) randomSymbols(random *rand.Rand, literalsAndLengths, distances code, count int) {
	// The symbols are sorted by length, so this goes from drawing all alike to drawing mostly the shortest.
	draws := 1 + random.IntN(8)
	draw := func(c code) int {
		index := len(c.symbols)
		for range draws {
			index = min(index, random.IntN(len(c.symbols)))
		}
		return c.symbols[index]
	}
	for range count {
		symbol := draw(literalsAndLengths)
		if symbol < endOfBlock {
			w.symbol(literalsAndLengths, symbol)
			w.plain = append(w.plain, byte(symbol))
			continue
		}
		lengthIndex := symbol - endOfBlock - 1
		if symbol == endOfBlock || lengthIndex >= len(lengthBases) || len(distances.symbols) == 0 {
			continue
		}
		distanceIndex := draw(distances)
		if distanceIndex >= len(distanceBases) || distanceBases[distanceIndex] > len(w.plain) {
			continue
		}
		length := lengthBases[lengthIndex] + random.IntN(1<<lengthExtraBits[lengthIndex])
		if lengthIndex+1 < len(lengthBases) {
			length = min(length, lengthBases[lengthIndex+1]-1) // 258 has a symbol of its own
		}
		distance := distanceBases[distanceIndex] + random.IntN(1<<distanceExtraBits[distanceIndex])
		w.match(literalsAndLengths, distances, length, min(distance, len(w.plain)))
	}
}

func (w *writer) match(literalsAndLengths, distances code, length, distance int) {
	w.number(literalsAndLengths, endOfBlock+1, lengthBases, lengthExtraBits, length)
	w.number(distances, 0, distanceBases, distanceExtraBits, distance)
	for range length {
		w.plain = append(w.plain, w.plain[len(w.plain)-distance])
	}
}

// number writes a length or a distance, as a symbol and extra bits.
func (w *writer) number(c code, firstSymbol int, bases, extraBits []int, value int) {
	above, _ := slices.BinarySearch(bases, value+1)
	w.symbol(c, firstSymbol+above-1)
	w.bits(value-bases[above-1], extraBits[above-1])
}

// someOf draws few or many of the symbols from first up to end.
func someOf(random *rand.Rand, first, end int) []int {
	count := []int{0, 1, 2, random.IntN(end - first), end - first}[random.IntN(5)]
	symbols := random.Perm(end - first)[:count]
	for i := range symbols {
		symbols[i] += first
	}
	return symbols
}

func (w *writer) randomBlock(random *rand.Rand) {
	size := random.IntN(1 << random.IntN(16))
	var literalsAndLengths, distances code
	switch random.IntN(6) {
	case storedBlock:
		w.stored(noise(random, size, 256))
		return
	case fixedBlock:
		w.startBlock(fixedBlock)
		literalsAndLengths, distances = fixedCodes()
	default:
		symbols := slices.Concat(someOf(random, 0, endOfBlock), []int{endOfBlock}, someOf(random, endOfBlock+1, 286))
		literalsAndLengths = randomCode(random, 286, symbols)
		distances = randomCode(random, 30, someOf(random, 0, 30))
		w.header(literalsAndLengths, distances)
	}
	w.randomSymbols(random, literalsAndLengths, distances, size)
	w.symbol(literalsAndLengths, endOfBlock)
}

func randomStream(seed uint64) (stream, plain []byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	var w writer
	for range 1 + random.IntN(6) {
		w.randomBlock(random)
	}
	return w.finish(), w.plain
}

// noise has only so many different bytes.
func noise(random *rand.Rand, size, values int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.IntN(values))
	}
	return data
}
