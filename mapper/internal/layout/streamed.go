package layout

import (
	"context"
	"io"

	"h5fuse/cache"
	"h5fuse/decode"
)

// A chunk that is too large for the cache is streamed: it is decompressed piece by piece into the spill,
// and read back from there.

// streamBytes is about the memory of a decode.Stream, with zstd's usual window size.
const streamBytes = 16 << 20

// readStreamed fills dst from an offset in a chunk that is too large to decode in memory.
func (c *Chunked) readStreamed(ctx context.Context, j slabJob, dst []byte, offset int64) error {
	expand := func(block *cache.Block) error {
		if err := c.expand(ctx, j, block); err != nil {
			return c.inChunk(j.number, err)
		}
		return nil
	}
	read := func(block *cache.Block) error {
		chunk := c.env.Swapped(expanded{stream: j.stream, block: block}, c.elementBytes, c.swap)
		return chunk.Read(c.env.Scratch.Exempt(ctx), dst, offset)
	}
	return j.band.ReadExpanded(ctx, offset, len(dst), expand, read)
}

// checkStreamed verifies a chunk by streaming it. If judged is false, the chunk is small or cannot be streamed,
// and the caller must decode it in memory.
func (c *Chunked) checkStreamed(ctx context.Context, number int64) (judged bool, _ error) {
	if c.decodesInMemory(c.storedLimit()) {
		return false, nil
	}
	located, err := c.index.from(ctx, number)
	if err != nil || c.decodesInMemory(located[0].Size) {
		return false, nil // the caller locates the chunk too, and reports any error
	}
	j := slabJob{job: job{Chunk: located[0], number: number}, stream: c.pipeline.Stream(c.mask(number, located[0]))}
	if j.stream == nil {
		return false, nil
	}
	unused := cache.Key{Variant: c.env.newVariant()}
	return c.env.Spill.TryExpanding(ctx, unused, func(block *cache.Block) error { return c.expand(ctx, j, block) })
}

// expand decompresses a chunk into a block of the spill. It leaves the bytes shuffled.
func (c *Chunked) expand(ctx context.Context, j slabJob, block *cache.Block) error {
	if err := c.plausible(j.Chunk); err != nil {
		return err
	}
	if !block.Reserve(j.stream.ExpandedBytes()) {
		return cache.ErrSpillFailed
	}
	c.env.Decoded.Add(1)
	size, err := j.stream.Expand(block, io.NewSectionReader(storedReader{ctx, c}, j.Offset, j.Size), c.neededBytes(j.number))
	if err == nil {
		block.Publish(size)
	}
	return err
}

// storedReader reads a dataset's file until a context ends.
type storedReader struct {
	ctx context.Context
	of  *Chunked
}

func (r storedReader) ReadAt(dst []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if err := r.of.ref.File.Read(r.ctx, dst, offset); err != nil {
		return 0, err
	}
	return len(dst), nil
}

// expanded reads a chunk that expand has written to the spill. Its numbers still have the file's byte order.
type expanded struct {
	plain
	stream *decode.Stream
	block  *cache.Block
}

func (x expanded) Read(_ context.Context, dst []byte, offset int64) error {
	return x.stream.Read(dst, offset, x.block, x.block.Size())
}
