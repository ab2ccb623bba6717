package live

import (
	"context"
	"io/fs"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
)

// pathBytes is about what a path takes, with the version of a file that it keeps alive.
const pathBytes = 1 << 10

// The methods of tree.Node that directories and growing files share.

func (p *path) ID() key.Key           { return p.id }
func (p *path) Type() fs.FileMode     { return p.last().Type() }
func (p *path) Path() string          { return p.last().Path() }
func (p *path) Origin() *source.Info  { return p.last().Origin() }
func (p *path) Volatile() bool        { return true }
func (p *path) Footprint() int64      { return pathBytes + p.last().Footprint() }
func (p *path) Subject() catalog.Node { return p.last().Subject() }
func (p *path) IsView() bool          { return p.last().IsView() }

func (p *path) Xattrs(ctx context.Context, detail attribute.Detail) ([]tree.Xattr, error) {
	node, err := p.current(ctx, source.PollInterval)
	if err != nil {
		return nil, err
	}
	return node.Xattrs(ctx, detail)
}

type dir struct{ *path }

func (d *dir) Measured() bool { return true }

// Stat shows a directory that has gone, or that fails, as it was last seen. Entering it tells why.
func (d *dir) Stat(ctx context.Context) (tree.Stat, error) {
	node, err := d.current(ctx, source.PollInterval)
	if err != nil {
		node = d.last()
	}
	return node.Stat(ctx)
}

// Lookup takes a fresh look before an answer that lasts: a failure, or a file that keeps its shape.
func (d *dir) Lookup(ctx context.Context, name string) (tree.Node, error) {
	recent, err := d.current(ctx, source.PollInterval)
	if err != nil {
		return nil, err
	}
	node, err := d.lookUpIn(ctx, recent, name)
	if _, isFixed := node.(*fixedFile); err == nil && !isFixed || fault.IsCancellation(err) {
		return node, err
	}
	latest, failure := d.current(ctx, 0)
	if failure != nil {
		return nil, failure
	}
	if latest.ID() == recent.ID() {
		return node, err
	}
	return d.lookUpIn(ctx, latest, name)
}

func (d *dir) lookUpIn(ctx context.Context, version tree.Node, name string) (tree.Node, error) {
	node, err := version.(tree.Dir).Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	return d.followed(name, node), nil
}

func (d *dir) List(ctx context.Context) (tree.Listing, error) {
	latest, err := d.current(ctx, 0)
	if err != nil {
		return tree.Listing{}, err
	}
	listing, err := latest.(tree.Dir).List(ctx)
	if err != nil {
		return tree.Listing{}, err
	}
	page := func(ctx context.Context, page int) ([]tree.Entry, error) {
		entries, err := listing.Page(ctx, page)
		for i, entry := range entries {
			entries[i].Node = d.followed(entry.Name, entry.Node)
		}
		return entries, err
	}
	return tree.Listing{Pages: listing.Pages, Page: page, IsSorted: listing.IsSorted}, nil
}

// followed returns the node that stands for one version of a name in the directory.
func (d *dir) followed(name string, node tree.Node) tree.Node {
	if link, isLink := node.(tree.Link); isLink {
		return &symlink{link, d.id.With(name).With(link.Target())}
	}
	p := d.child(name, node)
	if node.Type().IsDir() {
		return &dir{p}
	}
	if a, isArray := tree.Object(node).(*array.Array); isArray && a.IsWhole() {
		return &growingFile{p}
	}
	// All versions have one inode number, since cp refuses a file whose number changes between stat and open.
	return &fixedFile{node.(tree.File), key.Key{p.id[0], node.ID()[1]}, d.path}
}

type symlink struct {
	tree.Link
	id key.Key
}

func (s *symlink) ID() key.Key    { return s.id }
func (s *symlink) Volatile() bool { return true }

// fixedFile is one version of a slice or a view. It keeps its shape, but shows what is written into that.
type fixedFile struct {
	tree.File
	id     key.Key
	parent *path
}

func (f *fixedFile) ID() key.Key    { return f.id }
func (f *fixedFile) Volatile() bool { return true }

// growingFile is a whole dataset or a whole join.
type growingFile struct{ *path }

func (f *growingFile) Measured() bool { return false }
func (f *growingFile) IsText() bool   { return f.last().(tree.File).IsText() }

func (f *growingFile) Stat(ctx context.Context) (tree.Stat, error) {
	node, err := f.current(ctx, source.PollInterval)
	if err != nil {
		return tree.Stat{}, err
	}
	return node.Stat(ctx)
}

func (f *growingFile) Open(ctx context.Context) (content.Content, error) {
	opened, err := openGrowing(ctx, f.path)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Version differs whenever the bytes of a followed file may have changed. It is zero if that cannot be told.
func Version(ctx context.Context, file tree.File) key.Key {
	var p *path
	switch file := file.(type) {
	case *growingFile:
		p = file.path
	case *fixedFile:
		p = file.parent
	default:
		return key.Key{}
	}
	node, err := p.current(ctx, source.PollInterval)
	if err != nil {
		return key.Key{}
	}
	return node.ID()
}
