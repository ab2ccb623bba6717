package tree

import (
	"context"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

// evaluate takes the first reading of a name whose stem exists. So a real name wins over a pattern, and both
// win over a slice or a view of a shorter name.
func (d *groupDir) evaluate(ctx context.Context, name string) (Node, error) {
	absence := fault.ErrAbsent
	for _, reading := range pathexpr.Parse(name, d.tree.isView) {
		if !d.mayMean(reading) {
			break
		}
		object, applied, err := d.start(ctx, reading)
		if err == nil {
			return d.apply(ctx, reading, object, applied)
		}
		if !fault.IsAbsent(err) {
			return nil, err
		}
		if fault.IsUnknownName(absence) {
			absence = err // which may have a reason
		}
	}
	if suffix := strings.ToLower(path.Ext(name)); fault.IsUnknownName(absence) && slices.Contains(wishedFor, suffix) {
		return nil, fault.Absent("nothing has that name, and h5fuse has no %s view", suffix)
	}
	return nil, absence
}

// wishedFor are suffixes that people try. Any other is more likely a program's search for a file beside its own, and not worth a report.
var wishedFor = []string{".jpg", ".jpeg", ".gif", ".bmp", ".xls", ".xlsx", ".tsv", ".npz", ".feather", ".arrow"}

// mayMean spares a server the requests for readings that could not lead anywhere. Locally they are worth a reason.
func (d *groupDir) mayMean(reading pathexpr.Reading) bool {
	if d.group.Kind() != catalog.Directory || len(reading.Steps) == 0 || !d.Origin().Remote && reading.Stem != "" {
		return true
	}
	suffix, isView := reading.Steps[len(reading.Steps)-1].(pathexpr.Suffix)
	return isView && d.tree.formatOf(string(suffix)).TakesGroups && reading.Stem != ""
}

// start returns what a reading's stem stands for, and the number of steps that have gone into that.
func (d *groupDir) start(ctx context.Context, reading pathexpr.Reading) (object catalog.Node, applied int, err error) {
	if len(reading.Steps) > 0 {
		suffix, _ := reading.Steps[0].(pathexpr.Suffix)
		if format := d.tree.formatOf(string(suffix)); format != nil && format.NewOfName != nil {
			object, err = format.NewOfName(ctx, d.group, reading.Stem)
			return object, 1, err
		}
	}
	object, err = d.stem(ctx, reading.Stem)
	return object, 0, err
}

func (d *groupDir) stem(ctx context.Context, name string) (catalog.Node, error) {
	if name == "" {
		return d.group, nil
	}
	object, err := d.group.Child(ctx, name)
	if !fault.IsUnknownName(err) || !pathexpr.IsPattern(name) {
		return object, err
	}
	return d.tree.Joiner.Match(ctx, d.group, pathexpr.Pattern(name))
}

// apply takes what the reading's stem stands for through the steps that have not been applied yet.
func (d *groupDir) apply(ctx context.Context, reading pathexpr.Reading, stem catalog.Node, applied int) (Node, error) {
	name := reading.String()
	v := value{object: stem}
	for i := applied; i < len(reading.Steps); i++ {
		var err error
		v, err = v.resolved(ctx)
		if err != nil {
			return nil, err
		}
		switch step := reading.Steps[i].(type) {
		case pathexpr.Brackets:
			v, err = d.tree.pick(ctx, v, step)
		case pathexpr.Suffix:
			format := d.tree.formatOf(string(step))
			if format.NewArray != nil {
				v, err = derive(ctx, v, format)
				break
			}
			if format.NewOfName != nil {
				return nil, fault.Absent(".%s must come straight after a name", format.Suffix)
			}
			if i < len(reading.Steps)-1 {
				return nil, fault.Absent("a .%s view has no slices or views of its own; write .%[1]s last", format.Suffix)
			}
			isListed := i == 0 && d.listsView(catalog.Entry{Name: reading.Stem, Node: stem}, format)
			return d.newView(ctx, reading, v, format, isListed)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := v.checkServed(); err != nil {
		return nil, err
	}
	if v.hasRows {
		return nil, fault.Absent("a group has rows only as a table; add %s", d.tree.tableSuffixes())
	}
	return d.nodeOf(name, v.object), nil
}

// rawName is that of the file which a reading's last step is a view of. It leaves the spaces out of indexes,
// unless the result would name something else.
func (d *groupDir) rawName(ctx context.Context, reading pathexpr.Reading) (string, error) {
	raw := pathexpr.Reading{Stem: reading.Stem, Steps: reading.Steps[:len(reading.Steps)-1]}
	tight := raw.WithoutSpaces().String()
	if tight == raw.String() {
		return tight, nil
	}
	for _, other := range pathexpr.Parse(tight, d.tree.isView) {
		if other.Stem == raw.Stem {
			break
		}
		_, err := d.group.Child(ctx, other.Stem)
		if err == nil {
			return raw.String(), nil
		}
		if !fault.IsAbsent(err) {
			return "", err
		}
	}
	return tight, nil
}
