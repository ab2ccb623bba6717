// Package npy presents arrays as NumPy reads them.
package npy

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// NPY is NumPy's own format.
var NPY = view.Format{Suffix: "npy", New: newNPY}

func newNPY(_ context.Context, s view.Subject) (view.File, error) {
	t := s.ElementType()
	if t.Class == dtype.VarString {
		return view.File{Size: view.UnknownSize, Open: openStrings(s.Dataset)}, nil
	}
	if t.Served() != t {
		return view.File{Size: view.UnknownSize, Open: openSequences(s.Dataset)}, nil
	}
	if !t.Flat() {
		return view.File{}, fault.Absent("only a pickle could hold these elements; the raw file has them as JSON Lines")
	}
	header, err := flatHeader(s.Shape(), t)
	if err != nil {
		return view.File{}, err
	}
	return view.File{Size: header.Size() + s.Count()*int64(t.Size), Open: content.WithHeader(header, s.Open)}, nil
}

// openSequences gives one array of all their items.
func openSequences(d table.Dataset) content.Opener {
	item := d.ElementType().Served()
	return content.Derived(d.Open, func(_ context.Context, items content.Content) (content.Content, error) {
		header, err := flatHeader([]int64{items.Size() / int64(item.Size)}, item)
		if err != nil {
			return nil, err
		}
		return content.Prefixed(header, items), nil
	})
}

// flatHeader is what makes raw elements of a flat type a NumPy file.
func flatHeader(shape []int64, t *dtype.Type) (content.Section, error) {
	element, dims := t.Element()
	description, err := descr(element)
	if err != nil {
		return nil, err
	}
	return newHeader(slices.Concat(shape, dims), description), nil
}

func newHeader(shape []int64, description string) content.Section {
	const magic, alignment = "\x93NUMPY", 64
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s}", description, dtype.Tuple(shape))
	version, lengthBytes := byte(1), 2
	if len(text)+alignment > math.MaxUint16 {
		version, lengthBytes = 2, 4
	}
	header := append([]byte(magic), version, 0)
	used := len(header) + lengthBytes + len(text)
	text += strings.Repeat(" ", alignment-1-used%alignment) + "\n"
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(text)))
	header = append(header, length[:lengthBytes]...)
	return content.Bytes(append(header, text...))
}

// descr is a type as a Python literal. A record lists its fields by offset, with its padding.
func descr(t *dtype.Type) (string, error) {
	if !t.Structured() {
		return "'" + t.Code() + "'", nil
	}
	members := slices.Clone(t.Members)
	slices.SortFunc(members, func(a, b dtype.Member) int { return cmp.Compare(a.Offset, b.Offset) })
	var fields []string
	end := 0
	for _, member := range members {
		if member.Offset < end {
			return "", fault.Absent("a .npy file cannot describe overlapping members")
		}
		field, err := fieldDescr(member)
		if err != nil {
			return "", err
		}
		fields = appendPadding(fields, member.Offset-end)
		fields = append(fields, field)
		end = member.Offset + member.Type.Size
	}
	fields = appendPadding(fields, t.Size-end)
	return "[" + strings.Join(fields, ", ") + "]", nil
}

func fieldDescr(member dtype.Member) (string, error) {
	element, dims := member.Type.Element()
	description, err := descr(element)
	if err != nil {
		return "", err
	}
	if len(dims) > 0 {
		description += ", " + dtype.Tuple(dims)
	}
	// Python reads every escape that Go writes, and to the same character.
	return fmt.Sprintf("(%s, %s)", strconv.QuoteToASCII(member.Name), description), nil
}

func appendPadding(fields []string, size int) []string {
	if size <= 0 {
		return fields
	}
	return append(fields, fmt.Sprintf("('', '|V%d')", size))
}
