package layout

import (
	"context"
	"sort"

	"h5fuse/cache"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

// Blocks describe a file that is rendered from datasets one block at a time, such as a CSV.
type Blocks struct {
	// Start gives the offset of a block, and Start(Count) the size of the file. No block is empty.
	Start func(block int64) int64
	Count int64
	// WorkingBytes is about the memory that rendering one block takes.
	WorkingBytes int64
	// IsExpensive has blocks rendered ahead of a reader. Otherwise only the datasets that they are made from are prefetched.
	IsExpensive bool
	Render      func(ctx context.Context, block int64, dst []byte) error
	// Shelf, unless nil, may have blocks that were rendered earlier.
	Shelf *Shelf
}

type computed struct {
	plain
	Blocks
	env  *Env
	gate *schedule.Gate
}

// Computed renders blocks in parallel, and caches them. Render holds the gate, so it would deadlock if
// it waited for another load that needs the same gate.
func (e *Env) Computed(blocks Blocks, gate *schedule.Gate) Store {
	if blocks.Shelf == nil {
		blocks.Shelf = e.NewShelf()
	}
	return &computed{Blocks: blocks, env: e, gate: gate}
}

func (c *computed) eachBlock(offset, size int64, use func(request schedule.Request, start int64)) {
	block := int64(sort.Search(int(c.Count), func(i int) bool { return c.Start(int64(i)+1) > offset }))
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
	if !c.IsExpensive {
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
			err = ctx.Err() // a cancellation is not cached, so another reader who waits for the block renders it
		}
		return schedule.FailAll(parts, err)
	}
	return schedule.Load{Gate: c.gate, Bytes: c.WorkingBytes, Traits: cache.Traits{Cheap: true}, Fill: fill}, nil
}
