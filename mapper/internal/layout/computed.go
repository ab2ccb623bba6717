package layout

import (
	"context"

	"h5fuse/cache"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

// Blocks are bytes that are made from those of datasets, a block at a time.
type Blocks struct {
	// Start gives where a block starts, and for the one after the last where that ends. None is empty.
	Start func(block int64) int64
	Count int64
	// WorkingBytes is about the memory that it takes to render one.
	WorkingBytes int64
	// Dear blocks are rendered ahead of a reader. For others it is enough that the datasets read ahead.
	Dear   bool
	Render func(ctx context.Context, block int64, dst []byte) error
	// Shelf, unless nil, may have blocks that were rendered earlier.
	Shelf *Shelf
}

type computed struct {
	plain
	Blocks
	env  *Env
	gate *schedule.Gate
}

// Computed caches blocks, and renders them in parallel. No load that they wait for may need the same gate.
func (e *Env) Computed(blocks Blocks, gate *schedule.Gate) Store {
	if blocks.Shelf == nil {
		blocks.Shelf = e.NewShelf()
	}
	return &computed{Blocks: blocks, env: e, gate: gate}
}

func (c *computed) eachBlock(offset, size int64, use func(request schedule.Request, start int64)) {
	block := int64(0)
	for end := c.Count; end-block > 1; {
		if middle := block + (end-block)/2; c.Start(middle) <= offset {
			block = middle
		} else {
			end = middle
		}
	}
	for start := c.Start(block); start < offset+size; block++ {
		end := c.Start(block + 1)
		use(schedule.Request{Key: c.Shelf.keyOf(block), Size: int(end - start), Parts: 1, Loader: c}, start)
		start = end
	}
}

func (c *computed) Read(ctx context.Context, dst []byte, offset int64) error {
	return c.env.readBlocks(ctx, dst, offset, c.eachBlock)
}

func (c *computed) Prefetch(ctx context.Context, offset, size int64) {
	c.eachBlock(offset, size, func(request schedule.Request, _ int64) { c.env.Prefetch(ctx, request) })
}

func (c *computed) AheadCost(context.Context) schedule.AheadCost {
	if !c.Dear {
		return schedule.AheadCost{}
	}
	typical := c.Start(c.Count) / max(1, c.Count)
	return schedule.AheadCost{Row: geometry.Row{OutBytes: typical, CachedBytes: max(typical, c.WorkingBytes)}}
}

func (c *computed) Prepare(_ context.Context, block int64, _ cache.Parts) (schedule.Load, error) {
	fill := func(ctx context.Context, parts cache.Parts, dst []byte) map[int]error {
		if c.env.Spill.ReadRendered(c.Shelf.keyOf(block), dst) {
			return nil
		}
		err := c.Render(ctx, block, dst)
		if err != nil && ctx.Err() != nil {
			err = ctx.Err() // this reader has closed its file, and another who waits for the block takes over
		}
		return schedule.FailAll(parts, err)
	}
	return schedule.Load{Gate: c.gate, Bytes: c.WorkingBytes, Traits: cache.Traits{Cheap: true}, Fill: fill}, nil
}
