package tree

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
)

// maxTarget is the longest symlink that the kernel takes.
const maxTarget = 4095

// linkNode shows a link other than a hard one.
func (g *Group) linkNode(base string, link hdf5.Link) (Node, error) {
	symlink := &Symlink{name: newName(&g.name, base, g.origin)}
	if link.Kind == hdf5.SoftLink && g.place.File == g.top().place.File {
		// All of this file is in the tree, so the path can be passed on without a look at its target.
		start, up := g, 0
		for start.above != nil && strings.HasPrefix(link.Path, "/") {
			start, up = start.above, up+1
		}
		if symlink.Target = relativePath(up, start.shownPath(hdf5.SplitPath(link.Path))); len(symlink.Target) <= maxTarget {
			return symlink, nil
		}
	}
	target, err := g.tree.helpers.Follow(g.place, link)
	if errors.Is(err, source.ErrStale) || errors.Is(err, source.ErrUnavailable) {
		return nil, err
	} else if err != nil {
		g.tree.options.Report(symlink.Path(), err)
		symlink.Target = danglingTarget(link)
		return symlink, nil
	}
	if link.Kind == hdf5.SoftLink {
		if symlink.Target = g.pathTo(target); symlink.Target != "" && len(symlink.Target) <= maxTarget {
			return symlink, nil
		}
	}
	object, err := g.tree.helpers.Describe(target.Ref)
	if err != nil {
		return nil, err
	}
	if object.Kind == hdf5.NamedType && link.Kind == hdf5.SoftLink {
		symlink.Target = danglingTarget(link)
		return symlink, nil
	}
	return g.nodeFor(base, target, object), nil
}

// pathTo returns a relative path to target by way of an ancestor that holds it, or "".
func (g *Group) pathTo(target hdf5.Place) string {
	for ancestor, up := g, 0; ancestor != nil; ancestor, up = ancestor.above, up+1 {
		depth := len(ancestor.place.Path)
		if ancestor.place.File == target.File && depth <= len(target.Path) && slices.Equal(ancestor.place.Path, target.Path[:depth]) {
			return relativePath(up, ancestor.shownPath(target.Path[depth:]))
		}
	}
	return ""
}

// shownPath turns the names of a path from g into those that the tree shows. A rewritten name
// depends on its siblings; where those cannot be had, the path dangles anyway.
func (g *Group) shownPath(path []string) []string {
	shown := slices.Clone(path)
	for i, name := range path {
		if !needsRewriting(name) {
			continue
		}
		shown[i] = rewritten(name, 0)
		parent, err := g.tree.helpers.Follow(g.place, hdf5.Link{Kind: hdf5.SoftLink, Path: strings.Join(path[:i], "/")})
		if err != nil {
			continue
		}
		siblings, _ := g.tree.helpers.Links(parent.Ref)
		if at := slices.IndexFunc(siblings, func(link hdf5.Link) bool { return link.Name == name }); at >= 0 {
			shown[i] = shownNames(siblings)[at]
		}
	}
	return shown
}

func relativePath(up int, down []string) string {
	steps := append(slices.Repeat([]string{".."}, up), down...)
	if len(steps) == 0 {
		return "."
	}
	return strings.Join(steps, "/")
}

// danglingTarget tells a person what a link names, as one name that leads nowhere.
func danglingTarget(link hdf5.Link) string {
	target := "unresolved:" + url.PathEscape(link.File) + ":" + url.PathEscape(link.Path)
	return target[:min(len(target), maxName)]
}
