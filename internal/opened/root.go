package opened

import (
	"context"

	"h5fuse/internal/builtin"
	"h5fuse/internal/live"
	"h5fuse/internal/remote"
	"h5fuse/internal/source"
	"h5fuse/internal/tree"
)

func remoteRoot(ctx context.Context, names builtin.Namespace, client *remote.Client) (tree.Dir, error) {
	if client.IsPrefix() {
		prefix, err := names.Catalog.OpenPrefix(ctx, client)
		if err != nil {
			return nil, err
		}
		return names.Tree.Root(prefix), nil
	}
	file, err := client.Root(ctx)
	if err != nil {
		return nil, err
	}
	return settledRoot(ctx, names, file)
}

func settledRoot(ctx context.Context, names builtin.Namespace, file source.File) (tree.Dir, error) {
	group, err := names.Catalog.OpenFile(ctx, file)
	if err != nil {
		return nil, err
	}
	return names.Tree.Root(group), nil
}

func (s *Source) folderRoot(ctx context.Context, names builtin.Namespace, name string) (tree.Dir, error) {
	path, err := source.RealPath(name)
	if err != nil {
		return nil, err
	}
	folder, err := names.Catalog.OpenFolder(s.scope, path)
	if err != nil {
		return nil, err
	}
	root := names.Tree.Root(folder)
	if !s.scope.IsFollowing() {
		return root, nil
	}
	return live.Root(ctx, func(context.Context) (tree.Dir, error) { return root, nil }) // a folder is always as it is now
}

func (s *Source) fileRoot(ctx context.Context, names builtin.Namespace, name string) (tree.Dir, error) {
	local, err := s.scope.Pin(name)
	if err != nil {
		return nil, err
	}
	if !s.scope.IsFollowing() {
		return settledRoot(ctx, names, local)
	}
	followed := names.Catalog.FollowFile(local)
	first, err := followed.Latest()
	if err != nil {
		return nil, err
	}
	if _, err := first.Root(ctx); err != nil {
		return nil, err
	}
	return live.Root(ctx, func(context.Context) (tree.Dir, error) {
		latest, err := followed.Latest()
		if err != nil {
			return nil, err
		}
		return names.Tree.Root(latest), nil
	})
}
