package tree

import (
	"context"
	"strings"

	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/view"
)

// newView checks that the last step of a reading makes sense, and leaves all other work for when the view is used.
func (d *groupDir) newView(ctx context.Context, reading pathexpr.Reading, v value, format *view.Format, isListed bool) (Node, error) {
	if err := v.checkServed(); err != nil {
		return nil, err
	}
	env, name := d.tree.Env, reading.String()
	subject, err := d.tree.subjectOf(ctx, v, format)
	if err != nil {
		return nil, err
	}
	subject.RawName = func() (string, error) { return d.rawName(ctx, reading) }

	if format.NewDir != nil {
		subject.Path = pathexpr.Join(d.Path(), name)
		dir, err := format.NewDir(ctx, subject)
		if err != nil {
			return nil, err
		}
		return d.tree.newViewDir(&d.place, name, v.object, dir), nil
	}
	file, err := format.Of(ctx, subject)
	if err != nil {
		return nil, err
	}
	node := newViewFile(d.child(name, env.Arrays.Current(v.object.Key())), v.object, format.Text, file)
	node.isListed = isListed
	return node, nil
}

// subjectOf takes a sparse matrix for an array, but for the views that show a group as it is stored.
func (t *Tree) subjectOf(ctx context.Context, v value, format *view.Format) (view.Subject, error) {
	if v.hasRows {
		return t.Env.Rows(v.object.(catalog.Group), v.rows), nil
	}
	if format.TakesGroups && !format.IsTable {
		return t.Env.Subject(v.object), nil
	}
	sparse, err := t.matrixOf(ctx, v)
	if sparse == nil {
		return t.Env.Subject(v.object), err
	}
	if format.NeedsRawFile {
		return view.Subject{}, fault.Absent("a sparse matrix is a directory, and has no raw file for a .%s view; add [:] to its name", format.Suffix)
	}
	return t.Env.Matrix(sparse), nil
}

// rescue gives each view a say in a lookup that has failed, in case its readers rely on the path.
func (t *Tree) rescue(dir *place, name string, near catalog.Node, failure error) (Node, error) {
	for _, format := range t.Views {
		if format.Rescue == nil {
			continue
		}
		var standIn view.Dir
		standIn, failure = format.Rescue(pathexpr.Join(dir.Path(), name), failure)
		if failure == nil {
			return t.newViewDir(dir, name, near, standIn), nil
		}
	}
	return nil, failure
}

// tableSuffixes names, for a message, the views that show a group's rows.
func (t *Tree) tableSuffixes() string {
	var suffixes []string
	for _, format := range t.Views {
		if format.IsTable {
			suffixes = append(suffixes, "."+format.Suffix)
		}
	}
	return strings.Join(suffixes, " or ")
}
