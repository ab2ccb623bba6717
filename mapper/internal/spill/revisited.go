package spill

import (
	"context"
	"iter"
	"time"

	"h5fuse/cache"
	"h5fuse/mapper/internal/schedule"
)

const (
	// Reading back from the spill is taken to cost a seek of a fast disk, and then 2 GB/s.
	readBackLatency    = 100 * time.Microsecond
	readBackBytesPerNs = 2
	// A reader who jumps about is taken to want no more than sampleBytes of a chunk.
	sampleBytes = 4 << 20
	// A dataset of up to maxSweptCells is searched for those that the cache holds.
	maxSweptCells = 16 << 10
	keptRevisited = 1024
)

// Decoded is a cell that has just been loaded from its source.
type Decoded struct {
	Cell int64
	Data []byte
	Took time.Duration
}

// KeepRevisited returns the work of spilling the cells that were just decoded into an entry, or nil.
// It is worth it for a slow cell that is back after its eviction. Once a reader has had to wait for
// one, the others that readers wait for are taken to come back too, if the spill has room for them all.
func (c *Cells) KeepRevisited(ctx context.Context, entry *cache.Entry, decoded iter.Seq[Decoded]) func() {
	l := c.Loader
	awaited := schedule.RankOf(ctx) == schedule.Demanded
	comesBack := entry.Absence() > 0 || awaited && l.revisited.Contains(c.Key)
	if !comesBack {
		return nil
	}
	slow := c.slowerThanReadingBack(decoded, awaited)
	if len(slow) == 0 {
		return nil
	}
	limit := l.disk.Limit()
	if max(entry.Absence(), c.Size) > limit {
		return nil
	}
	isFirstRevisit := false
	if awaited && c.Count <= limit/c.Size {
		known, _ := l.revisited.ContainsOrAdd(c.Key, struct{}{})
		isFirstRevisit = !known
	}
	return func() {
		for _, cell := range slow {
			l.disk.Put(c.key(cell.Cell), cell.Data)
		}
		if isFirstRevisit {
			c.keepCached()
		}
	}
}

func (c *Cells) slowerThanReadingBack(decoded iter.Seq[Decoded], awaited bool) (slow []Decoded) {
	wanted := c.Size
	if awaited {
		wanted = min(wanted, sampleBytes)
	}
	readBack := readBackLatency + time.Duration(wanted/readBackBytesPerNs)
	for cell := range decoded {
		if cell.Took >= readBack {
			slow = append(slow, cell)
		}
	}
	return slow
}

// keepCached spills the large cells that were decoded before anybody came back for one.
func (c *Cells) keepCached() {
	if c.PerEntry > 1 || c.Size < largeCellBytes || c.Count > maxSweptCells {
		return
	}
	l := c.Loader
	for cell := int64(0); cell < c.Count && !l.isClosing(); cell++ {
		entry := l.scheduler.Cache.Find(c.key(cell))
		if entry == nil {
			continue
		}
		if entry.Has(1) {
			l.disk.Put(c.key(cell), entry.Bytes())
		}
		entry.Release(0)
	}
}
