package pickle

import (
	"bytes"
	"encoding/binary"
	"io"
	"strconv"
	"unicode/utf8"
)

// filter is a pickle as the library gets it: within the limits, without frames or escapes, noting only the values
// that are shared, and asking us for each list.
type filter struct {
	*scanner
	machine *machine
	// shared is true for each such value once it has been noted.
	shared map[uint32]bool
	err    error

	out, unread []byte
	previous    opcode
	// structure counts the opcodes whose values may still be alive. marks has that count at each open mark, or
	// kept if those after the mark will outlive it.
	structure int
	marks     []int
}

const kept = -1

func (f *filter) Read(dst []byte) (int, error) {
	if err := f.fill(); err != nil {
		return 0, err
	}
	n := copy(dst, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *filter) ReadByte() (byte, error) {
	if err := f.fill(); err != nil {
		return 0, err
	}
	b := f.unread[0]
	f.unread = f.unread[1:]
	return b, nil
}

func (f *filter) fill() error {
	for len(f.unread) == 0 {
		if f.err != nil || f.machine.err != nil {
			return io.ErrUnexpectedEOF
		}
		f.err = f.passNext()
	}
	return nil
}

func (f *filter) passNext() error {
	op, err := f.next()
	if err != nil || op.code == opFrame {
		return err
	}
	if err := f.checkLimits(op); err != nil {
		return err
	}
	f.out, err = f.appendRewritten(f.out[:0], op)
	if err != nil {
		return err
	}
	f.unread, f.previous = f.out, op
	return nil
}

func (f *filter) checkLimits(op opcode) error {
	f.structure++
	if op.isAmong(filling) || f.machine.hasKeptState {
		f.machine.hasKeptState = false
		f.keepBatches()
	}
	if op.code == opMark {
		f.marks = append(f.marks, f.structure-1)
	}
	if last := len(f.marks) - 1; last >= 0 && op.isAmong(closingMark) {
		if op.code == opAppends && f.marks[last] != kept {
			f.structure = f.marks[last] // the list keeps its items in its own way
		}
		f.marks = f.marks[:last]
	}
	if len(f.marks) > maxDepth {
		return pastLimit("%d levels of nesting", maxDepth)
	}
	if f.structure > maxStructure {
		return pastLimit("%d opcodes for other things than plain values", maxStructure)
	}
	return nil
}

func (f *filter) keepBatches() {
	for i := range f.marks {
		f.marks[i] = kept
	}
}

func (f *filter) appendRewritten(out []byte, op opcode) ([]byte, error) {
	switch op.code {
	case opEmptyList:
		return append(out, opPersistent, '\n'), nil
	case opList:
		if f.previous.code != opMark { // Python writes the items afterwards
			return nil, errDamaged
		}
		return append(out, opPopMark, opPersistent, '\n'), nil
	case opString:
		text, err := unescapeBytes(bytes.TrimSpace(op.argument))
		return appendCounted(append(out, opBinString), text), err
	case opUnicode:
		text, err := unescapeUnicode(op.argument[:len(op.argument)-1])
		return appendCounted(append(out, opBinUnicode), text), err
	}
	if !op.isAmong(getting + putting) {
		return append(append(out, op.code), op.argument...), nil
	}
	index, err := f.memoIndex(op)
	if err != nil {
		return nil, err
	}
	isNoted, isShared := f.shared[index]
	if op.isAmong(getting) {
		if !isNoted {
			return nil, errDamaged
		}
		return append(append(out, op.code), op.argument...), nil
	}
	if !isShared {
		return out, nil
	}
	f.shared[index] = true
	if !f.previous.isAmong(atoms) {
		f.keepBatches()
	}
	return binary.LittleEndian.AppendUint32(append(out, opLongPut), index), nil
}

func appendCounted(out, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...)
}

// unescapeBytes takes a string as Python 2's repr gives it.
func unescapeBytes(quoted []byte) ([]byte, error) {
	last := len(quoted) - 1
	if last < 1 || quoted[0] != quoted[last] || quoted[0] != '\'' && quoted[0] != '"' {
		return nil, errDamaged
	}
	var text []byte
	for rest := string(quoted[1:last]); rest != ""; {
		value, _, tail, err := strconv.UnquoteChar(rest, quoted[0])
		if err != nil || value > 0xff {
			return nil, errDamaged
		}
		text, rest = append(text, byte(value)), tail
	}
	return text, nil
}

// unescapeUnicode takes Python's raw-unicode-escape: Latin-1, in which \u and \U are the only escapes.
func unescapeUnicode(raw []byte) ([]byte, error) {
	var text []byte
	for len(raw) > 0 {
		value, size := uint64(raw[0]), 1
		if bytes.HasPrefix(raw, []byte(`\u`)) {
			size = len(`\u0000`)
		}
		if bytes.HasPrefix(raw, []byte(`\U`)) {
			size = len(`\U00000000`)
		}
		if size > len(raw) {
			return nil, errDamaged
		}
		if size > 1 {
			var err error
			value, err = strconv.ParseUint(string(raw[2:size]), 16, 21)
			if err != nil {
				return nil, errDamaged
			}
		}
		text, raw = utf8.AppendRune(text, rune(value)), raw[size:]
	}
	return text, nil
}
