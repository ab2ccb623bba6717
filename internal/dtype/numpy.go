package dtype

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// maxSpelledElements bounds the arrays of compounds that NumPy's JSON form spells out one field an
// element, since it has no other way to say them. Longer ones are reported as raw bytes.
const maxSpelledElements = 256

// Code is the NumPy type string, such as "<f4". What NumPy cannot name is "|V" and its size.
func (t *Type) Code() string {
	order := "<"
	if t.Size == 1 {
		order = "|"
	} else if t.BigEndian {
		order = ">"
	}
	switch {
	case t.Odd:
	case t.Class == Integer && t.Size <= 8 && t.Size&(t.Size-1) == 0:
		if t.Signed {
			return fmt.Sprintf("%si%d", order, t.Size)
		}
		return fmt.Sprintf("%su%d", order, t.Size)
	case t.Class == Float:
		return fmt.Sprintf("%sf%d", order, t.Size)
	case t.Class >= VarString:
		return "|O"
	case t.Class == Bool:
		return "|b1"
	case t.Class == String && t.UTF32:
		return fmt.Sprintf("<U%d", t.Size/4)
	case t.Class == String:
		return fmt.Sprintf("|S%d", t.Size)
	case t.complexPart() != nil:
		return fmt.Sprintf("%sc%d", t.complexPart().Code()[:1], t.Size)
	}
	return fmt.Sprintf("|V%d", t.Size)
}

// complexPart returns the type of each half of a complex number, which h5py stores as a compound of
// "r" and "i", or nil for any other type.
func (t *Type) complexPart() *Type {
	part := t.Base
	if t.Class != Complex {
		if len(t.Members) != 2 {
			return nil
		}
		re, im := t.Members[0], t.Members[1]
		part = re.Type
		if re.Name != "r" || im.Name != "i" || re.Offset != 0 || im.Offset != part.Size || im.Type.Code() != part.Code() {
			return nil
		}
	}
	if part.Class != Float || part.Odd || part.Size < 4 || 2*part.Size != t.Size {
		return nil
	}
	return part
}

// Served is the type of what a dataset's file holds: for a sequence, that of its items.
func (t *Type) Served() *Type {
	if t.Class == Sequence && t.Base.Flat() {
		return t.Base
	}
	return t
}

// Structured reports whether NumPy presents the type as a record with fields.
func (t *Type) Structured() bool {
	return t.Class == Compound && t.complexPart() == nil
}

type record struct {
	Names    []string `json:"names"`
	Formats  []*Type  `json:"formats"`
	Offsets  []int    `json:"offsets"`
	Itemsize int      `json:"itemsize"`
}

func (r *record) add(name string, offset int, t *Type) {
	r.Names, r.Offsets, r.Formats = append(r.Names, name), append(r.Offsets, offset), append(r.Formats, t)
}

// NumPy is a NumPy type string, or for a record JSON that numpy.dtype accepts once parsed.
func (t *Type) NumPy() string {
	element, dims := t.Element()
	count := t.Size / element.Size
	fields := record{Itemsize: t.Size}
	switch {
	case !element.Structured() && len(dims) > 0:
		return Tuple(dims) + element.Code()
	case !element.Structured() || count > maxSpelledElements:
		return t.Code()
	case len(dims) > 0:
		for i := range count {
			fields.add(strconv.Itoa(i), i*element.Size, element)
		}
	default:
		for _, member := range t.Members {
			fields.add(member.Name, member.Offset, member.Type)
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // strings and integers always encode
	return strings.TrimSpace(text.String())
}

// MarshalJSON gives NumPy as a JSON value.
func (t *Type) MarshalJSON() ([]byte, error) {
	text := t.NumPy()
	if text[0] != '{' {
		text = `"` + text + `"`
	}
	return []byte(text), nil
}

// Tuple writes axis lengths as a Python tuple.
func Tuple(dims []int64) string {
	parts := make([]string, len(dims))
	for i, n := range dims {
		parts[i] = strconv.FormatInt(n, 10)
	}
	if len(dims) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ",") + ")"
}
