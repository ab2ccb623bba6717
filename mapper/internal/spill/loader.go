// Package spill decides what goes to the cache's second level on disk, and loads it from there. No other
// part of the mapper touches a cache.Spill. It knows nothing of HDF5.
//
// Data gets there in six ways:
//
//   - It came from a server: Cells.KeepFetched.
//   - It is slow to decode, and a reader came back for it after its eviction: Cells.KeepRevisited.
//   - Its row of chunks exceeds the cache: Band.Read.
//   - It is too large to decode in memory: Band.ReadExpanded.
//   - It is one long element that only libhdf5 can render: Loader.ReadElement.
//   - It is text that was rendered to learn its size: Loader.KeepRendered.
package spill

import (
	"context"
	"math/bits"

	lru "github.com/hashicorp/golang-lru/v2"

	"h5fuse/cache"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/schedule"
)

// Parts of cells of largeCellBytes are read back alone.
const largeCellBytes = 256 << 10

// Loader stands between all the datasets of a source and their spill. It is safe for concurrent use, as
// are the values that it returns.
type Loader struct {
	disk      *cache.Spill
	scheduler *schedule.Scheduler
	fetched   fetchedQueue
	// revisited are the datasets, by their keys, of which a reader has come back for an evicted chunk.
	revisited *lru.Cache[cache.Key, struct{}]
}

// NewLoader takes over a spill, and must be closed.
func NewLoader(disk *cache.Spill, scheduler *schedule.Scheduler) *Loader {
	revisited, _ := lru.New[cache.Key, struct{}](keptRevisited)
	return &Loader{disk: disk, scheduler: scheduler, revisited: revisited}
}

// OnFailure, before any other use, names who is told when the disk fails.
func (l *Loader) OnFailure(report func(error)) { l.disk.OnFailure(report) }

// Close gives the disk space back.
func (l *Loader) Close() { l.disk.Close() }

// Has reports whether a block is present or being written.
func (l *Loader) Has(key cache.Key) bool { return l.disk.Has(key) }

// read reports whether it could fill dst from an offset in a block.
func (l *Loader) read(key cache.Key, dst []byte, offset int64) bool {
	block := l.disk.Find(key)
	if block == nil {
		return false
	}
	defer block.Release(0, 0)
	_, err := block.ReadAt(dst, offset)
	return err == nil
}

func (l *Loader) isClosing() bool { return l.scheduler.Tasks.Context().Err() != nil }

// Cells are the equal pieces of one dataset: its decoded chunks, or its blocks of plain bytes. The cache
// keys them by entry, and the spill by cell, so that all slices and views share them.
type Cells struct {
	Loader *Loader
	Key    cache.Key // but for Index
	// Count cells of Size bytes lie in cache entries of PerEntry each.
	Count, Size, PerEntry int64
	Remote                bool
}

// key is that of a cell in the spill, or of an entry in the cache.
func (c *Cells) key(index int64) cache.Key {
	key := c.Key
	key.Index = index
	return key
}

// entryKey is the spill's key for all the cells of an entry, where they were written as one block.
func (c *Cells) entryKey(entry int64) cache.Key { return c.key(^entry) }

// Span is where a run of neighbouring parts lies in its entry.
func (c *Cells) Span(run cache.Parts) (from, to int64) {
	first, end := bits.TrailingZeros64(uint64(run)), bits.Len64(uint64(run))
	return int64(first) * c.Size, int64(end) * c.Size
}

// Has reports whether a cell is present or being written.
func (c *Cells) Has(cell int64) bool { return c.Loader.Has(c.key(cell)) }

// Read reports whether it could fill dst from an offset in a cell.
func (c *Cells) Read(dst []byte, cell, offset int64) bool {
	return c.Loader.read(c.key(cell), dst, offset)
}

// ReadEntry fills those parts of an entry that the spill has, and returns the others.
func (c *Cells) ReadEntry(dst []byte, entry int64, parts cache.Parts) (missing cache.Parts) {
	missing = parts
	for run := range parts.Runs() {
		from, to := c.Span(run)
		if c.Loader.read(c.entryKey(entry), dst[from:to], from) {
			missing &^= run
		}
	}
	for part := range missing.All() {
		from, to := c.Span(1 << part)
		if c.Read(dst[from:to], entry*c.PerEntry+int64(part), 0) {
			missing &^= 1 << part
		}
	}
	return missing
}

// ServesPieces reports whether an entry is one large cell that the spill has. Loading all of it into the
// cache may then be a waste.
func (c *Cells) ServesPieces(entry int64) bool {
	return c.PerEntry == 1 && c.Size >= largeCellBytes && c.Has(entry)
}

// PieceReader puts a piece in its place in dst, by one read from an offset in its cell.
type PieceReader func(ctx context.Context, dst []byte, p *geometry.Plan, piece geometry.Piece, read func(dst []byte, offset int64) error) error

// ReadPieces reports whether it could serve the pieces of an entry that only the spill has, past the cache.
// It leaves those that are thinly spread to a load of the whole cell, which serves the next reads too.
func (c *Cells) ReadPieces(ctx context.Context, dst []byte, entry int64, p *geometry.Plan, pieces []geometry.Piece, readPiece PieceReader) bool {
	if !c.ServesPieces(entry) {
		return false
	}
	scheduler := c.Loader.scheduler
	if cached := scheduler.Cache.Find(c.key(entry)); cached != nil {
		cached.Release(0)
		return false
	}
	read := func(dst []byte, offset int64) error {
		if !c.Read(dst, entry, offset) {
			return cache.ErrSpillFailed
		}
		return nil
	}
	for _, piece := range pieces {
		if _, span := p.Span(piece); span > 4*p.Size(piece)+largeCellBytes/4 {
			return false
		}
		if readPiece(ctx, dst, p, piece, read) != nil {
			return false
		}
	}
	scheduler.Misses.Add(1)
	return true
}
