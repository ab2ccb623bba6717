// Package opened puts together all that serves one source, and takes it apart again.
package opened

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"h5fuse/cache"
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

// Options are those of the parts.
type Options struct {
	Engine  mapper.Options
	Remote  remote.Options
	Tree    tree.Options
	Allowed []string // directories and URLs
	Remaps  []source.Remap
}

// Defaults are those of the library and of the command.
func Defaults() Options {
	cacheBytes := uint64(1 << 30)
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); err == nil {
			cacheBytes = min(cacheBytes, bytes/4)
		}
	}
	return Options{
		Engine: mapper.Options{
			CacheBytes: int64(cacheBytes), Workers: runtime.GOMAXPROCS(0), MaxChunkBytes: 2 << 30, SpillBytes: 64 << 30,
			SpillDirs: cache.SpillDirs{Candidates: []string{cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "/var/tmp"}}, // /tmp is often memory
		},
		Remote: remote.Options{Timeout: 30 * time.Second, MaxRequests: 128},
		Tree:   tree.Options{Report: func(string, error) {}},
	}
}

// Source is a file, a directory or a URL that is open.
type Source struct {
	root    tree.Dir
	calls   *task.Group
	explain func(error) string
	scope   *source.Scope
	helpers *pool.Pool
	engine  *mapper.Engine
	closers []func() // in the order of opening
	closing sync.Once
}

type following struct{}

// Following has Open, with this context, show the files as they change. The library does not offer that.
func Following(ctx context.Context) context.Context { return context.WithValue(ctx, following{}, true) }

// keepFollowedFor is how long the metadata of a version stays, since each change makes a new one.
const keepFollowedFor = 5 * time.Second

// Open returns a source that must be closed, and that outlives ctx.
func Open(ctx context.Context, name string, options Options) (*Source, error) {
	if err := ctx.Err(); err != nil { // a directory is opened without a wait that would notice
		return nil, inSource(name, err)
	}
	s := &Source{calls: task.NewGroup(), explain: error.Error}
	if err := s.open(ctx, name, options); err != nil {
		s.Close()
		return nil, err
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
	if s.scope, err = source.NewScope(trees); err != nil {
		return fault.Advise(err, fault.CorrectAllowed, "")
	}
	if options.Engine.Follow = ctx.Value(following{}) != nil; options.Engine.Follow {
		s.scope.Follow()
	}
	s.helpers = pool.New(options.Engine.Workers, s.scope.WithDescriptors)
	s.closers = append(s.closers, s.scope.Close, s.helpers.Close)
	var client *remote.Client
	var server source.Server
	if source.IsURL(name) {
		if client, err = remote.NewClient(ctx, name, options.Remote); err != nil {
			return inSource(name, err)
		}
		server, s.closers = client, append(s.closers, client.Close)
		s.scope.OnShortage(client.CloseIdleConnections)
	}
	finder, err := source.NewFinder(s.scope, server, urls, options.Remaps, os.Getenv)
	if err != nil {
		return err
	}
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
	s.engine.OnSpillFailure(func(err error) { options.Tree.Report("/", fault.Advise(err, fault.MoveSpill, "")) })
	options.Tree.Explain = func(err error) string { return s.explain(err) }
	names := tree.New(files, s.engine, options.Tree)
	s.closers = append(s.closers, s.engine.Close, names.Close)

	var file source.File
	switch {
	case client != nil && client.IsPrefix():
		s.root, err = names.OpenPrefix(ctx, client)
		return inSource(name, err)
	case client != nil:
		file, err = client.Root(ctx)
	case isDir:
		var path string
		if path, err = source.RealPath(name); err == nil {
			s.root, err = names.OpenFolder(s.scope, path)
		}
		return inSource(name, err)
	default:
		var local *source.Local
		if local, err = s.scope.Pin(name); err == nil && options.Engine.Follow {
			s.root, err = names.FollowFile(ctx, local)
			return inSource(name, err)
		}
		file = local
	}
	if err == nil {
		s.root, err = names.OpenFile(ctx, file)
	}
	return inSource(name, err)
}

func inSource(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if err == nil {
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

// Prepare, before any other use, names the source's own mount point, if any, and the wording of
// errors that become part of a view.
func (s *Source) Prepare(mountPoint string, explain func(error) string) {
	s.scope.Avoid(mountPoint)
	if mountPoint != "" {
		s.scope.WatchWrites()
	}
	s.explain = explain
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
