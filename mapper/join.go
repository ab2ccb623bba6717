package mapper

import (
	"context"
	"slices"

	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/layout"
)

// pieceFootprint is about what a join holds for each of its pieces.
const pieceFootprint = 512

// Piece is one of the datasets that a join has end to end.
type Piece struct {
	// Name is only called for a message.
	Name func() string
	// Length is along the joined axis. The other axes are the join's.
	Length int64
	// Open is called at each use, so that it can bound how many stay open.
	Open func(context.Context) (*Dataset, error)
}

// Join puts pieces end to end along one axis of a shape, which they must fill. It takes the type of their
// elements: as it is served if it is flat, and otherwise as it is converted.
func (e *Engine) Join(pieces []Piece, shape []int64, axis int, t *dtype.Type) *Dataset {
	stores := make([]layout.Piece, len(pieces))
	for i, piece := range pieces {
		stores[i] = layout.Piece{Name: piece.Name, Length: piece.Length, Open: func(ctx context.Context) (layout.Store, error) {
			opened, err := piece.Open(ctx)
			if err != nil {
				return nil, err
			}
			return opened.store, nil
		}}
	}
	count, _ := hdf5.Product(1, shape) // no array is made whose size overflows
	d := &Dataset{engine: e, footprint: pieceFootprint * int64(len(pieces)), composite: true}
	if t.Flat() {
		d.store = e.env.Joined(stores, shape, axis, int64(t.Size))
		d.size = count * int64(t.Size)
		return d
	}
	d.variable = e.measured(e.env.Joined(stores, shape, axis, 1).Elements(t), count, t, e.env.NewHelperGate(e.env.HelperCalls))
	d.store = d.variable
	return d
}

// Repeat is so many bytes of one element, or of zeros if that is empty.
func (e *Engine) Repeat(element []byte, size int64) *Dataset {
	return &Dataset{engine: e, store: layout.Repeated{Pattern: element}, size: size, footprint: int64(len(element))}
}

// RepeatText is count variable-length strings that all hold one text.
func (e *Engine) RepeatText(text string, count int64) *Dataset {
	variable := e.measured(layout.RepeatedText(text), count, &dtype.Type{Class: dtype.VarString}, e.env.NewHelperGate(e.env.HelperCalls))
	return &Dataset{engine: e, store: variable, variable: variable, footprint: storeFootprint}
}

// Recode returns a flat dataset with other elements. It takes their size before and after, and a
// function that changes count of them at the start of a buffer, in place.
func (d *Dataset) Recode(from, to int64, recode func(buffer []byte, count int64) error) *Dataset {
	store := d.engine.env.Recoded(d.store, from, to, func(_ context.Context, buffer []byte, count int64) error { return recode(buffer, count) })
	return &Dataset{engine: d.engine, store: store, size: d.size / from * to, footprint: d.footprint, composite: d.composite}
}

// Pick returns size bytes at an offset in each of a flat dataset's elements.
func (d *Dataset) Pick(elementBytes, offset, size int64) *Dataset {
	store := d.engine.env.Picked(d.store, elementBytes, offset, size)
	return &Dataset{engine: d.engine, store: store, size: d.size / elementBytes * size, footprint: d.footprint, composite: d.composite}
}

// Select returns a range of each axis of a flat dataset.
func (d *Dataset) Select(shape []int64, ranges []Range, elementBytes int64) *Dataset {
	if slices.Equal(ranges, geometry.Whole(shape)) {
		return d
	}
	size := elementBytes
	for _, r := range ranges {
		size *= r.Count
	}
	store := d.engine.env.Selected(layout.Source{Store: d.store, From: geometry.Ranged(ranges, shape, elementBytes)})
	return &Dataset{engine: d.engine, store: store, size: size, footprint: d.footprint, composite: d.composite}
}
