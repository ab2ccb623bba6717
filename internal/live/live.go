// Package live shows files as they change, by evaluating the same paths again.
//
// Each version of a followed file has nodes of its own in package tree. The nodes here keep their IDs, and
// stand for whatever their path leads to at the moment. An open file moves on from one version to the next.
package live

import (
	"context"
	"sync"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
)

// Root returns the top of a namespace that follows. Latest returns the present version of that top.
func Root(ctx context.Context, latest func(context.Context) (tree.Dir, error)) (tree.Dir, error) {
	first, err := latest(ctx)
	if err != nil {
		return nil, err
	}
	evaluate := func(ctx context.Context, _ time.Duration) (tree.Node, error) { return latest(ctx) }
	return &dir{&path{id: first.ID(), evaluate: evaluate, node: first, evaluated: time.Now()}}, nil
}

// path is one in the namespace, with what it led to when it was last evaluated. It is safe for concurrent use.
type path struct {
	id key.Key
	// evaluate may start from what the directories on the way were up to maxAge ago.
	evaluate func(ctx context.Context, maxAge time.Duration) (tree.Node, error)

	mu        sync.Mutex
	node      tree.Node
	evaluated time.Time
}

// child takes what a name in the directory has just been found to be.
func (p *path) child(name string, node tree.Node) *path {
	nodeType := node.Type() // so that evaluate does not keep this version alive
	evaluate := func(ctx context.Context, maxAge time.Duration) (tree.Node, error) {
		parent, err := p.current(ctx, maxAge)
		if err != nil {
			return nil, err
		}
		later, err := parent.(tree.Dir).Lookup(ctx, name)
		if fault.IsAbsent(err) || err == nil && later.Type() != nodeType {
			return nil, gone(err)
		}
		return later, err
	}
	return &path{id: p.id.Child(name, key.Key{uint64(nodeType)}), evaluate: evaluate, node: node, evaluated: time.Now()}
}

// gone takes the absence of a path that is in use, or nil if it leads to another type of node.
func gone(absence error) error {
	if absence == nil || fault.IsUnknownName(absence) {
		return array.ErrGone
	}
	return source.Changed{Reason: absence.Error()}
}

// last does not evaluate the path.
func (p *path) last() tree.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.node
}

// current returns what the path led to no more than maxAge ago.
func (p *path) current(ctx context.Context, maxAge time.Duration) (tree.Node, error) {
	p.mu.Lock()
	known, evaluated := p.node, p.evaluated
	p.mu.Unlock()
	if time.Since(evaluated) < maxAge {
		return known, nil
	}

	started := time.Now()
	node, err := p.evaluate(ctx, maxAge)
	if err != nil {
		return nil, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if started.Before(p.evaluated) {
		return p.node, nil // another caller has looked since
	}
	p.evaluated = started
	if node.ID() != p.node.ID() { // or else the old node stays, with all that it has loaded
		p.node = node
	}
	return p.node, nil
}
