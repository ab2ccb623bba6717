package hdf5

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// maxLinkHops is libhdf5's own limit on the soft and external links that one path may cross.
const maxLinkHops = 16

// Place is an object, with a path of hard links from its file's root.
type Place struct {
	Ref
	Path []string
}

// SplitPath returns the names in an HDF5 path, where ".." is a name like any other.
func SplitPath(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

// Follow returns the object that a link in a group leads to. It opens other files by way of
// source.File, never libhdf5.
func (p *Pool) Follow(group Place, link Link) (Place, error) {
	hops := maxLinkHops
	return p.follow(group, link, &hops)
}

func (p *Pool) follow(at Place, link Link, hops *int) (_ Place, err error) {
	switch link.Kind {
	case HardLink:
		return Place{Ref{at.File, link.Addr}, append(slices.Clip(at.Path), link.Name)}, nil
	case UserLink:
		return Place{}, errors.New("the link is user-defined or damaged, and cannot be followed")
	case ExternalLink:
		if at.File, err = at.File.Companion(link.File); err != nil {
			return Place{}, err
		}
	}
	if *hops--; *hops < 0 {
		return Place{}, fmt.Errorf("the path crosses more than %d links, and probably loops", maxLinkHops)
	}
	if link.Kind == ExternalLink || strings.HasPrefix(link.Path, "/") {
		root, _, err := p.Root(at.File)
		if err != nil {
			return Place{}, fmt.Errorf("%s: %w", at.File.Info().Name, err)
		}
		at = Place{Ref: root}
	}
	for _, name := range SplitPath(link.Path) {
		next, err := p.Link(at.Ref, name)
		if err != nil {
			return Place{}, err
		}
		if next == nil {
			return Place{}, fmt.Errorf("%s in %s: %w", link.Path, at.File.Info().Name, fs.ErrNotExist)
		}
		if at, err = p.follow(at, *next, hops); err != nil {
			return Place{}, err
		}
	}
	return at, nil
}

// Describe is Objects for one object.
func (p *Pool) Describe(ref Ref) (Object, error) {
	objects, err := p.Objects(ref.File, []uint64{ref.Addr})
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}
