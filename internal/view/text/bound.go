package text

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"h5fuse/internal/calendar"
	"h5fuse/internal/content"
	"h5fuse/internal/table"
)

const (
	// renderedForBound blocks are measured exactly. A file with more gets an upper bound for the rest.
	renderedForBound = 4

	// The longest that appendCell spells these. A float16 is spelt as a float32.
	longestFloat32 = len("-9999999000000000.0")
	longestFloat64 = len("-2.2250738585072014e-308")
	longestBoolean = len("false")
	// textOverhead is a pair of quotes, and the apostrophe that disarms a formula.
	textOverhead = len(`"'"`)
)

var errEnough = errors.New("enough blocks have been rendered")

// bound returns a size that the file cannot exceed, and renders only its first blocks.
func (f *file) bound(ctx context.Context) (size int64, exact bool, _ error) {
	r, err := f.newRenderer(ctx, false)
	if err != nil {
		return 0, false, err
	}
	defer r.Close()
	rows, size, err := r.measureFirstRows(ctx)
	if err != nil {
		return 0, false, err
	}
	size += int64(len(r.header))
	if rows == r.Rows {
		return size, true, nil
	}
	size, err = r.addMostBytes(ctx, size, rows, r.Rows-rows)
	return size, false, err
}

// measureFirstRows returns how many whole rows the first blocks hold, and their size.
func (r *renderer) measureFirstRows(ctx context.Context) (rows, size int64, _ error) {
	x := r.newIndex()
	q := r.newQueue(ctx, func(int64, []byte) {}, x.add)
	rows = r.Rows
	queued := 0
	err := r.eachBlock(ctx, func(b block) error {
		if queued == renderedForBound {
			rows = b.First
			return errEnough
		}
		queued++
		return q.add(b)
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	if err := q.finish(err); err != nil {
		return 0, 0, err
	}
	wholeBlocks, _ := slices.BinarySearch(x.firstRows, rows) // the rest are parts of a row that goes on
	return rows, x.starts[wholeBlocks], nil
}

// addMostBytes adds to a size the most that appendBlock could write for some rows.
func (r *renderer) addMostBytes(ctx context.Context, size, first, count int64) (int64, error) {
	const separator = 1 // or the newline
	for i, column := range r.Columns {
		size = addProduct(size, count, separator+int64(longestCell(column)))
		x := r.extents[i]
		if !x.Varies() {
			size = addProduct(size, count, x.Escaped)
			continue
		}
		texts, err := x.TextBytes(ctx, r.reader, first, count)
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
	case table.Date:
		return calendar.LongestDate
	case table.Timestamp, table.Duration, table.Day:
		return longestTime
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
