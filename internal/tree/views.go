package tree

import (
	"context"
	"strings"

	"h5fuse/internal/catalog"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/view"
)

// newView checks that the last step of a reading makes sense, and leaves all other work for when the view is used.
func (d *groupDir) newView(ctx context.Context, reading pathexpr.Reading, v value, format *view.Format, isListed bool) (Node, error) {
	if err := v.checkServed(); err != nil {
		return nil, err
	}
	env, name := d.tree.Env, reading.String()
	subject := env.Subject(v.object)
	if v.hasRows {
		subject = env.Rows(v.object.(catalog.Group), v.rows)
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
