package physical

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
)

// decisiveAttributes must agree for stored numbers to be joined. A valid range only masks.
var decisiveAttributes = [...]string{"scale_factor", "add_offset", "_Unsigned", "_FillValue", "missing_value", "units", "calendar"}

// Meaning is what a dataset's numbers stand for. It is small, since a join keeps one for each member.
type Meaning struct {
	packing    *cf.Packing
	packingErr error // why there is no packing
	consumed   []string
	decisive   [len(decisiveAttributes)]string
	foreign    string // the attributes of a packing that cannot be applied
	units      string // with the calendar
	isPacked   bool
	clock      *cf.Clock // nil unless the values are times
}

// Meaning is that of an array's first dataset, as it is stored.
func (u *Unpacker) Meaning(ctx context.Context, a *array.Array) (*Meaning, error) {
	d := catalog.FirstDataset(a)
	if path := a.MemberPath(); path != nil {
		return u.readMeaning(ctx, d, d.Array().Member(path))
	}
	meaning, err := d.Meaning.Get(ctx, func(ctx context.Context) (any, error) { return u.readMeaning(ctx, d, d.Array()) })
	if err != nil {
		return nil, err
	}
	return meaning.(*Meaning), nil
}

// readMeaning takes a dataset, and all of it or one member of its elements.
func (u *Unpacker) readMeaning(ctx context.Context, d *catalog.Dataset, stored *array.Array) (*Meaning, error) {
	stated, err := u.conventions.Meaning(ctx, d)
	if err != nil {
		return nil, err
	}
	m := &Meaning{consumed: cf.PackingAttributes, isPacked: slices.ContainsFunc(cf.PackingAttributes, stated.Has)}
	if stated.Consumed != nil {
		m.consumed = slices.Concat(cf.PackingAttributes, stated.Consumed)
	}
	for i, name := range decisiveAttributes {
		m.decisive[i] = string(bytes.Trim(stated.Values[name], "[]")) // a list of one is that value
	}
	units, calendar := stated.Text("units"), stated.Text("calendar")
	m.units = strings.TrimSpace(units + " " + calendar)
	if clock, isTime := cf.ClockOf(units, calendar); isTime {
		m.clock = &clock
	}

	if stated.Foreign != "" {
		m.foreign = stated.Foreign
		m.isPacked = true
		m.packingErr = fault.Absent("its numbers are packed with %s, and writers differ in how they apply that", stated.Foreign)
		return m, nil
	}
	t := stored.ElementType()
	var fill []byte
	if cf.HasPacking(t) && cf.DependsOnFill(stated.Set, t) {
		fill, err = stored.Fill(ctx)
		if err != nil {
			return nil, err
		}
	}
	m.packing, m.packingErr = cf.PackingOf(stated.Set, t, fill)
	if m.packing != nil && (m.clock != nil || cf.IsDuration(units)) {
		m.packing = m.packing.WithoutNotATime()
	}
	return m, nil
}

// Clock reports whether the values are times, and how the stored ones count.
func (m *Meaning) Clock() (cf.Clock, bool) {
	if m.clock == nil {
		return cf.Clock{}, false
	}
	return *m.clock, true
}

// IsPlain reports whether each stored number of a type stands for itself, unless it is masked.
func (m *Meaning) IsPlain(t *dtype.Type) bool {
	return m.packing != nil && m.packing.IsIdentity() && m.packing.HasSignOf(t)
}

// IsPresent takes one stored integer, and is false if that is masked or exceeds an int64.
func (m *Meaning) IsPresent(stored []byte) bool {
	_, isPresent := m.packing.Integer(stored)
	return isPresent
}

// IsPacked reports whether any stored number stands for something other than itself.
func (m *Meaning) IsPacked() bool { return m.isPacked }

// Units include the calendar, if one is stated.
func (m *Meaning) Units() string { return m.units }

// Difference gives an attribute by which the same stored number would mean something else, with both values, or is empty.
func (m *Meaning) Difference(other *Meaning) string {
	for i, name := range decisiveAttributes {
		if m.decisive[i] != other.decisive[i] {
			return fmt.Sprintf("the %s %s, and not %s", name, cmp.Or(m.decisive[i], "none"), cmp.Or(other.decisive[i], "none"))
		}
	}
	if m.foreign != other.foreign {
		return fmt.Sprintf("the packing %s, and not %s", cmp.Or(m.foreign, "none"), cmp.Or(other.foreign, "none"))
	}
	return ""
}

// IsConvertible reports whether the values of both can be given in one unit. Only times can be converted.
func (m *Meaning) IsConvertible(other *Meaning) bool {
	return m.units == other.units || m.clock != nil && other.clock != nil && m.clock.SharesCalendar(*other.clock)
}
