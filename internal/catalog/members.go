package catalog

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/task"
)

// member is what a name in a group means.
type member struct {
	name   string
	target string // of a symlink, which has none of the fields below
	place  hdf5.Place
	object hdf5.Object
	use    *groupUse
	// provisional says that a file was not to be had, and may yet be.
	provisional bool
}

// version differs for each object, and for each version of its file.
func (m *member) version() key.Key { return key.Key{m.place.File.Info().ID, m.place.Addr} }

// members are those of a page, or of one name: then there is one, or none.
type members struct {
	list    []member
	expires time.Time // zero if none is provisional
}

type membersKey struct {
	group key.Key
	page  int
	name  string // empty for a page
}

func (g *HDF5Group) pageKey(page int) membersKey { return membersKey{group: g.key, page: page} }

func (ms *members) isFresh() bool { return ms.expires.IsZero() || time.Now().Before(ms.expires) }

func (ms *members) footprint() (bytes int64) {
	for i := range ms.list {
		m := &ms.list[i]
		bytes += int64(unsafe.Sizeof(*m)) + int64(len(m.name)+len(m.target)+16*len(m.place.Path)) + m.object.Footprint()
		if m.use != nil {
			bytes += int64(unsafe.Sizeof(*m.use))
		}
		if i == 0 || m.place.File != ms.list[i-1].place.File {
			bytes += fileBytes
		}
	}
	return bytes
}

// memberAlone keeps a name's member apart from any page. It returns nil if there is none.
func (g *HDF5Group) memberAlone(ctx context.Context, name string, describe func(context.Context) (*members, error)) (*member, error) {
	found, err := g.catalog.members.Fresh(ctx, membersKey{group: g.key, name: name}, (*members).isFresh, describe)
	if err != nil || len(found.list) == 0 {
		return nil, err
	}
	return &found.list[0], nil
}

// memberByName needs no list of the group's names.
func (g *HDF5Group) memberByName(ctx context.Context, name string) (*member, error) {
	if needsRewriting(name) {
		return nil, nil
	}
	return g.memberAlone(ctx, name, func(ctx context.Context) (*members, error) {
		link, err := g.catalog.files.Link(ctx, g.place.Ref, name)
		if link == nil {
			return &members{}, err
		}
		return g.describe(ctx, []hdf5.Link{*link}, []member{{name: name}})
	})
}

func (g *HDF5Group) memberAt(ctx context.Context, names *names, i int) (*member, error) {
	_, name := names.at(i)
	return g.memberAlone(ctx, name, func(ctx context.Context) (*members, error) { return g.describeRange(ctx, names, i, i+1) })
}

func (g *HDF5Group) page(ctx context.Context, names *names, page int) (*members, error) {
	return g.catalog.members.Fresh(ctx, g.pageKey(page), (*members).isFresh, func(ctx context.Context) (*members, error) {
		return g.describeRange(ctx, names, page*PageNames, min(names.links.Len(), (page+1)*PageNames))
	})
}

// pageInOrder is page for somebody who will want the next ones too, and gives each helper one.
func (g *HDF5Group) pageInOrder(ctx context.Context, names *names, page int) (*members, error) {
	working, _ := g.catalog.files.Concurrency()
	for next := page + 1; next <= page+working && next < PagesFor(names.links.Len()); next++ {
		if !g.catalog.members.Expects(g.pageKey(next)) {
			g.catalog.ahead.Go(func(ctx context.Context) { _, _ = g.page(ctx, names, next) }) // an error is met again in its turn
		}
	}
	return g.page(ctx, names, page)
}

func (g *HDF5Group) describeRange(ctx context.Context, names *names, from, to int) (*members, error) {
	links := make([]hdf5.Link, to-from)
	list := make([]member, to-from)
	for i := range links {
		links[i], list[i].name = names.at(from + i)
	}
	return g.describe(ctx, links, list)
}

// describe completes the member of each link.
func (g *HDF5Group) describe(ctx context.Context, links []hdf5.Link, list []member) (*members, error) {
	started := time.Now()
	working, _ := g.catalog.files.Concurrency()
	otherLinks := task.Fan{Spare: make(task.Spare, working)}
	for i, link := range links {
		if link.Kind != hdf5.HardLink && otherLinks.Err() == nil {
			otherLinks.Go(func() error { return g.follow(ctx, link, &list[i]) })
		}
	}
	otherLinks.Fail(g.describeHardLinks(ctx, links, list))
	if err := otherLinks.Wait(); err != nil {
		return nil, err
	}

	described := &members{list: list}
	for i := range list {
		m := &list[i]
		if m.object.Kind == hdf5.Group {
			m.use = &groupUse{}
		}
		if m.object.Kind == hdf5.Dataset && m.object.Incomplete && m.object.Count() == 0 {
			g.catalog.options.Report(pathexpr.Join(g.Path(), m.name), errors.New("the virtual dataset is empty, since no source of it can be had"))
		}
		if m.provisional || m.object.Incomplete {
			described.expires = ExpiryOf(started, RecheckAfter)
		}
	}
	return described, nil
}

// describeHardLinks takes one call to a helper.
func (g *HDF5Group) describeHardLinks(ctx context.Context, links []hdf5.Link, list []member) error {
	var indexes []int
	var addrs []uint64
	for i, link := range links {
		if link.Kind == hdf5.HardLink {
			indexes = append(indexes, i)
			addrs = append(addrs, link.Addr)
		}
	}
	g.prefetchHeaders(ctx, addrs)
	objects, err := g.catalog.files.Objects(ctx, g.place.File, addrs)
	if err != nil {
		return err
	}
	for n, i := range indexes {
		m := &list[i]
		m.object = objects[n]
		m.place.Ref = hdf5.Ref{File: g.place.File, Addr: addrs[n]}
		if m.object.Kind == hdf5.Group {
			m.place = g.place.Child(links[i].Name, addrs[n])
		}
	}
	return nil
}

// prefetchHeaders asks a server at once for what libhdf5 would read one by one. It is only a guess behind a
// user block, and an error is met again.
func (g *HDF5Group) prefetchHeaders(ctx context.Context, addrs []uint64) {
	file := g.place.File
	if !file.Info().Remote || len(addrs) < 2 {
		return
	}
	_ = InParallel(g.origin, len(addrs), func(i int) error { return file.ReadMetadata(ctx, make([]byte, 1), int64(addrs[i])) })
}
