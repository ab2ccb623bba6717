package spill

import (
	"context"
	"errors"

	"h5fuse/cache"
	"h5fuse/mapper/internal/geometry"
)

// HoldsRows reports whether the spill has the room to be worth using for slabs. That changes when its disk fails.
func (l *Loader) HoldsRows() bool { return l.disk.Limit() >= max(1, l.scheduler.CacheBytes/4) }

// Row is a row of chunks that exceeds the cache, and is read in slabs. A chunk is spilled when it is
// decoded for its first slab, and goes once it has been read through.
type Row struct {
	Chunks *Cells
	Slabs  *geometry.Slabs
	// Key, but for Index, is for the bands that are less than a chunk.
	Key cache.Key
	// Bytes are those of its whole chunks.
	Bytes int64
	// Shallow says that the selection is thinner than a chunk, so that others will want the rest.
	Shallow bool
}

// Band is the slabs of a chunk that are spilled together: all, unless the row exceeds the spill too.
type Band struct {
	row      *Row
	chunk    int64
	key      cache.Key
	from, to int64 // in the chunk
}

// BandOf returns the band that holds a slab of a chunk.
func (r *Row) BandOf(chunk, slab int64) Band {
	perChunk := r.Slabs.PerChunk()
	limit := r.Chunks.Loader.disk.Limit()
	share := min(1, float64(limit)/float64(r.Bytes)*0.9)
	perBand := max(1, int64(share*float64(perChunk)))
	fitsAlone := r.Bytes == r.Chunks.Size && r.Bytes < limit
	if perBand >= perChunk || fitsAlone {
		return Band{row: r, chunk: chunk, key: r.Chunks.key(chunk), to: r.Chunks.Size}
	}
	first := slab - slab%perBand
	key := r.Key
	key.Index = chunk*perChunk + first
	return Band{row: r, chunk: chunk, key: key, from: r.Slabs.Offset(first), to: r.Slabs.Offset(first + perBand)}
}

func (b Band) disk() *cache.Spill { return b.row.Chunks.Loader.disk }

// IsWholeChunk is true of a band that has all the slabs of its chunk.
func (b Band) IsWholeChunk() bool { return b.to-b.from == b.row.Chunks.Size }

// IsSpilled reports whether the band is present or being written.
func (b Band) IsSpilled() bool { return b.disk().Has(b.key) }

// InVariant returns the band for another form of the chunk's data, such as ReadExpanded keeps.
func (b Band) InVariant(variant int64) Band {
	b.key.Variant = variant
	return b
}

// keepIfFetched has a chunk from a server stay after it has been read through.
func (b Band) keepIfFetched() {
	if b.row.Chunks.Remote && b.IsWholeChunk() {
		b.disk().ExpectAgain(b.key)
	}
}

// Read fills dst from an offset in the chunk. If the band is not spilled yet, decode must pass the whole
// chunk to use, or fail. The error is cache.ErrSpillFailed if the read has to do without the spill.
func (b Band) Read(ctx context.Context, dst []byte, offset int64, decode func(use func(chunk []byte)) error) error {
	b.keepIfFetched()
	if b.row.Shallow && b.row.Chunks.Read(dst, b.chunk, offset) {
		return nil
	}
	return b.disk().Read(ctx, b.key, dst, offset-b.from, func(keep func([]byte)) error {
		if b.disk().Limit() == 0 {
			return cache.ErrSpillFailed
		}
		return decode(func(chunk []byte) { keep(chunk[b.from:b.to]) })
	})
}

// ReadExpanded is Read for a chunk that is too large to decode in memory. If it is not spilled yet, expand
// must write and publish it, or fail. Then read takes size bytes from an offset in the chunk.
func (b Band) ReadExpanded(ctx context.Context, offset int64, size int, expand, read func(*cache.Block) error) error {
	b.keepIfFetched()
	block, absent, err := b.disk().Obtain(ctx, b.key)
	if err != nil {
		return err
	}
	if b.row.Shallow {
		defer block.Release(0, 0) // which does not count towards reading it through
	} else {
		defer block.Release(offset, size)
	}
	if absent {
		if err := expand(block); err != nil {
			return err
		}
	}
	return read(block)
}

// TryExpanding expands a chunk under a key that nothing else has, only to learn whether it is sound.
// It is not judged if the spill cannot take it.
func (l *Loader) TryExpanding(ctx context.Context, key cache.Key, expand func(*cache.Block) error) (judged bool, _ error) {
	block, _, err := l.disk.Obtain(ctx, key)
	if err == nil {
		err = expand(block)
		block.Release(0, int(block.Size()))
	}
	return !errors.Is(err, cache.ErrSpillFailed), err
}
