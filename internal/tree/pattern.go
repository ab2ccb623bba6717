package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/maruel/natural"

	"h5fuse/internal/source"
	"h5fuse/internal/task"
)

const (
	// So many members of a join are being looked up. More local ones would push each other out of the helpers.
	localAtOnce, remoteAtOnce = 3, 32
	// joinedBytes is about what a join holds for each member, and for the file that it lies in.
	joinedBytes = 1 << 10
)

func isPattern(name string) bool { return strings.Contains(name, "*") }

var literalInPattern = strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`)

// matching returns the names that a pattern matches, in natural order. Only * is special.
func matching(pattern string, names []string) (found []string) {
	pattern = literalInPattern.Replace(pattern)
	for _, name := range names {
		if matches, _ := path.Match(pattern, name); matches { // no pattern is malformed once it is escaped
			found = append(found, name)
		}
	}
	slices.Sort(found)
	slices.SortStableFunc(found, natural.Compare)
	return found
}

// joined is a join as it is kept.
type joined struct {
	Node
	expires time.Time // zero if what it matches cannot change
}

// keptJoin spares each lookup the opening of every member.
func (t *Tree) keptJoin(ctx context.Context, key ID, volatile bool, join func(context.Context) (Node, error)) (Node, error) {
	key = t.current(key)
	before, kept := t.joins.Loaded(key)
	if kept && !before.expires.IsZero() && time.Now().After(before.expires) {
		t.joins.Drop(key)
	}
	found, err := t.joins.Get(ctx, key, func(ctx context.Context) (j joined, err error) {
		started := time.Now()
		if j.Node, err = join(ctx); err == nil && kept && j.ID() == before.ID() {
			j.Node = before.Node // with all that it has opened
		}
		if volatile { // asking again takes a tenth of the time at most
			j.expires = time.Now().Add(max(RecheckAfter/2, 10*time.Since(started)))
		}
		return j, err
	})
	return found.Node, err
}

// eachAtOnce stops at the first error, which it returns as that of the earliest item that has one.
func eachAtOnce(near Node, count int, work func(i int) error) error {
	atOnce := localAtOnce
	if near.Origin().Remote {
		atOnce = remoteAtOnce
	}
	fan, errs := task.Fan{Spare: make(task.Spare, atOnce)}, make([]error, count)
	for i := 0; i < count && fan.Err() == nil; i++ {
		fan.Go(func() error {
			errs[i] = work(i)
			return errs[i]
		})
	}
	failure := fan.Wait()
	return cmp.Or(cmp.Or(errs...), failure)
}

func (g paths) matches(ctx context.Context, pattern string) (Node, error) {
	nodes, err := matchesIn(ctx, g.container, pattern)
	if err != nil {
		return nil, err
	}
	above, _ := g.container.(*joinedGroup)
	node, err := g.tree.joinNodes(ctx, g.at, pattern, nodes, above)
	if d, ok := node.(*Dataset); ok {
		d.hdf5Name = pattern
		if d.join.in, ok = g.container.(*Group); ok {
			d.join.pattern = pattern
		}
	}
	return node, err
}

// matchesIn has what a pattern matches, or else ErrNoEntry. In a join that is all of one member's, and then the next one's.
func matchesIn(ctx context.Context, dir Node, pattern string) (_ []Node, err error) {
	if g, ok := dir.(*joinedGroup); ok {
		return g.matches(ctx, pattern)
	}
	var names []string
	folder, isFolder := dir.(directory)
	if start, _, _ := strings.Cut(pattern, "*"); isFolder {
		names, err = folder.namesFrom(ctx, start)
	} else {
		names, err = namesIn(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	names = matching(pattern, names)
	nodes := make([]Node, len(names))
	if err := eachAtOnce(dir, len(names), func(i int) error {
		node, err := inMember(ctx, dir, names[i])
		if err == nil {
			nodes[i] = node
		} else if HasReason(err) || isFolder && source.NamedAsHDF5(names[i]) && folder.isDangling(names[i]) {
			return misfit(Join(dir.Path(), names[i]), err)
		}
		return nil // a named datatype does not count, nor a file that is not HDF5 and does not claim to be
	}); err != nil {
		return nil, err
	} else if nodes = slices.DeleteFunc(nodes, func(node Node) bool { return node == nil }); len(nodes) == 0 {
		return nil, ErrNoEntry
	}
	return nodes, nil
}

// namesIn are the real names of a directory, or of the first of those that are joined.
func namesIn(ctx context.Context, dir Node) (all []string, _ error) {
	switch dir := dir.(type) {
	case directory:
		return dir.namesFrom(ctx, "")
	case *joinedGroup:
		return namesIn(ctx, dir.members[0])
	case *fileRoot:
		return inRoot(ctx, dir, func(g *Group, ctx context.Context) ([]string, error) { return namesIn(ctx, g) })
	}
	names, err := dir.(*Group).names(ctx)
	for i := 0; err == nil && i < names.links.Len(); i++ {
		_, name := names.at(i)
		all = append(all, name)
	}
	return all, err
}

// misfit names the member that an error is about. Its absence is then worth telling.
func misfit(path string, err error) error {
	if errors.Is(err, ErrNoEntry) {
		return reasonedAbsence{fmt.Errorf("%s: %s", path, err.Error())}
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (t *Tree) joinNodes(ctx context.Context, dir *name, base string, nodes []Node, above *joinedGroup) (Node, error) {
	var version ID
	for _, node := range nodes {
		if version = version.child("", node.ID()).child("", ID{node.Origin().ID}); node.Type() != nodes[0].Type() || node.Type() == fs.ModeSymlink {
			return nil, reasonedAbsence{fmt.Errorf("%s cannot be joined to %s: they are not both datasets or both groups", node.Path(), nodes[0].Path())}
		}
	}
	at := dir.child(base, version, nodes[0].Origin())
	if nodes[0].Type().IsDir() {
		return &joinedGroup{name: at, tree: t, above: above, members: nodes}, nil
	}
	datasets := make([]*Dataset, len(nodes))
	for i, node := range nodes {
		datasets[i] = node.(*Dataset)
	}
	d, err := joinDatasets(ctx, at, datasets)
	if err != nil {
		return nil, senseless(err)
	}
	return d, nil
}
