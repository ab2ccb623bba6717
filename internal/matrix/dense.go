package matrix

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/mapper"
)

const (
	blockBytes = 1 << 20
	// blockEntries are about the most that are read for one block, so that a thin slice has work for every core.
	blockEntries = 1 << 20
)

// dense is the recipe for a matrix's elements.
type dense struct{ form }

func (d dense) String() string { return "dense " + d.form.String() }

// slice is a range of each axis. Either may fall.
type slice struct {
	parts
	majors, minors mapper.Range
}

func (d dense) Open(ctx context.Context, engine *mapper.Engine, inputs []*array.Array, ranges []mapper.Range) (*mapper.Dataset, error) {
	s := slice{partsOf(d.form, inputs), ranges[0], ranges[1]}
	if d.byColumns {
		s.majors, s.minors = s.minors, s.majors
	}
	if d.byColumns && s.majors.Count > 1 && s.minors.Count > 1 {
		return s.openTransposed(ctx, engine)
	}
	return engine.Derive(s.blocks(s.elementsPerBlock(), s.render), 0), nil
}

func (s slice) elements() int64 { return s.majors.Count * s.minors.Count }

// blocks takes a function that adds the entries to some elements, from the first on.
func (s slice) blocks(perBlock int64, addEntries func(ctx context.Context, first int64, dst []byte) error) mapper.Blocks {
	size := int64(s.element.Size)
	return mapper.Blocks{
		Count:        (s.elements() + perBlock - 1) / perBlock,
		Start:        func(block int64) int64 { return min(block*perBlock, s.elements()) * size },
		WorkingBytes: scanBytes,
		IsExpensive:  true,
		Render: func(ctx context.Context, block int64, dst []byte) error {
			clear(dst)
			return addEntries(ctx, block*perBlock, dst)
		},
	}
}

// elementsPerBlock makes whole lines along the minor axis, unless one is longer than a block.
func (s slice) elementsPerBlock() int64 {
	most := blockBytes / int64(s.element.Size)
	if s.minors.Count > most {
		return most
	}
	entriesPerLine := 1 + s.capacity()/s.majorLength
	return s.minors.Count * max(1, min(most/s.minors.Count, blockEntries/entriesPerLine))
}

// placeIn turns a place among the rising indexes of a range into one in the range itself.
func placeIn(r mapper.Range, place int64) int64 {
	if r.Step < 0 {
		return r.Count - 1 - place
	}
	return place
}

// render is for elements that come in the order of the major axis. It reads only their own entries.
func (s slice) render(ctx context.Context, first int64, dst []byte) error {
	size, width := int64(s.element.Size), s.minors.Count
	count := int64(len(dst)) / size
	firstLine := first / width
	majors := partOf(s.majors, firstLine, (first+count-1)/width+1)
	return scan{s.parts, rising(majors), rising(s.minors), allEntries}.each(ctx, func(e entry) {
		at := (firstLine+placeIn(majors, e.major))*width + placeIn(s.minors, e.minor) - first
		if at >= 0 && at < count {
			s.add(dst[at*size:], e.value)
		}
	})
}
