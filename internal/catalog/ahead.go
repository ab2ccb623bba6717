package catalog

import (
	"context"

	"h5fuse/internal/hdf5"
)

// A walk hides the helpers' latency for the members that it will soon reach. An error is met again by
// whoever gets there.
const (
	// A walk through a group's datasets has this many after the present one made ready, if they are small.
	datasetsAhead     = 16
	smallDatasetBytes = 1 << 20
	// A walk through its subgroups has this many listed.
	groupsAhead, remoteGroupsAhead = 2, 8
)

// eachAhead passes on the members that a walk will soon reach, as far as they have been described.
func (g *HDF5Group) eachAhead(used string, ahead int, use func(*member)) {
	names, i, found := g.indexOf(used)
	if !found {
		return
	}
	from, to, _ := g.use.contents.advance(i, ahead)
	for next := from; next < min(to, names.links.Len()); next++ {
		page, kept := g.catalog.members.Loaded(g.pageKey(next / PageNames))
		if !kept {
			continue
		}
		if m := &page.list[next%PageNames]; m.target == "" {
			use(m)
		}
	}
}

func (g *HDF5Group) openAhead(used string) {
	g.eachAhead(used, datasetsAhead, func(m *member) {
		if m.object.Kind != hdf5.Dataset || !m.object.Types.Stored.Flat() {
			return
		}
		size := m.object.Count() * g.catalog.engine.ElementBytes(&m.object)
		if size == 0 || size > smallDatasetBytes || isCheapToOpen(&m.object, m.place.File) {
			return
		}
		g.catalog.ahead.Go(g.dataset(m).Array().Prefetch)
	})
}

func (g *HDF5Group) listAhead(used string) {
	ahead := groupsAhead
	if g.origin.Remote {
		ahead = remoteGroupsAhead
	}
	g.eachAhead(used, ahead, func(m *member) {
		if m.object.Kind != hdf5.Group {
			return
		}
		next, ok := g.nodeFor(m).(*HDF5Group)
		if !ok {
			return
		}
		g.catalog.ahead.Go(func(ctx context.Context) {
			if names, err := next.allNames(ctx); err == nil {
				_, _ = next.pageInOrder(ctx, names, 0)
			}
		})
	})
}
