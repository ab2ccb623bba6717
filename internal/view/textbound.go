package view

import (
	"context"
	"strconv"
)

const (
	// renderedForBound blocks are measured exactly. A file with more gets an upper bound for the rest.
	renderedForBound = 4

	// The longest that appendCell spells these. A float16 is spelt as a float32.
	longestFloat32   = len("-9999999000000000.0")
	longestFloat64   = len("-2.2250738585072014e-308")
	longestTimestamp = len("-290308-12-21T19:59:05.224192")
	longestBoolean   = len("false")
	// textOverhead is a pair of quotes, and the apostrophe that disarms a formula.
	textOverhead = len(`"'"`)
)

// bound returns a size that the file cannot exceed, and renders only its first blocks.
func (f *textFile) bound(ctx context.Context) (size int64, exact bool, _ error) {
	r := newReading(false)
	defer r.Close()
	t, err := f.layOut(ctx, r)
	if err != nil {
		return 0, false, err
	}
	blocks := min(t.blocks, renderedForBound)
	starts, err := f.measure(ctx, t, r, blocks)
	if err != nil {
		return 0, false, err
	}
	size = int64(len(t.header)) + starts[blocks]
	if blocks == t.blocks {
		return size, true, nil
	}
	first := blocks * t.perBlock
	rest := r.rows(ctx, first, t.Rows-first)
	defer rest.release()
	size, err = t.addMostBytes(size, rest)
	return size, false, err
}

// addMostBytes adds to a size the most that appendBlock could write for some rows.
func (t lineTable) addMostBytes(size int64, rows *rows) (int64, error) {
	const separator = 1 // or the newline
	for _, column := range t.Columns {
		size = addProduct(size, rows.count, separator+int64(longestCell(column)))
		if column.kind != text {
			continue
		}
		x, err := column.values.extent(rows.ctx, rows.reading)
		if err != nil {
			return 0, err
		}
		if x.textIn == nil {
			size = addProduct(size, rows.count, x.escaped)
			continue
		}
		texts, err := x.textIn(rows)
		if err != nil {
			return 0, err
		}
		size = addProduct(size, 1, texts)
	}
	return size, nil
}

// longestCell is the most bytes of one value, apart from the characters of a text. It is never less
// than the two of a dialect's blank.
func longestCell(c Column) int {
	if p, ok := c.values.(positions); ok {
		greatest := max(p.Start, p.Start+(p.Count-1)*p.Step)
		return max(2, len(strconv.FormatInt(greatest, 10)))
	}
	switch c.kind {
	case signed:
		return len(strconv.FormatInt(-1<<(8*c.size-1), 10))
	case unsigned:
		return len(strconv.FormatUint(1<<(8*c.size)-1, 10))
	case float:
		if c.size == 8 {
			return longestFloat64
		}
		return longestFloat32
	case boolean:
		return longestBoolean
	case timestamp:
		return longestTimestamp
	case text:
		return textOverhead
	}
	return 2 * c.size // hex
}

// addProduct returns size + count × each, or the size of the largest file if that is less.
func addProduct(size, count, each int64) int64 {
	if each > 0 && count > (maxFileBytes-size)/each {
		return maxFileBytes
	}
	return size + count*each
}
