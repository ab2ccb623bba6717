// Package attribute reads the attributes of a group or a dataset as texts and numbers.
package attribute

import (
	"context"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// SmallBytes is the largest value that Small includes. It is the kernel's limit for an extended attribute.
const SmallBytes = 64 << 10

// Detail says how much of the attributes is wanted.
type Detail uint8

const (
	// Small leaves out the values that exceed SmallBytes.
	Small Detail = iota
	// NamesOnly may leave out every value.
	NamesOnly
	// All has every value, however large.
	All
)

// Holder has attributes.
type Holder interface {
	// Attributes returns a list that is shared, and must not be changed.
	Attributes(context.Context, Detail) ([]hdf5.Attribute, error)
}

// Set is attributes by name, spelt as in the .json view.
type Set struct {
	Values map[string]json.RawMessage
	Types  map[string]*dtype.Type
	// Problems say why some of them cannot be read.
	Problems map[string]string
}

// Load returns a set that the caller may change.
func Load(ctx context.Context, holder Holder, detail Detail) (Set, error) {
	list, err := holder.Attributes(ctx, detail)
	if err != nil {
		return Set{}, err
	}
	s := Set{Values: map[string]json.RawMessage{}, Types: map[string]*dtype.Type{}}
	for _, attribute := range list {
		name := FreeKey(s.Values, attribute.Name)
		s.Values[name] = attribute.JSON
		s.Types[name] = attribute.Type
		if attribute.Problem == nil {
			continue
		}
		if s.Problems == nil {
			s.Problems = map[string]string{}
		}
		s.Problems[name] = attribute.Problem.Text
	}
	return s, nil
}

// FreeKey keeps names apart that differ only in bytes which are not UTF-8, and which JSON cannot carry.
func FreeKey[V any](object map[string]V, name string) string {
	key := string([]rune(name))
	for {
		if _, taken := object[key]; !taken {
			return key
		}
		key += "~"
	}
}

// Has is false of an attribute that is absent.
func (s Set) Has(name string) bool {
	_, found := s.Values[name]
	return found
}

// Only returns a copy with just the named attributes.
func (s Set) Only(names ...string) Set {
	kept := Set{Values: map[string]json.RawMessage{}, Types: map[string]*dtype.Type{}}
	for _, name := range names {
		kept.Copy(name, s, name)
	}
	return kept
}

// Copy sets an attribute to one of another set, if that has it.
func (s Set) Copy(name string, from Set, fromName string) {
	if from.Has(fromName) {
		s.Values[name] = from.Values[fromName]
		s.Types[name] = from.Types[fromName]
	}
}

// Equal reports whether two sets spell the same values in the same types.
func (s Set) Equal(other Set) bool {
	sameValue := func(a, b json.RawMessage) bool { return string(a) == string(b) }
	sameType := func(a, b *dtype.Type) bool { return a == b || a != nil && b != nil && a.NumPy() == b.NumPy() }
	return maps.EqualFunc(s.Values, other.Values, sameValue) && maps.EqualFunc(s.Types, other.Types, sameType)
}

// Text is empty for an attribute that is absent or has another form.
func (s Set) Text(name string) string {
	if all := s.Texts(name); len(all) == 1 {
		return all[0]
	}
	return ""
}

// Texts takes one string for a list of one. It is nil for an attribute that is absent or has another form.
func (s Set) Texts(name string) []string {
	if !s.Has(name) {
		return nil
	}
	var one string
	if json.Unmarshal(s.Values[name], &one) == nil && one != "" {
		return []string{one}
	}
	var all []string
	if json.Unmarshal(s.Values[name], &all) != nil {
		return nil
	}
	return all
}

// Number is one value of an attribute.
type Number struct {
	Float float64
	// Text is exact for an integer too.
	Text string
}

// Numbers is empty for an attribute that is absent or is not numbers.
func (s Set) Numbers(name string) []Number { return ParseNumbers(s.Values[name], s.Types[name]) }

// ParseNumbers reads a value of a type, which may be nil. It is empty unless that type is one of numbers.
func ParseNumbers(value json.RawMessage, t *dtype.Type) (numbers []Number) {
	if t == nil {
		return nil
	}
	element, _ := t.Element()
	if element.Class != dtype.Integer && element.Class != dtype.Float {
		return nil
	}
	bits := 64
	if element.Class == dtype.Float && element.Size <= 4 {
		bits = 32
	}
	isPunctuation := func(r rune) bool { return strings.ContainsRune(`[],"`, r) }
	for text := range strings.FieldsFuncSeq(string(value), isPunctuation) {
		if number, err := strconv.ParseFloat(text, bits); err == nil {
			numbers = append(numbers, Number{number, text})
		}
	}
	return numbers
}
