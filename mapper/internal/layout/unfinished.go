package layout

import (
	"errors"
	"hash/maphash"
	"slices"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
)

// A writer without SWMR moves a filtered chunk each time that it adds rows to it, and may give the old
// space to another chunk long before the index says so. The index then leads to a valid chunk of other
// data. So the rows of an unfinished chunk are noted while the file is flushed, and compared while it is not.

// keptUnfinished chunks are remembered.
const keptUnfinished = 1 << 14

var errSpaceReused = errors.New("the chunk's space has been given to another")

type unfinishedKey struct {
	writer  *source.Writer
	dataset uint64
	corner  uint64 // a digest, since a chunk's number changes when an inner axis grows
}

// unfinishedChunk is a chunk with room for more rows, as it was in a flushed file.
type unfinishedChunk struct {
	stored hdf5.Chunk
	extent []int64 // of the part that lay inside the dataset
	digest uint64  // of that part
}

func (c *Chunked) unfinishedKey(number int64) unfinishedKey {
	var corner maphash.Hash
	corner.SetSeed(contentSeeds[0])
	for _, values := range [][]int64{c.corner(number), c.storage.Chunk, {c.size}} {
		for _, value := range values {
			maphash.WriteComparable(&corner, value)
		}
	}
	return unfinishedKey{c.ref.File.Info().Writer, c.ref.Addr, corner.Sum64()}
}

// extentOf is the shape of the part of a chunk that lies inside the dataset.
func (c *Chunked) extentOf(number int64) []int64 {
	extent := c.corner(number)
	for axis, start := range extent {
		extent[axis] = min(c.storage.Chunk[axis], c.shape[axis]-start)
	}
	return extent
}

func (c *Chunked) isUnfinished(number int64) bool {
	return !slices.Equal(c.extentOf(number), c.storage.Chunk)
}

// isVouchedFor is false of an unfinished chunk that has never been seen in a flushed file.
func (c *Chunked) isVouchedFor(j job) bool {
	return !c.isUnfinished(j.number) || c.env.unfinished.Contains(c.unfinishedKey(j.number))
}

// checkUnfinished takes chunks that have just been decoded.
func (c *Chunked) checkUnfinished(jobs []job, isFlushed bool) error {
	for _, j := range jobs {
		if isFlushed {
			c.noteIfUnfinished(j)
			continue
		}
		before, known := c.env.unfinished.Get(c.unfinishedKey(j.number))
		if known && before.stored == j.Chunk && before.digest != c.digestOf(j.dst, before.extent) {
			return errSpaceReused
		}
	}
	return nil
}

func (c *Chunked) noteIfUnfinished(j job) {
	if j.Size == 0 || !c.isUnfinished(j.number) {
		return
	}
	extent := c.extentOf(j.number)
	c.env.unfinished.Add(c.unfinishedKey(j.number), unfinishedChunk{j.Chunk, extent, c.digestOf(j.dst, extent)})
}

// digestOf hashes the elements of a decoded chunk that lie within an extent, in their stored byte order.
func (c *Chunked) digestOf(chunk []byte, extent []int64) uint64 {
	if !c.swap.Identity() {
		chunk = slices.Clone(chunk)
		c.swap.Apply(chunk)
	}
	var hash maphash.Hash
	hash.SetSeed(contentSeeds[0])
	var add func(block []byte, axis int)
	add = func(block []byte, axis int) {
		stride := int64(len(block)) / c.storage.Chunk[axis]
		inside := block[:extent[axis]*stride]
		if slices.Equal(extent[axis+1:], c.storage.Chunk[axis+1:]) {
			_, _ = hash.Write(inside) // it cannot fail
			return
		}
		for row := range slices.Chunk(inside, int(stride)) {
			add(row, axis+1)
		}
	}
	add(chunk, 0)
	return hash.Sum64()
}
