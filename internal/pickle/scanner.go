package pickle

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The opcodes that need more than passing on, as Python's pickletools lists them.
const (
	opMark       = '('
	opStop       = '.'
	opPopMark    = '1'
	opPersistent = 'P'
	opString     = 'S'
	opBinString  = 'T'
	opUnicode    = 'V'
	opBinUnicode = 'X'
	opEmptyList  = ']'
	opList       = 'l'
	opAppends    = 'e'
	opLongPut    = 'r'
	opMemoize    = 0x94
	opFrame      = 0x95
)

// Classes of opcode, each as a string of them.
const (
	withoutArgument = "(.012NRabd}el]ost)u\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94"
	getting         = "ghj"
	putting         = "pqr\x94"
	closingMark     = "1deilotu\x90\x91"
	// filling opcodes put values in an object that may outlive the list that they are meant for.
	filling = "su\x90"
	// An atom keeps no other value alive, in a pickle that is not small.
	atoms = "FGIJKLMNSTUVXBC\x88\x89\x8a\x8b\x8c\x8d\x8e\x96c\x93R\x81]"
)

// argument is what follows an opcode: so many bytes, so many lines, or bytes after a length of so many.
type argument struct {
	bytes, lines, lengthBytes int
	isKnown                   bool
}

var arguments = func() (all [256]argument) {
	for codes, a := range map[string]argument{
		withoutArgument: {},
		"Khq\x80":       {bytes: 1},
		"M":             {bytes: 2},
		"Jjr":           {bytes: 4},
		"G\x95":         {bytes: 8},
		"FILSVgp":       {lines: 1},
		"ci":            {lines: 2},
		"UC\x8a\x8c":    {lengthBytes: 1},
		"TXB":           {lengthBytes: 4},
		"\x8d\x8e\x96":  {lengthBytes: 8},
	} {
		a.isKnown = true
		for _, code := range []byte(codes) {
			all[code] = a
		}
	}
	return all
}()

// bufferBytes is also the longest line.
const bufferBytes = 64 << 10

// opcode is one of a pickle's, with the bytes that follow it. Those are valid until the next is scanned.
type opcode struct {
	code     byte
	argument []byte
}

func (op opcode) isAmong(class string) bool { return strings.IndexByte(class, op.code) >= 0 }

// scanner cuts a pickle into opcodes, and checks each length against what is left.
type scanner struct {
	ctx    context.Context
	input  *bufio.Reader
	left   int64
	count  int64
	puts   uint32
	buffer []byte
}

func newScanner(ctx context.Context, stored *io.SectionReader) *scanner {
	input := bufio.NewReaderSize(io.NewSectionReader(stored, 0, stored.Size()), int(min(bufferBytes, stored.Size())))
	return &scanner{ctx: ctx, input: input, left: stored.Size()}
}

func (s *scanner) next() (opcode, error) {
	const opcodesPerLook = 1 << 16
	s.count++
	if s.count%opcodesPerLook == 0 && s.ctx.Err() != nil {
		return opcode{}, s.ctx.Err()
	}
	code, err := s.input.ReadByte()
	if err != nil {
		return opcode{}, cutShort(err)
	}
	s.left--
	a := arguments[code]
	if !a.isKnown {
		return opcode{}, errDamaged
	}
	s.buffer = s.buffer[:0]
	if err := s.take(uint64(a.bytes + a.lengthBytes)); err != nil {
		return opcode{}, err
	}
	if a.lengthBytes > 0 {
		err = s.take(littleEndian(s.buffer))
	}
	for line := 0; line < a.lines && err == nil; line++ {
		err = s.takeLine()
	}
	return opcode{code, s.buffer}, err
}

func (s *scanner) take(size uint64) error {
	if size == 0 {
		return nil
	}
	if size > uint64(s.left) {
		return errDamaged
	}
	start := len(s.buffer)
	s.buffer = slices.Grow(s.buffer, int(size))[:start+int(size)]
	s.left -= int64(size)
	_, err := io.ReadFull(s.input, s.buffer[start:])
	return cutShort(err)
}

func (s *scanner) takeLine() error {
	line, err := s.input.ReadSlice('\n')
	s.buffer = append(s.buffer, line...)
	s.left -= int64(len(line))
	return cutShort(err)
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, bufio.ErrBufferFull) {
		return errDamaged
	}
	return err
}

func littleEndian(field []byte) uint64 {
	var wide [8]byte
	copy(wide[:], field)
	return binary.LittleEndian.Uint64(wide[:])
}

// memoIndex takes each opcode that gets or puts, once.
func (s *scanner) memoIndex(op opcode) (uint32, error) {
	if op.isAmong(putting) {
		s.puts++
	}
	if op.code == opMemoize {
		return s.puts - 1, nil
	}
	if arguments[op.code].lines == 0 {
		return uint32(littleEndian(op.argument)), nil
	}
	index, err := strconv.ParseUint(strings.TrimSpace(string(op.argument)), 10, 32)
	if err != nil {
		return 0, errDamaged
	}
	return uint32(index), nil
}

// findShared returns the indexes of the values that are referred to again. A pickle notes all its values, and
// keeping them all would take many times its size.
func findShared(s *scanner) (map[uint32]bool, error) {
	shared := map[uint32]bool{}
	for {
		op, err := s.next()
		if err != nil || op.code == opStop {
			return shared, err
		}
		if !op.isAmong(getting) {
			continue
		}
		index, err := s.memoIndex(op)
		if err != nil {
			return nil, err
		}
		shared[index] = false
		if len(shared) > maxShared {
			return nil, pastLimit("%d shared values", maxShared)
		}
	}
}
