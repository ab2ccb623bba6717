package coordinate

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/pathexpr"
)

// names are those by which an array can be selected from.
type names struct {
	array *array.Array
	axes  []array.Axis
	// auxiliaries are only looked up for a term that no axis answers, since in a join that opens every file.
	auxiliaries keep.Once[[]Variable]
}

func newNames(ctx context.Context, a *array.Array) (*names, error) {
	axes, err := a.Axes(ctx)
	return &names{array: a, axes: axes}, err
}

func (n *names) allAuxiliaries(ctx context.Context) ([]Variable, error) {
	return n.auxiliaries.Get(ctx, func(ctx context.Context) ([]Variable, error) { return Auxiliaries(ctx, n.array) })
}

// resolve returns a variable of one axis.
func (n *names) resolve(ctx context.Context, term pathexpr.Coordinate) (Variable, error) {
	axisNames := array.NamesOf(n.axes)
	if i := slices.Index(axisNames, term.Axis); i >= 0 && term.Axis != "" {
		if slices.Contains(axisNames[i+1:], term.Axis) {
			return Variable{}, fault.Absent("two of its axes are named %s; give positions instead", term.Axis)
		}
		return n.onAxis(ctx, i, term)
	}
	role := cf.RoleNamed(term.Axis)
	found, err := n.axesWith(ctx, role)
	if err != nil {
		return Variable{}, err
	}
	// A name that a variable really has wins over one that only describes an axis. It is looked for only if the
	// array says that it has one, so that lat for latitude costs nothing.
	isListed, err := n.lists(ctx, term.Axis)
	if err != nil {
		return Variable{}, err
	}
	if isListed || len(found) == 0 {
		others, err := n.auxiliariesFor(ctx, term.Axis, role)
		if err != nil {
			return Variable{}, err
		}
		if len(others) > 0 {
			found = others
		}
	}
	return n.only(ctx, found, term.Axis)
}

func (n *names) lists(ctx context.Context, name string) (bool, error) {
	attributes, err := attribute.Load(ctx, n.array, attribute.Small)
	return slices.Contains(strings.Fields(attributes.Text("coordinates")), name), err
}

// onAxis has an axis's own coordinates, unless it has none or the term needs labels in place of its numbers.
func (n *names) onAxis(ctx context.Context, axis int, term pathexpr.Coordinate) (Variable, error) {
	own, err := OfAxis(ctx, n.axes[axis], axis)
	if err != nil {
		return Variable{}, err
	}
	if own != nil && (own.isText() || !isWord(term.From) && !isWord(term.To)) {
		return *own, nil
	}
	substitute, err := n.substitute(ctx, axis, own == nil)
	switch {
	case err != nil:
		return Variable{}, err
	case substitute != nil:
		return *substitute, nil
	case own != nil:
		return *own, nil
	}
	return Variable{}, fault.Absent("%s: the axis has no coordinates; give a position instead%s", term.Axis, n.offer(ctx))
}

// isWord is false of whatever starts as a number or a date does.
func isWord(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return text != "" && err != nil && !strings.ContainsAny(text[:1], "+-.:0123456789")
}

// substitute is the auxiliary coordinate that stands for an axis, or nil: the one that has the role of the axis's
// name, or that CF marks as naming its stations, or else its only labels.
func (n *names) substitute(ctx context.Context, axis int, mayBeNumbers bool) (*Variable, error) {
	auxiliaries, err := n.allAuxiliaries(ctx)
	if err != nil {
		return nil, err
	}
	wanted := cf.RoleNamed(n.axes[axis].Name)
	var withRole, identifiers, labels []Variable
	for _, v := range auxiliaries {
		if !slices.Equal(v.Axes, []int{axis}) || !mayBeNumbers && !v.isText() {
			continue
		}
		attributes, err := attribute.Load(ctx, v.Array, attribute.Small)
		if err != nil {
			return nil, err
		}
		switch {
		case wanted != cf.NoRole && cf.RoleOf(v.Name, attributes) == wanted:
			withRole = append(withRole, v)
		case attributes.Has("cf_role"):
			identifiers = append(identifiers, v)
		case v.isText():
			labels = append(labels, v)
		}
	}
	for _, candidates := range [][]Variable{withRole, identifiers, labels} {
		if len(candidates) == 1 {
			return &candidates[0], nil
		}
	}
	return nil, nil
}

func (n *names) axesWith(ctx context.Context, role cf.Role) ([]Variable, error) {
	if role == cf.NoRole {
		return nil, nil
	}
	var all []Variable
	for i, axis := range n.axes {
		v, err := OfAxis(ctx, axis, i)
		if err != nil {
			return nil, err
		}
		if v != nil {
			all = append(all, *v)
		}
	}
	return withRole(ctx, all, role)
}

// auxiliariesFor has the one with a name, or else all with a role.
func (n *names) auxiliariesFor(ctx context.Context, name string, role cf.Role) ([]Variable, error) {
	all, err := n.allAuxiliaries(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return all[i : i+1], nil
	}
	if role == cf.NoRole {
		return nil, nil
	}
	return withRole(ctx, all, role)
}

// withRole also takes a variable that is named for the role, and has no attributes that give it another.
func withRole(ctx context.Context, all []Variable, wanted cf.Role) ([]Variable, error) {
	var found []Variable
	for _, v := range all {
		role, err := v.Role(ctx)
		if err != nil {
			return nil, err
		}
		if role == wanted || role == cf.NoRole && cf.RoleNamed(v.Name) == wanted {
			found = append(found, v)
		}
	}
	return found, nil
}

func (n *names) only(ctx context.Context, found []Variable, name string) (Variable, error) {
	switch {
	case len(found) == 0:
		return Variable{}, fault.Absent("it has no axis %q; its axes are named %q%s", name, array.NamesOf(n.axes), n.offer(ctx))
	case len(found) > 1:
		return Variable{}, fault.Absent("%s may mean %s or %s; name one of them", name, found[0].Name, found[1].Name)
	case len(found[0].Axes) == 0:
		return Variable{}, fault.Absent("%s has only one value here, so there is nothing to select", found[0].Name)
	case len(found[0].Axes) > 1:
		return Variable{}, fault.Absent("%s varies along %d axes, so no value of it marks a place on one; its axes are named %q", found[0].Name, len(found[0].Axes), array.NamesOf(n.axes))
	}
	return found[0], nil
}

// offer ends a message with the auxiliary coordinates that can be selected by.
func (n *names) offer(ctx context.Context) string {
	all, _ := n.allAuxiliaries(ctx) // the message is about something else
	var usable []string
	for _, v := range all {
		if len(v.Axes) == 1 {
			usable = append(usable, strconv.Quote(v.Name))
		}
	}
	if usable == nil {
		return ""
	}
	return "; you can also select by " + strings.Join(usable, " or ")
}
