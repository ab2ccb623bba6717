package catalog

import (
	"context"
	"fmt"

	"h5fuse/internal/keep"
)

// Parsed returns what parse makes of all of a dataset. Those who use the result at one time share it.
func Parsed[T any](ctx context.Context, d *Dataset, parse func(context.Context) (*T, error)) (*T, error) {
	k := d.key.With(fmt.Sprintf("%T", (*T)(nil)))
	held, err := d.group.catalog.parsed.Get(ctx, k, func(context.Context) (any, error) { return keep.NewWeak[T](), nil })
	if err != nil {
		return nil, err
	}
	return held.(*keep.Weak[T]).Get(ctx, parse)
}
