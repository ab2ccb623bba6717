package tree

import (
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
)

// placeBytes is about what a node takes, without its subject.
const placeBytes = 64

// place is where a node was met.
type place struct {
	id     key.Key
	parent *place
	name   string
}

// child is the place of one version of what a name stands for.
func (p *place) child(name string, version key.Key) place {
	return place{p.id.Child(name, version), p, name}
}

func (p *place) ID() key.Key { return p.id }

func (p *place) Path() string {
	if p.parent == nil {
		return "/"
	}
	return pathexpr.Join(p.parent.Path(), p.name)
}

func (p *place) footprint() int64 { return placeBytes + int64(len(p.name)) }
