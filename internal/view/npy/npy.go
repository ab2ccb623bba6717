// Package npy presents arrays as NumPy reads them.
package npy

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// NPY is NumPy's own format.
var NPY = view.Format{Suffix: "npy", New: newNPY}

func newNPY(_ context.Context, s view.Subject) (view.File, error) {
	switch t := s.ElementType(); {
	case t.Class == dtype.VarString:
		return view.File{Size: view.UnknownSize, Open: content.Derived(s.Open, func(ctx context.Context, lines content.Content) (content.Content, error) {
			positions, longest, err := s.OpenOffsets(ctx)
			if err != nil {
				return nil, err
			}
			section, err := unicodeNPY(s.Shape(), s.Count(), longest, lines, positions)
			if err != nil {
				return nil, errors.Join(err, positions.Close())
			}
			return content.Computed(section, lines, positions), nil
		})}, nil
	case t.Served() != t: // sequences become one array of all their items
		return view.File{Size: view.UnknownSize, Open: content.Derived(s.Open, func(_ context.Context, items content.Content) (content.Content, error) {
			header, err := flatNPYHeader([]int64{items.Size() / int64(t.Served().Size)}, t.Served())
			return content.Prefixed(header, items), err
		})}, nil
	case !t.Flat():
		return view.File{}, fault.Absent("only a pickle could hold these elements; the raw file has them as JSON Lines")
	}
	header, err := flatNPYHeader(s.Shape(), s.ElementType())
	if err != nil {
		return view.File{}, err
	}
	return view.File{Size: header.Size() + s.Count()*int64(s.ElementType().Size), Open: content.WithHeader(header, s.Open)}, nil
}

// flatNPYHeader is what makes raw elements of a flat type a NumPy file.
func flatNPYHeader(shape []int64, t *dtype.Type) (content.Section, error) {
	element, dims := t.Element()
	description, err := descr(element)
	return npyHeader(slices.Concat(shape, dims), description), err
}

func npyHeader(shape []int64, description string) content.Section {
	const magic, alignment = "\x93NUMPY", 64
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s}", description, dtype.Tuple(shape))
	version, lengthBytes := byte(1), 2
	if len(text)+alignment > math.MaxUint16 {
		version, lengthBytes = 2, 4
	}
	header := append([]byte(magic), version, 0)
	text += strings.Repeat(" ", alignment-1-(len(header)+lengthBytes+len(text))%alignment) + "\n"
	header = append(header, binary.LittleEndian.AppendUint32(nil, uint32(len(text)))[:lengthBytes]...)
	return content.Bytes(append(header, text...))
}

// descr is a type as a Python literal. A record lists its fields by offset, with its padding.
func descr(t *dtype.Type) (string, error) {
	if !t.Structured() {
		return "'" + t.Code() + "'", nil
	}
	var fields []string
	end := 0
	padTo := func(offset int) {
		if offset > end {
			fields = append(fields, fmt.Sprintf("('', '|V%d')", offset-end))
		}
	}
	for _, member := range slices.SortedFunc(slices.Values(t.Members), func(a, b dtype.Member) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if member.Offset < end {
			return "", fault.Absent("a .npy file cannot describe overlapping members")
		}
		padTo(member.Offset)
		element, dims := member.Type.Element()
		field, err := descr(element)
		if err != nil {
			return "", err
		}
		if len(dims) > 0 {
			field += ", " + dtype.Tuple(dims)
		}
		// Python reads every escape that Go writes, and to the same character.
		fields, end = append(fields, fmt.Sprintf("(%s, %s)", strconv.QuoteToASCII(member.Name), field)), member.Offset+member.Type.Size
	}
	padTo(t.Size)
	return "[" + strings.Join(fields, ", ") + "]", nil
}

// maxUnicodeBytes bounds one fixed-width string, which each read of it builds whole.
const maxUnicodeBytes = 64 << 20

// unicodeNPY is a NumPy file of count strings, as fixed-width Unicode. It takes them from lines, at
// the positions in offsets; the longest line, with its newline, sets the width.
func unicodeNPY(shape []int64, count, longest int64, lines, offsets content.Section) (content.Section, error) {
	width := max(1, longest-1)
	if 4*width > maxUnicodeBytes || count > math.MaxInt64/8/width {
		return nil, fmt.Errorf("a string of %d bytes is too long for fixed-width Unicode; use the raw file and .offsets", width)
	}
	return content.Concat{npyHeader(shape, fmt.Sprintf("'<U%d'", width)), content.Records(4*width, count, func(ctx context.Context, dst []byte, first int64) error {
		bounds := make([]byte, 8*(int64(len(dst))/(4*width)+1))
		if err := content.ReadFull(ctx, offsets, bounds, 8*first); err != nil {
			return err
		}
		at := func(i int) int64 { return int64(binary.LittleEndian.Uint64(bounds[8*i:])) }
		n := len(bounds)/8 - 1
		text := make([]byte, at(n)-at(0))
		if err := content.ReadFull(ctx, lines, text, at(0)); err != nil {
			return err
		}
		decoder := unicode.UTF8.NewDecoder() // which replaces bad bytes as Python does
		for i := range n {
			valid, err := decoder.Bytes(text[at(i)-at(0) : at(i+1)-at(0)-1])
			if err != nil {
				return err
			}
			out := dst[int64(i)*4*width:][:0]
			for _, character := range string(valid) {
				out = binary.LittleEndian.AppendUint32(out, uint32(character))
			}
		}
		return nil
	})}, nil
}
