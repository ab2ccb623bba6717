// Package opened puts together all that serves one source, and takes it apart again.
package opened

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"h5fuse/internal/builtin"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	_ "h5fuse/internal/hdf5/helper" // so that the pool can run this program as its helpers
	"h5fuse/internal/hdf5/pool"
	"h5fuse/internal/remote"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
	"h5fuse/internal/tree"
	"h5fuse/mapper"
)

// Source is a file, a directory or a URL that is open.
type Source struct {
	root    tree.Dir
	calls   *task.Group
	scope   *source.Scope
	helpers *pool.Pool
	engine  *mapper.Engine
	closers []func() // in the order of opening
	closing sync.Once
}

// keepFollowedFor is how long the metadata of a version stays, since each change makes a new one.
const keepFollowedFor = 5 * time.Second

// Open returns a source that must be closed, and that outlives ctx.
func Open(ctx context.Context, name string, options Options) (*Source, error) {
	if err := ctx.Err(); err != nil { // a directory is opened without a wait that would notice
		return nil, inSource(name, err)
	}
	s := &Source{calls: task.NewGroup()}
	if err := s.open(ctx, name, options); err != nil {
		s.Close()
		return nil, err
	}
	if options.MountPoint != "" {
		s.scope.Avoid(options.MountPoint)
		s.scope.WatchWrites()
	}
	return s, nil
}

func (s *Source) open(ctx context.Context, name string, options Options) (err error) {
	var trees, urls []string
	for _, place := range options.Allowed {
		if source.IsURL(place) {
			urls = append(urls, place)
		} else {
			trees = append(trees, place)
		}
	}
	stat, err := os.Stat(name)
	isDir := err == nil && stat.IsDir()
	if isDir {
		trees = append(trees, name)
	}
	if err := s.openScope(trees, options); err != nil {
		return err
	}

	var client *remote.Client
	var server source.Server
	if source.IsURL(name) {
		client, err = s.openClient(ctx, name, options)
		if err != nil {
			return inSource(name, err)
		}
		server = client
		isDir = client.IsPrefix()
	}
	finder, err := source.NewFinder(s.scope, server, urls, options.Remaps, os.Getenv)
	if err != nil {
		return err
	}
	names := s.newNamespace(finder, isDir, options)

	switch {
	case client != nil:
		s.root, err = remoteRoot(ctx, names, client)
	case isDir:
		s.root, err = s.folderRoot(ctx, names, name)
	default:
		s.root, err = s.fileRoot(ctx, names, name)
	}
	return inSource(name, err)
}

func (s *Source) openScope(trees []string, options Options) (err error) {
	s.scope, err = source.NewScope(trees)
	if err != nil {
		return fault.Advise(err, fault.CorrectAllowed, "")
	}
	if options.Engine.Follow {
		s.scope.Follow()
	}
	s.helpers = pool.New(options.Engine.Workers, s.scope.WithDescriptors)
	s.closers = append(s.closers, s.scope.Close, s.helpers.Close)
	return nil
}

func (s *Source) openClient(ctx context.Context, url string, options Options) (*remote.Client, error) {
	if options.Engine.Follow {
		return nil, errors.New("--follow needs a local file or directory; a server gives only whole versions of a file")
	}
	client, err := remote.NewClient(ctx, url, options.Remote)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, client.Close)
	s.scope.OnShortage(client.CloseIdleConnections)
	return client, nil
}

func (s *Source) newNamespace(finder *source.Finder, isDir bool, options Options) builtin.Namespace {
	if options.Engine.FillMissing {
		finder.TakeDeniedAsMissing()
	}
	files := hdf5.NewResolver(s.helpers, finder)
	if options.Engine.Follow {
		files.Budget.ExpireAfter(keepFollowedFor)
	}
	s.engine = mapper.NewEngine(files, options.Engine)
	if options.Engine.Follow {
		files.Metadata = s.engine.ArrivedOnly(files.Metadata)
	}
	s.engine.OnSpillFailure(func(err error) { options.Report("/", fault.Advise(err, fault.MoveSpill, "")) })
	names := builtin.NewNamespace(files, s.engine, builtin.Options{
		Show:        options.Show,
		Follow:      options.Engine.Follow,
		IsDirectory: isDir,
		Report:      options.Report,
		Explain:     options.Explain,
	})
	s.closers = append(s.closers, s.engine.Close, names.Catalog.Close)
	return names
}

func inSource(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err == nil {
		return nil
	}
	if source.IsURL(name) {
		name, _, _ = strings.Cut(name, "?") // a query that is malformed may hold spaces
		name = remote.Redact(name)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Root is the top of the namespace.
func (s *Source) Root() tree.Dir { return s.root }

// Outdated signals that a missing source has arrived, for which fill was served. Paths then lead to new nodes.
func (s *Source) Outdated() <-chan struct{} { return s.engine.Arrived() }

// Do runs a call of the library, which Close must wait for.
func (s *Source) Do(work func(context.Context) error) error {
	s.scope.WatchWrites()
	return s.calls.Do(work)
}

// Stats are a source's figures at one moment.
type Stats struct {
	Engine    mapper.Stats
	Helpers   pool.Stats
	OpenFiles int
}

// Stats returns the present figures.
func (s *Source) Stats() Stats {
	return Stats{s.engine.Stats(), s.helpers.Stats(), s.scope.OpenFiles()}
}

// Close cancels all work, and returns once no goroutine, helper, mapping or descriptor is left.
func (s *Source) Close() {
	s.closing.Do(func() {
		s.calls.Close()
		for _, closePart := range slices.Backward(s.closers) {
			closePart()
		}
	})
}
