package h5fuse_test

import (
	"context"
	"fmt"
	"testing"

	"h5fuse/internal/content"
	"h5fuse/internal/modeltest"
	"h5fuse/internal/opened"
	"h5fuse/internal/tree"
)

// openFollowing serves a directory as --follow does, which the library does not offer.
func openFollowing(t *testing.T, dir string) func(path string) (modeltest.File, error) {
	options := opened.Defaults()
	options.Engine.Follow = true
	source, err := opened.Open(t.Context(), dir, options)
	must(t, err)
	t.Cleanup(source.Close)
	return func(path string) (modeltest.File, error) {
		followed := followedFile{source: source}
		err := source.Do(func(ctx context.Context) error {
			node, err := tree.Find(ctx, source.Root(), path)
			if err != nil {
				return err
			}
			file, ok := node.(tree.File)
			if !ok {
				return fmt.Errorf("%s is no file", path)
			}
			followed.Content, err = file.Open(ctx)
			return err
		})
		return followed, err
	}
}

type followedFile struct {
	content.Content
	source *opened.Source
}

func (f followedFile) ReadAt(dst []byte, offset int64) (n int, err error) {
	err = f.source.Do(func(ctx context.Context) (err error) {
		n, err = f.Content.ReadAt(ctx, dst, offset)
		return err
	})
	return n, err
}
