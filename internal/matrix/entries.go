package matrix

import (
	"context"
	"math"

	"h5fuse/internal/array"
	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

const entriesPerBlock = windowEntries

var (
	int64Type   = &dtype.Type{Class: dtype.Integer, Size: 8, Signed: true}
	uint64Type  = &dtype.Type{Class: dtype.Integer, Size: 8}
	float64Type = &dtype.Type{Class: dtype.Float, Size: 8}
)

// Entries is a compound with an element for each stored entry: its row and its column, counted from 1, and its
// value. That has 64 bits, or twice as many if it is complex, so that its digits are exact for any reader.
func (s *Sparse) Entries(ctx context.Context) (*array.Array, error) {
	p := partsOf(s.form, s.inputs())
	l := listed{form: s.form, record: recordOf(s.form.element)}
	err := p.eachBatch(ctx, mapper.Range{Step: 1, Count: p.majorLength}, func(first int64, spans []span) error {
		for i, line := range spans {
			for int64(len(l.firstMajors))*entriesPerBlock < line.to {
				l.firstMajors = append(l.firstMajors, first+int64(i))
			}
			l.count = line.to
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return array.Compute(array.Computation{Name: s.stored.Name, Shape: []int64{l.count}, Type: l.record, Inputs: s.inputs(), Recipe: l}), nil
}

func recordOf(element *dtype.Type) *dtype.Type {
	record := &dtype.Type{Class: dtype.Compound}
	add := func(name string, t *dtype.Type) {
		record.Members = append(record.Members, dtype.Member{Name: name, Offset: record.Size, Type: t})
		record.Size += t.Size
	}
	add("row", int64Type)
	add("column", int64Type)
	switch {
	case isComplex(element):
		add("real", float64Type)
		add("imaginary", float64Type)
	case element.Class == dtype.Float:
		add("value", float64Type)
	case element.Signed:
		add("value", int64Type)
	default:
		add("value", uint64Type)
	}
	return record
}

// listed is the recipe for Entries.
type listed struct {
	form
	record *dtype.Type
	count  int64
	// firstMajors has the major index of each block's first entry.
	firstMajors []int64
}

func (l listed) String() string { return "entries " + l.form.String() }

func (l listed) Open(_ context.Context, engine *mapper.Engine, inputs []*array.Array, ranges []mapper.Range) (*mapper.Dataset, error) {
	p, size := partsOf(l.form, inputs), int64(l.record.Size)
	blocks := mapper.Blocks{
		Count:        int64(len(l.firstMajors)),
		Start:        func(block int64) int64 { return min(block*entriesPerBlock, l.count) * size },
		WorkingBytes: scanBytes,
		IsExpensive:  true,
		Render:       func(ctx context.Context, block int64, dst []byte) error { return l.render(ctx, p, block, dst) },
	}
	return engine.Derive(blocks, 8*blocks.Count).Select([]int64{l.count}, ranges, size), nil
}

func (l listed) render(ctx context.Context, p parts, block int64, dst []byte) error {
	first, last := l.firstMajors[block], l.majorLength-1
	if block+1 < int64(len(l.firstMajors)) {
		last = l.firstMajors[block+1]
	}
	majors, minors := mapper.Range{Start: first, Step: 1, Count: last - first + 1}, mapper.Range{Step: 1, Count: l.minorLength}
	out := dst[:0:len(dst)]
	err := scan{p, majors, minors, span{block * entriesPerBlock, (block + 1) * entriesPerBlock}}.each(ctx, func(e entry) {
		row, column := first+e.major, e.minor
		if l.byColumns {
			row, column = column, row
		}
		out = le.AppendUint64(out, uint64(row+1))
		out = le.AppendUint64(out, uint64(column+1))
		out = l.appendWidened(out, e.value)
	})
	if err == nil && len(out) != len(dst) {
		return l.damaged("its pointers have changed")
	}
	return err
}

func (l listed) appendWidened(out, value []byte) []byte {
	if isComplex(l.element) {
		half := len(value) / 2
		return appendFloat64(appendFloat64(out, value[:half]), value[half:])
	}
	if l.element.Class == dtype.Float {
		return appendFloat64(out, value)
	}
	return le.AppendUint64(out, uint64(integerAt(value, l.element)))
}

func appendFloat64(out, float []byte) []byte {
	value, _ := dtype.FloatOf(float)
	return le.AppendUint64(out, math.Float64bits(value))
}
