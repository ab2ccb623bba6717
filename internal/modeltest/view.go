package modeltest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// render gives the bytes of a view, or for an empty suffix the raw ones.
func render(a array, suffix string) ([]byte, error) {
	if a.mixedPacking {
		return nil, errAbsent
	}
	switch suffix {
	case ".npy":
		return append([]byte(npyHeader(a)), rawBytes(a)...), nil
	case ".txt":
		return textLines(a), nil
	case ".csv":
		return compoundCSV(a), nil
	case ".offsets": // only for variable-length data
		return nil, errAbsent
	}
	return rawBytes(a), nil
}

func rawBytes(a array) []byte {
	var content []byte
	columns := a.elementType.columns()
	for _, e := range a.elements {
		for i, number := range e.numbers {
			switch columns[i].code {
			case int16Type.code:
				content = binary.LittleEndian.AppendUint16(content, uint16(number))
			case int32Type.code:
				content = binary.LittleEndian.AppendUint32(content, uint32(number))
			case float32Type.code:
				content = binary.LittleEndian.AppendUint32(content, math.Float32bits(float32(number)))
			case float64Type.code:
				content = binary.LittleEndian.AppendUint64(content, math.Float64bits(number))
			}
		}
	}
	return content
}

// descr is the type as Python source, without spaces.
func (t elementType) descr() string {
	if !t.isCompound() {
		return "'" + t.code + "'"
	}
	var members []string
	for _, member := range t.members {
		members = append(members, fmt.Sprintf("('%s',%s)", member.name, member.descr()))
	}
	return "[" + strings.Join(members, ",") + "]"
}

// npyHeader is in the form that withPlainHeader gives.
func npyHeader(a array) string {
	var lengths []string
	for _, length := range a.shape() {
		lengths = append(lengths, strconv.Itoa(length))
	}
	return fmt.Sprintf("{'descr':%s,'fortran_order':False,'shape':(%s)}", a.elementType.descr(), strings.Join(lengths, ","))
}

// withPlainHeader takes from a .npy file what its writer may choose: the version, spaces, quotes and trailing commas.
// It returns any other content as it is.
func withPlainHeader(content []byte) []byte {
	if !bytes.HasPrefix(content, []byte("\x93NUMPY")) {
		return content
	}
	start := bytes.IndexByte(content, '{')
	if start < 0 {
		return content
	}
	header, data, _ := bytes.Cut(content[start:], []byte("\n"))
	plain := strings.ReplaceAll(string(header), " ", "")
	plain = strings.NewReplacer(",)", ")", ",]", "]", ",}", "}", `"`, "'").Replace(plain)
	return append([]byte(plain), data...)
}

func fieldsOf(t elementType, elements []element) []string {
	var fields []string
	columns := t.columns()
	for _, e := range elements {
		for i, number := range e.numbers {
			field := strconv.FormatFloat(number, 'f', -1, 64)
			if strings.HasPrefix(columns[i].code, "<f") && !strings.Contains(field, ".") {
				field += ".0"
			}
			fields = append(fields, field)
		}
	}
	return fields
}

func linesOf(a array, elementsPerLine int, separator string) []byte {
	var content []byte
	for line := range slices.Chunk(a.elements, max(1, elementsPerLine)) {
		content = append(content, strings.Join(fieldsOf(a.elementType, line), separator)+"\n"...)
	}
	return content
}

func textLines(a array) []byte {
	if a.elementType.isCompound() || len(a.axes) < 2 {
		return linesOf(a, 1, "\t")
	}
	return linesOf(a, a.axes[len(a.axes)-1].length, "\t")
}

func compoundCSV(a array) []byte {
	var names []string
	for _, column := range a.elementType.columns() {
		names = append(names, column.name)
	}
	return append([]byte(strings.Join(names, ",")+"\n"), linesOf(a, 1, ",")...)
}
