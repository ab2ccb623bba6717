package tree

import "context"

// Cursor goes through a directory in the order of its names. It holds one page at a time if they come sorted,
// and otherwise all of them.
type Cursor struct {
	listing  Listing
	nextPage int
	pending  []Entry
}

// NewCursor starts before the first entry.
func NewCursor(ctx context.Context, dir Dir) (*Cursor, error) {
	listing, err := dir.List(ctx)
	if err != nil {
		return nil, err
	}
	if listing.IsSorted {
		return &Cursor{listing: listing}, nil
	}
	entries, err := listing.Sorted(ctx)
	if err != nil {
		return nil, err
	}
	return &Cursor{pending: entries}, nil
}

// IsLazy is true if the entries are made as they are asked for, and so may be any number.
func (c *Cursor) IsLazy() bool { return c.listing.IsSorted }

// IsDone is true once all entries have been returned.
func (c *Cursor) IsDone() bool { return len(c.pending) == 0 && c.nextPage == c.listing.Pages }

// Next returns count entries, or fewer at the end. After an error it can be called again.
func (c *Cursor) Next(ctx context.Context, count int) ([]Entry, error) {
	for len(c.pending) < count && c.nextPage < c.listing.Pages {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entries, err := c.listing.Page(ctx, c.nextPage)
		if err != nil {
			return nil, err
		}
		c.pending = append(c.pending, entries...)
		c.nextPage++
	}
	count = min(count, len(c.pending))
	entries := c.pending[:count:count]
	c.pending = c.pending[count:]
	return entries, nil
}
