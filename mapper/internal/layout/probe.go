package layout

import (
	"context"
	"iter"
	"slices"

	"h5fuse/internal/buffer"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper/internal/arrival"
	"h5fuse/mapper/internal/schedule"
)

// Probe implements arrival.Chunks. It keeps nothing, as the shape that it goes by may not be the one shown.
type Probe struct {
	Metadata     hdf5.Metadata
	Ref          hdf5.Ref
	Shape, Chunk []int64
	// Decoder must have no other user. It is nil if the chunks cannot be looked into. They then count as holding only fill.
	Decoder *Chunked
}

// eachChunk passes on the chunks that touch a box in row-major order, until use wants no more.
func (p Probe) eachChunk(ctx context.Context, box arrival.Box, use func(number int64, chunk hdf5.Chunk) (more bool, _ error)) error {
	batch := int64(minPageChunks)
	for run := range p.runsIn(box) {
		for number := run.First; number < run.End; batch = min(2*batch, maxPageChunks) {
			chunks, err := p.Metadata.Locate(ctx, p.Ref, number, min(batch, run.End-number))
			if err != nil {
				return err
			}
			for _, chunk := range chunks {
				if more, err := use(number, chunk); !more || err != nil {
					return err
				}
				number++
			}
		}
	}
	return nil
}

// runsIn yields the chunks that touch a box, as stretches of consecutive numbers.
func (p Probe) runsIn(box arrival.Box) iter.Seq[hdf5.Span] {
	first, last := slices.Clone(box.From), slices.Clone(box.To)
	outerAxes := 0 // a run covers all the axes from this one on
	for axis, length := range p.Chunk {
		first[axis] /= length
		last[axis] = (last[axis] - 1) / length
		if first[axis] > 0 || last[axis] < (p.Shape[axis]-1)/length {
			outerAxes = axis
		}
	}
	return func(yield func(hdf5.Span) bool) {
		for {
			start := hdf5.ChunkNumber(first, p.Shape, p.Chunk)
			end := hdf5.ChunkNumber(slices.Concat(first[:outerAxes], last[outerAxes:]), p.Shape, p.Chunk) + 1
			if !yield(hdf5.Span{First: start, End: end}) {
				return
			}
			axis := outerAxes - 1
			for ; axis >= 0 && first[axis] == last[axis]; axis-- {
				first[axis] = box.From[axis] / p.Chunk[axis]
			}
			if axis < 0 {
				return
			}
			first[axis]++
		}
	}
}

func (p Probe) startOf(number int64, axis int) int64 {
	corner := make([]int64, len(p.Shape))
	hdf5.ChunkCorner(corner, p.Shape, p.Chunk, number)
	return corner[axis]
}

// FirstUnwritten implements arrival.Chunks. A chunk that cannot be located is not there yet either.
func (p Probe) FirstUnwritten(ctx context.Context, box arrival.Box, axis int) (int64, error) {
	first := box.To[axis]
	err := p.eachChunk(ctx, box, func(number int64, chunk hdf5.Chunk) (bool, error) {
		if chunk.Size > 0 {
			return true, nil
		}
		first = min(first, p.startOf(number, axis))
		return axis > 0 && first > box.From[axis], nil // along the first axis, the later ones start no sooner
	})
	return first, err
}

// EndOfData implements arrival.Chunks.
func (p Probe) EndOfData(ctx context.Context, box arrival.Box, axis int) (int64, error) {
	start := box.From[axis]
	if p.Decoder == nil {
		return start, nil
	}
	p.Decoder.probing = true
	var jobs []job
	err := p.eachChunk(ctx, box, func(number int64, chunk hdf5.Chunk) (bool, error) {
		jobs = append(jobs, job{Chunk: chunk, number: number})
		return true, nil
	})
	if err != nil {
		return start, err
	}
	end := box.To[axis]
	together := max(1, gatherBytes/p.Decoder.size)
	for jobs := range slices.Chunk(jobs, int(together)) {
		length, err := p.Decoder.leastDataLength(ctx, jobs, axis)
		if err != nil {
			return start, err
		}
		end = min(end, start+length)
	}
	return end, nil
}

// leastDataLength decodes chunks, and returns the least of their dataLength. One that may hold
// other data counts as empty.
func (c *Chunked) leastDataLength(ctx context.Context, jobs []job, axis int) (int64, error) {
	size := int64(len(jobs)) * c.size
	gate := c.gateFor(jobs[0].number, jobs[0].Chunk)
	weight := size + c.workingBytes(size)
	if err := gate.Enter(ctx, schedule.Demanded, weight); err != nil {
		return 0, err
	}
	defer gate.Leave(weight)
	least := c.storage.Chunk[axis]
	err := buffer.Borrow(c.env.Cache, size, func(decoded []byte) error {
		for i := range jobs {
			jobs[i].dst = decoded[int64(i)*c.size:][:c.size]
		}
		c.decodeAll(ctx, jobs)
		for _, j := range jobs {
			least = min(least, max(1, c.dataLength(j.dst, axis))) // every form of a chunk has had its first row
			if !c.isVouchedFor(j) {
				least = 0
			}
		}
		return firstError(jobs)
	})
	return least, err
}

// dataLength is how far along an axis a decoded chunk holds anything but fill.
func (c *Chunked) dataLength(chunk []byte, axis int) (length int64) {
	stride, _ := hdf5.Product(c.elementBytes, c.storage.Chunk[axis+1:]) // it is less than the chunk's size
	for block := range slices.Chunk(chunk, int(stride*c.storage.Chunk[axis])) {
		end := int64(len(block))
		for end > length*stride && block[end-1] == c.fillByteAt(end-1) {
			end--
		}
		length = (end + stride - 1) / stride
	}
	return length
}

func (c *Chunked) fillByteAt(offset int64) byte {
	if len(c.fill) == 0 {
		return 0
	}
	return c.fill[offset%int64(len(c.fill))]
}
