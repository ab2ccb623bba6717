package join

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

// joinArrays completes a concatenation that has its members as they were found, and no axes yet.
func (j *Joiner) joinArrays(ctx context.Context, c array.Concatenation) (*array.Array, error) {
	found := c.Members
	if i := slices.IndexFunc(found, (*array.Array).IsUnfinished); i >= 0 {
		found = found[:i+1]
		c.Outlook = array.Unfinished
	}
	first := found[0]
	for _, member := range found {
		if err := checkFit(member, first); err != nil {
			return nil, fmt.Errorf("%s cannot be joined to %s: %w", member.Path(), first.Path(), err)
		}
	}
	c.Members = make([]*array.Array, len(found))
	err := catalog.InParallel(first.Origin(), len(found), func(i int) (err error) {
		c.Members[i], err = j.asRows(ctx, found[i])
		if err != nil {
			return fmt.Errorf("%s: %w", found[i].Path(), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.Axes = j.newAxes(c).list
	joined, err := array.Concatenate(c)
	if err != nil {
		return nil, err
	}
	return j.Unpacker.Compare(ctx, joined)
}

// asRows gives a scalar an axis, and a dataset all the rows that its convention counts.
func (j *Joiner) asRows(ctx context.Context, a *array.Array) (*array.Array, error) {
	if len(a.Shape()) == 0 {
		return a.Index(pathexpr.Index{pathexpr.NewAxis{}})
	}
	d := catalog.AsDataset(a)
	if d == nil || a.IsUnfinished() {
		return a, nil
	}
	rows, err := j.Conventions.Rows(ctx, d)
	if err != nil {
		return nil, err
	}
	if rows > a.Length() && !a.IsFlat() {
		return nil, unsupported("it has %d of its file's %d records, and variable-length data is not padded", a.Length(), rows)
	}
	return a.Pad(rows), nil
}

// unsupported is why datasets that their writers meant to go together cannot be joined.
func unsupported(format string, args ...any) error {
	return fault.Mark(fault.Unsupported, fmt.Errorf(format, args...))
}

func checkFit(a, first *array.Array) error {
	shape, wantedShape := a.Shape(), first.Shape()
	if shape == nil {
		return errors.New("it has no shape")
	}
	if len(shape) != len(wantedShape) || len(shape) > 0 && !slices.Equal(shape[1:], wantedShape[1:]) {
		return fmt.Errorf("its shape is %s, and not like %s", dtype.Tuple(shape), dtype.Tuple(wantedShape))
	}
	t, wanted := a.ElementType(), first.ElementType()
	if !t.Flat() { // which is rendered in its own byte order
		t, wanted = a.Types().Converted, first.Types().Converted
	}
	return checkType(t, wanted)
}

func checkType(t, wanted *dtype.Type) error {
	served, wantedServed := t.Served().NumPy(), wanted.Served().NumPy()
	isAlike := t.Class == wanted.Class && t.NumPy() == wanted.NumPy() && served == wantedServed
	switch {
	case !isAlike && t.Class == dtype.String && wanted.Class == dtype.String:
		return unsupported("its type is %s, and not %s", served, wantedServed)
	case !isAlike:
		return fmt.Errorf("its type is %s, and not %s", served, wantedServed)
	case !maps.Equal(labelsIn(t), labelsIn(wanted)):
		return errors.New("its enum has other labels")
	}
	return nil
}

func labelsIn(t *dtype.Type) map[dtype.Label]bool {
	all := map[dtype.Label]bool{}
	element, _ := t.Element()
	for _, label := range element.Labels {
		all[label] = true
	}
	for _, member := range element.Members {
		maps.Copy(all, labelsIn(member.Type))
	}
	return all
}
