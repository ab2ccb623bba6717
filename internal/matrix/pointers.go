package matrix

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/mapper"
)

// parts are the datasets of a matrix.
type parts struct {
	form
	pointers, indexes, values *array.Array // the last two are nil if there is no entry
}

// partsOf takes what Sparse.inputs returns, or later versions of that.
func partsOf(f form, inputs []*array.Array) parts {
	if len(inputs) == 1 {
		return parts{form: f, pointers: inputs[0]}
	}
	return parts{f, inputs[2], inputs[1], inputs[0]}
}

// capacity is the most entries that there can be.
func (p parts) capacity() int64 {
	if p.indexes == nil {
		return 0
	}
	return p.indexes.Count()
}

// span is the entries from one to before another.
type span struct{ from, to int64 }

// majorsPerBatch have their pointers read at once.
const majorsPerBatch = 32 << 10

// spans returns the entries of each of some major indexes, which must rise.
func (p parts) spans(ctx context.Context, majors mapper.Range) ([]span, error) {
	starts, err := p.pointers.Box(majors).ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	ends, err := p.pointers.Box(mapper.Range{Start: majors.Start + 1, Step: majors.Step, Count: majors.Count}).ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	t := p.pointers.ElementType()
	spans := make([]span, majors.Count)
	var reached int64
	for i := range spans {
		major := majors.Start + int64(i)*majors.Step
		s := span{integerAt(starts[i*t.Size:], t), integerAt(ends[i*t.Size:], t)}
		if s.from < reached || s.to < s.from || s.to > p.capacity() || major == 0 && s.from != 0 {
			return nil, p.damaged("%s[%d] and the next pointer are %d and %d, with %d entries in all", p.pointers.Name(), major, s.from, s.to, p.capacity())
		}
		spans[i], reached = s, s.to
	}
	return spans, nil
}

// eachBatch passes on the spans of a rising range of major indexes, with the place of the first in that range.
func (p parts) eachBatch(ctx context.Context, majors mapper.Range, use func(first int64, spans []span) error) error {
	for first := int64(0); first < majors.Count; first += majorsPerBatch {
		if err := ctx.Err(); err != nil {
			return err
		}
		spans, err := p.spans(ctx, partOf(majors, first, min(majors.Count, first+majorsPerBatch)))
		if err != nil {
			return err
		}
		if err := use(first, spans); err != nil {
			return err
		}
	}
	return nil
}

// partOf keeps the places of a range from one to before another.
func partOf(r mapper.Range, from, to int64) mapper.Range {
	return mapper.Range{Start: r.Start + from*r.Step, Step: r.Step, Count: to - from}
}

// rising has the same indexes as a range.
func rising(r mapper.Range) mapper.Range {
	if r.Count == 1 {
		r.Step = 1
	}
	if r.Step < 0 {
		r.Start, r.Step = r.Start+(r.Count-1)*r.Step, -r.Step
	}
	return r
}
