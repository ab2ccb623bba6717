package catalog

import (
	"context"
	"math"
	"net/url"
	"slices"
	"strings"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
)

// maxTarget is the longest symlink that the kernel takes.
const maxTarget = 4095

// follow completes the member of a link other than a hard one.
func (g *HDF5Group) follow(ctx context.Context, link hdf5.Link, m *member) (err error) {
	if link.Kind == hdf5.SoftLink && g.place.File == g.top().place.File {
		// All of this file is in the catalog, so the path can be passed on without a look at its target.
		start, up := g, 0
		for start.above != nil && strings.HasPrefix(link.Path, "/") {
			start, up = start.above, up+1
		}
		if m.target, err = start.shownPath(ctx, up, hdf5.SplitPath(link.Path)); err != nil || m.target != "" {
			return err
		}
	}
	place, err := g.catalog.files.Follow(ctx, g.place, link)
	if fault.IsTransient(err) {
		return err
	}
	if source.IsRefused(err) { // a dangling symlink would say that the target does not exist
		m.place.File = g.place.File
		m.object = hdf5.Object{Problem: fault.Of(err), Incomplete: true}
		return nil
	}
	if err != nil {
		g.catalog.options.Report(pathexpr.Join(g.Path(), m.name), err)
		m.target, m.provisional = danglingTarget(link), link.Kind != hdf5.UserLink
		return nil
	}
	if link.Kind == hdf5.SoftLink {
		if m.target, err = g.pathTo(ctx, place); err != nil || m.target != "" {
			return err
		}
	}
	object, err := g.catalog.files.Describe(ctx, place.Ref)
	if object.Kind == hdf5.NamedType && link.Kind == hdf5.SoftLink {
		m.target = danglingTarget(link)
	} else {
		m.place, m.object = place, object
	}
	return err
}

// pathTo returns a relative path to target by way of an ancestor that holds it, or "".
func (g *HDF5Group) pathTo(ctx context.Context, target hdf5.Place) (string, error) {
	for ancestor, up := g, 0; ancestor != nil; ancestor, up = ancestor.above, up+1 {
		depth := len(ancestor.place.Path)
		if ancestor.place.File == target.File && depth <= len(target.Path) && slices.Equal(ancestor.place.Path, target.Path[:depth]) {
			return ancestor.shownPath(ctx, up, target.Path[depth:])
		}
	}
	return "", nil
}

// shownPath climbs up to g, and goes down a path by the names that the catalog shows. It is "" if that
// is too long for a symlink.
func (g *HDF5Group) shownPath(ctx context.Context, up int, path []string) (string, error) {
	shown := slices.Clone(path)
	for i, name := range path {
		if !needsRewriting(name) {
			continue
		}
		// A rewritten name depends on its siblings; where those are damaged, the path dangles anyway.
		shown[i] = rewritten(name, 0)
		var siblings *hdf5.Links
		parent, err := g.catalog.files.Follow(ctx, g.place, hdf5.Link{Kind: hdf5.SoftLink, Path: strings.Join(path[:i], "/")})
		if err == nil {
			siblings, err = g.catalog.files.Links(ctx, parent.Ref, math.MaxInt64)
		}
		if fault.IsTransient(err) {
			return "", err
		}
		if err != nil {
			continue
		}
		if at, found := siblings.Find(name); found {
			_, shown[i] = newNames(siblings).at(at)
		}
	}
	if target := relativePath(up, shown); len(target) <= maxTarget {
		return target, nil
	}
	return "", nil
}

func relativePath(up int, down []string) string {
	steps := append(slices.Repeat([]string{".."}, up), down...)
	if len(steps) == 0 {
		return "."
	}
	return strings.Join(steps, "/")
}

const danglingPrefix = "unresolved:"

// danglingTarget tells a person what a link names, as one name that leads nowhere.
func danglingTarget(link hdf5.Link) string {
	target := danglingPrefix + url.PathEscape(link.File) + ":" + url.PathEscape(link.Path)
	return target[:min(len(target), MaxName)]
}

// IsUnresolved is true of the name that a link leads to when its file or its object is missing.
func IsUnresolved(name string) bool { return strings.HasPrefix(name, danglingPrefix) }

// UnresolvedTarget is the file and the path in a name that IsUnresolved.
func UnresolvedTarget(name string) string {
	target := strings.TrimPrefix(name, danglingPrefix)
	if plain, err := url.PathUnescape(target); err == nil { // a long one may be cut within an escape
		return plain
	}
	return target
}
