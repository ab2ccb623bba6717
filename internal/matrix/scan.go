package matrix

import (
	"context"
	"math"
	"slices"
	"sync"

	"h5fuse/internal/array"
	"h5fuse/internal/content"
	"h5fuse/mapper"
)

const (
	// windowEntries are read at a time.
	windowEntries = 32 << 10
	// Where a window has more than entriesPerSingleRead for each that is wanted, those values are read one by one.
	entriesPerSingleRead = 2 << 10
	// scanBytes is about the memory of a scan.
	scanBytes = 2 << 20
)

var allEntries = span{0, math.MaxInt64}

// entry is one of a scan.
type entry struct {
	// number is its place in the file. major and minor are its places in the scan's ranges.
	number, major, minor int64
	value                []byte
}

// scan goes through those of some entries that lie in two rising ranges, in their stored order.
type scan struct {
	parts
	majors, minors mapper.Range
	within         span
}

// match is an entry of a window that lies in the range of minor indexes.
type match struct{ number, minor int64 }

// window is the memory of a scan.
type window struct {
	indexes, values []byte
	matches         []match
}

var windows = sync.Pool{New: func() any { return new(window) }}

func (s scan) each(ctx context.Context, use func(entry)) error {
	w := windows.Get().(*window)
	defer windows.Put(w)
	return s.eachBatch(ctx, s.majors, func(first int64, spans []span) error {
		all := span{max(s.within.from, spans[0].from), min(s.within.to, spans[len(spans)-1].to)}
		if all.from >= all.to {
			return nil
		}
		b := batch{scan: s, window: w, first: first, spans: spans, all: all, use: use}
		return b.run(ctx)
	})
}

// batch is the part of a scan whose pointers are at hand.
type batch struct {
	scan
	window *window
	first  int64
	spans  []span
	all    span
	use    func(entry)

	// These start at all.from. So nothing is read ahead past the batch.
	openIndexes, openValues content.Content
	current                 int // among the spans
}

func (b *batch) open(ctx context.Context, a *array.Array) (content.Content, error) {
	return a.Box(mapper.Range{Start: b.all.from, Step: 1, Count: b.all.to - b.all.from}).OpenAlone(ctx)
}

func (b *batch) run(ctx context.Context) (err error) {
	b.openIndexes, err = b.open(ctx, b.indexes)
	if err != nil {
		return err
	}
	defer b.openIndexes.Close()
	b.openValues, err = b.open(ctx, b.values)
	if err != nil {
		return err
	}
	defer b.openValues.Close()

	runs := b.spans
	if b.majors.Step == 1 {
		runs = []span{b.all}
	}
	for _, run := range runs {
		end := min(run.to, b.all.to)
		for from := max(run.from, b.all.from); from < end; from += windowEntries {
			if err := b.runWindow(ctx, span{from, min(end, from+windowEntries)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) read(ctx context.Context, from content.Content, buffer *[]byte, entries span, size int64) ([]byte, error) {
	length := int((entries.to - entries.from) * size)
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer, content.ReadFull(ctx, from, *buffer, (entries.from-b.all.from)*size)
}

func (b *batch) runWindow(ctx context.Context, entries span) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	matches, err := b.findMatches(ctx, entries)
	if err != nil || len(matches) == 0 {
		return err
	}
	wanted := span{matches[0].number, matches[len(matches)-1].number + 1}
	size := int64(b.element.Size)
	oneByOne := int64(len(matches))*entriesPerSingleRead < wanted.to-wanted.from
	var values []byte
	for i, m := range matches {
		if oneByOne {
			wanted = span{m.number, m.number + 1}
		}
		if oneByOne || i == 0 {
			values, err = b.read(ctx, b.openValues, &b.window.values, wanted, size)
		}
		if err != nil {
			return err
		}
		for m.number >= b.spans[b.current].to {
			b.current++
		}
		b.use(entry{m.number, b.first + int64(b.current), m.minor, values[(m.number-wanted.from)*size:][:size]})
	}
	return nil
}

func (b *batch) findMatches(ctx context.Context, entries span) ([]match, error) {
	t := b.indexes.ElementType()
	stored, err := b.read(ctx, b.openIndexes, &b.window.indexes, entries, int64(t.Size))
	if err != nil {
		return nil, err
	}
	matches := b.window.matches[:0]
	start, step, length := b.minors.Start, b.minors.Step, uint64(b.minorLength)
	reach := uint64((b.minors.Count - 1) * step)
	isInt32 := t.Size == 4 && t.Signed // as most are, which is worth sparing a call
	for number := entries.from; number < entries.to; number++ {
		var index int64
		if isInt32 {
			index = int64(int32(le.Uint32(stored)))
		} else {
			index = integerAt(stored, t)
		}
		stored = stored[t.Size:]
		if uint64(index) >= length {
			return nil, b.damaged("%s[%d] is %d, on an axis of %d", b.indexes.Name(), number, index, length)
		}
		offset := index - start
		switch {
		case uint64(offset) > reach:
		case step == 1:
			matches = append(matches, match{number, offset})
		case offset%step == 0:
			matches = append(matches, match{number, offset / step})
		}
	}
	b.window.matches = matches
	return matches, nil
}
