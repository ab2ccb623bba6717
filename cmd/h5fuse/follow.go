package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"h5fuse/internal/live"
	"h5fuse/internal/tree"
)

// follow is cat --follow. It writes without a buffer, so that no row waits for the next.
func follow(ctx context.Context, t target, path string) error {
	node, err := live.Await(ctx, t.root, path)
	if err != nil {
		return fmt.Errorf("%s: %w%s", path, err, suggestion(ctx, err))
	}
	rows, err := live.OpenArrivals(ctx, node, func(err error) { t.warn(path, fmt.Errorf("waiting: %w", err)) })
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer rows.Close()
	switch {
	case !isTerminal(os.Stdout):
		_, err = io.CopyBuffer(struct{ io.Writer }{os.Stdout}, rows, make([]byte, catBufferBytes))
	case node.(tree.File).IsText():
		err = writeLines(os.Stdout, rows)
	default:
		err = errBinary
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
