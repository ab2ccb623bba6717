package physical

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
)

// meaningBytes is about what one Meaning takes.
const meaningBytes = 1 << 10

var (
	meaningAttributes = slices.Concat(cf.PackingAttributes, cf.NetCDFMarks, []string{"units", "calendar"})
	// decisiveAttributes must agree for stored numbers to be joined. A valid range only masks.
	decisiveAttributes = []string{"scale_factor", "add_offset", "_Unsigned", "_FillValue", "missing_value", "units", "calendar"}
)

// Meaning is what a dataset's numbers stand for.
type Meaning struct {
	attributes attribute.Set
	consumed   []string
}

// Meaning is that of an array's first dataset.
func (u *Unpacker) Meaning(ctx context.Context, a *array.Array) (*Meaning, error) {
	stated, err := u.conventions.Meaning(ctx, catalog.FirstDataset(a))
	if err != nil {
		return nil, err
	}
	return &Meaning{stated.Only(meaningAttributes...), slices.Concat(cf.PackingAttributes, stated.Consumed)}, nil
}

// Clock reports whether the values are times, and how they count.
func (m *Meaning) Clock() (cf.Clock, bool) {
	return cf.ClockOf(m.attributes.Text("units"), m.attributes.Text("calendar"))
}

// IsPacked reports whether any stored number stands for something other than itself.
func (m *Meaning) IsPacked() bool { return slices.ContainsFunc(cf.PackingAttributes, m.attributes.Has) }

func (m *Meaning) units() string {
	return strings.TrimSpace(m.attributes.Text("units") + " " + m.attributes.Text("calendar"))
}

// into converts to other units. Only times can be converted.
func (m *Meaning) into(other *Meaning) (factor, addend float64, ok bool) {
	own, isTime := m.Clock()
	target, isOtherTime := other.Clock()
	if !isTime || !isOtherTime {
		return 0, 0, false
	}
	return own.Into(target)
}

// difference names an attribute by which the same stored number would mean something else, or is empty.
func (m *Meaning) difference(other *Meaning) string {
	for _, name := range decisiveAttributes {
		own, others := m.attributes.Values[name], other.attributes.Values[name]
		if !bytes.Equal(bytes.Trim(own, "[]"), bytes.Trim(others, "[]")) { // a list of one is that value
			return name
		}
	}
	return ""
}

func footprintOfMeanings(meanings []*Meaning) (bytes int64) {
	for i, meaning := range meanings {
		bytes += 8
		if i == 0 || meaning != meanings[i-1] {
			bytes += meaningBytes
		}
	}
	return bytes
}

// meaningsOf has one for each part. Neighbours that agree share theirs.
func (u *Unpacker) meaningsOf(ctx context.Context, parts []*array.Array) ([]*Meaning, error) {
	load := func(ctx context.Context) ([]*Meaning, error) {
		meanings := make([]*Meaning, len(parts))
		err := catalog.InParallel(parts[0].Origin(), len(parts), func(i int) (err error) {
			meanings[i], err = u.Meaning(ctx, parts[i])
			return naming(parts, i, err)
		})
		if err != nil {
			return nil, err
		}
		for i := 1; i < len(meanings); i++ {
			if meanings[i].attributes.Equal(meanings[i-1].attributes) && slices.Equal(meanings[i].consumed, meanings[i-1].consumed) {
				meanings[i] = meanings[i-1]
			}
		}
		return meanings, nil
	}
	if len(parts) == 1 {
		return load(ctx)
	}
	var k key.Key
	for _, part := range parts {
		source := part.FirstSource()
		k = k.Child(source.Name(), source.Key()) // a convention may go by the name
	}
	return u.meanings.Get(ctx, k, load)
}

// Compare takes a join, and withholds its stored numbers if the members mean different things by them. It
// fails if their physical values cannot be joined either.
func (u *Unpacker) Compare(ctx context.Context, join *array.Array) (*array.Array, error) {
	if !cf.HasPacking(join.ElementType()) {
		return join, nil
	}
	parts := join.Parts()
	meanings, err := u.meaningsOf(ctx, parts)
	if err != nil {
		return nil, err
	}
	first := meanings[0]
	for i, meaning := range meanings {
		if meaning == first || meaning.units() == first.units() {
			continue
		}
		if _, _, ok := meaning.into(first); !ok {
			return nil, unitsDiffer(parts, meanings, i)
		}
	}
	for i, meaning := range meanings {
		if name := meaning.difference(first); name != "" {
			const reason = "%s has another %s than %s, so their stored numbers cannot be joined; add .cf for their values"
			return join.Withhold(fault.Absent(reason, parts[i].Path(), name, parts[0].Path())), nil
		}
	}
	return join, nil
}

func unitsDiffer(parts []*array.Array, meanings []*Meaning, i int) error {
	return fmt.Errorf("%s is in %q, and %s in %q", parts[i].Path(), meanings[i].units(), parts[0].Path(), meanings[0].units())
}
