package tree

import (
	"cmp"
	"context"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/matrix"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/view"
)

// namedMembers are listed in the error about another.
const namedMembers = 12

// value is what a name has come to mean so far: an object, or some rows of a group.
type value struct {
	object  catalog.Node
	rows    pathexpr.Index
	hasRows bool
}

// matrixOf returns nil unless a value is a sparse matrix.
func (t *Tree) matrixOf(ctx context.Context, v value) (*matrix.Sparse, error) {
	group, isGroup := v.object.(catalog.Group)
	if !isGroup || v.hasRows {
		return nil, nil
	}
	return t.Env.Tabulator.MatrixOf(ctx, group)
}

// resolved is a group or an array. So a link has the slices and views of its target.
func (v value) resolved(ctx context.Context) (value, error) {
	if link, isLink := v.object.(*catalog.Link); isLink {
		var err error
		v.object, err = link.Follow(ctx)
		if err != nil {
			return value{}, err
		}
	}
	if unreadable, ok := v.object.(*catalog.Unreadable); ok {
		return value{}, unreadable.Problem
	}
	if group, ok := v.object.(catalog.Group); ok && group.Kind() == catalog.Directory {
		return value{}, fault.Absent("a folder has no slices or views; name an HDF5 file in it, or a pattern such as *.h5")
	}
	return v, nil
}

// checkServed says why a value can only be the start of a longer name.
func (v value) checkServed() error {
	if a, isArray := v.object.(*array.Array); isArray {
		return a.Withheld()
	}
	return nil
}

func derive(ctx context.Context, v value, format *view.Format) (value, error) {
	if group, isGroup := v.object.(catalog.Group); isGroup && format.NewGroup != nil {
		v.object = format.NewGroup(group)
		return v, nil
	}
	a, isArray := v.object.(*array.Array)
	if !isArray {
		return value{}, fault.Absent("only a dataset has a .%s view", format.Suffix)
	}
	derived, err := format.NewArray(ctx, a)
	return value{object: derived}, err
}

func (t *Tree) pick(ctx context.Context, v value, brackets pathexpr.Brackets) (value, error) {
	sparse, err := t.matrixOf(ctx, v)
	if err != nil {
		return value{}, err
	}
	if sparse != nil {
		v.object = sparse.Array()
	}
	if a, isArray := v.object.(*array.Array); isArray {
		picked, err := t.pickFromArray(ctx, a, brackets)
		return value{object: picked}, err
	}
	if v.hasRows {
		return value{}, fault.Absent("the rows of a group can be picked only once")
	}
	rows, err := brackets.Index()
	return value{v.object, rows, true}, err
}

// pickFromArray takes the brackets for coordinates, an index or the names of members.
func (t *Tree) pickFromArray(ctx context.Context, a *array.Array, brackets pathexpr.Brackets) (*array.Array, error) {
	if a.Shape() == nil {
		return nil, array.ErrNull
	}
	var members []string
	for _, member := range a.ElementType().Parts() {
		members = append(members, member.Name)
	}
	if brackets.HasCoordinates() && !slices.Contains(members, string(brackets)) {
		coordinates, err := brackets.Coordinates()
		if err != nil {
			return nil, err
		}
		labelled, err := t.Env.Tabulator.Labelled(ctx, a)
		if err != nil {
			return nil, err
		}
		return t.Selector.Select(ctx, labelled, coordinates)
	}
	if brackets.IsIndex() || len(members) == 0 && !brackets.IsQuoted() {
		index, err := brackets.Index()
		if err != nil {
			return nil, err
		}
		return a.Index(index)
	}
	return pickMembers(a, brackets, members)
}

// pickMembers takes the names of all that there are. One that has a comma wins over a list.
func pickMembers(a *array.Array, brackets pathexpr.Brackets, members []string) (*array.Array, error) {
	name, err := brackets.Member()
	if err == nil && slices.Contains(members, name) {
		return a.Member([]string{name}), nil
	}
	names, isList := brackets.Members()
	if !isList || a.ElementType().Members == nil {
		return nil, cmp.Or(err, checkMember(name, members))
	}
	for i, name := range names {
		if err := checkMember(name, members); err != nil {
			return nil, err
		}
		if slices.Contains(names[:i], name) {
			return nil, fault.Absent("the member %q stands twice", name)
		}
	}
	return a.Project(names), nil
}

func checkMember(name string, members []string) error {
	switch {
	case slices.Contains(members, name):
		return nil
	case len(members) == 0:
		return fault.Absent("only a compound has members")
	case len(members) > namedMembers:
		return fault.Absent("it has no member %q; its %d begin with %q", name, len(members), members[:namedMembers])
	}
	return fault.Absent("it has no member %q, only %q", name, members)
}
