package text

import (
	"context"
	"strconv"

	"h5fuse/internal/content"
	"h5fuse/internal/table"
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
	r := table.NewReader(false)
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
	rest := r.Rows(ctx, first, t.Rows-first)
	defer rest.Release()
	size, err = t.addMostBytes(ctx, r, size, rest)
	return size, false, err
}

// addMostBytes adds to a size the most that appendBlock could write for some rows.
func (t lineTable) addMostBytes(ctx context.Context, r *table.Reader, size int64, rows *table.Rows) (int64, error) {
	const separator = 1 // or the newline
	for _, column := range t.Columns {
		size = addProduct(size, rows.Count, separator+int64(longestCell(column)))
		if column.Kind != table.Text {
			continue
		}
		x, err := column.Extent(ctx, r)
		if err != nil {
			return 0, err
		}
		if x.TextIn == nil {
			size = addProduct(size, rows.Count, x.Escaped)
			continue
		}
		texts, err := x.TextIn(rows)
		if err != nil {
			return 0, err
		}
		size = addProduct(size, 1, texts)
	}
	return size, nil
}

// longestCell is the most bytes of one value, apart from the characters of a text. It is never less
// than the two of a dialect's blank.
func longestCell(c table.Column) int {
	if p, ok := c.Indexes(); ok {
		greatest := max(p.Start, p.Start+(p.Count-1)*p.Step)
		return max(2, len(strconv.FormatInt(greatest, 10)))
	}
	switch c.Kind {
	case table.Signed:
		return len(strconv.FormatInt(-1<<(8*c.Size-1), 10))
	case table.Unsigned:
		return len(strconv.FormatUint(1<<(8*c.Size)-1, 10))
	case table.Float:
		if c.Size == 8 {
			return longestFloat64
		}
		return longestFloat32
	case table.Boolean:
		return longestBoolean
	case table.Timestamp:
		return longestTimestamp
	case table.Text:
		return textOverhead
	}
	return 2 * c.Size // hex
}

// addProduct returns size + count × each, or the size of the largest file if that is less.
func addProduct(size, count, each int64) int64 {
	if each > 0 && count > (content.MaxSize-size)/each {
		return content.MaxSize
	}
	return size + count*each
}
