// Package text presents tables and metadata as text.
package text

import (
	"context"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"sync"
	"time"

	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/keep"
	"h5fuse/internal/table"
	"h5fuse/internal/task"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

const (
	// numberBytes is about what one takes as text.
	numberBytes = 12
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// dialect is a way to write a table as lines.
type dialect struct {
	header    []byte
	separator byte
	// rowsPerLine share a line, as if they were more columns.
	rowsPerLine int64
	blank       string // is written for a line that would be empty
	appendText  func(out, text []byte) []byte
}

// lineTable is a table as text, in blocks of rows.
type lineTable struct {
	*table.Table
	dialect
	perBlock, blocks, workingBytes int64
}

// textFile is the view that a function makes of a table.
type textFile struct {
	engine *mapper.Engine
	source func(context.Context) (*table.Table, dialect, error)
	starts keep.Once[[]int64] // of each block, and of the end
}

func newTextFile(engine *mapper.Engine, source func(context.Context) (*table.Table, dialect, error)) view.File {
	f := &textFile{engine: engine, source: source}
	return view.File{Size: view.UnknownSize, Open: f.open, Bound: f.bound, Stream: f.stream}
}

func (f *textFile) layOut(ctx context.Context, r *table.Reader) (t lineTable, err error) {
	if t.Table, t.dialect, err = f.source(ctx); err != nil {
		return t, err
	}
	var typical, most, widest int64
	for _, column := range t.Columns {
		x, err := column.Extent(ctx, r)
		if err != nil {
			return t, err
		}
		typical, most, widest = typical+max(x.Typical, numberBytes), most+x.Most, max(widest, x.Stride)
	}
	t.perBlock, t.workingBytes = table.RowsPerBlock(max(typical, widest), most)
	t.blocks = (t.Rows + t.perBlock - 1) / t.perBlock
	return t, nil
}

// inOrder renders blocks on every core, and passes them on in order.
func (f *textFile) inOrder(ctx context.Context, t lineTable, r *table.Reader, blocks int64, use func([]byte) error) error {
	type rendered struct {
		text *[]byte
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers task.Fan
	defer func() {
		cancel()
		_ = workers.Wait() // each has sent its error
	}()
	window := max(2, min(int64(8+2*f.engine.Workers()), 2*table.MaxBlockBytes/t.workingBytes))
	results := make([]chan rendered, window)
	for block := int64(0); block < blocks+window; block++ {
		result := &results[block%window]
		if *result != nil {
			done := <-*result
			if done.err == nil {
				done.err = use(*done.text)
			}
			if buffers.Put(done.text); done.err != nil {
				return done.err
			}
		}
		if *result = nil; block < blocks {
			to := make(chan rendered, 1)
			*result = to
			workers.Go(func() error {
				text := buffers.Get().(*[]byte)
				to <- rendered{text, task.Guard(func() (err error) {
					*text, err = t.appendBlock(ctx, r, (*text)[:0], block)
					return err
				})}
				return nil
			})
		}
	}
	return nil
}

func (f *textFile) stream(ctx context.Context, out io.Writer) error {
	r := table.NewReader(true)
	defer r.Close()
	t, err := f.layOut(ctx, r)
	if err != nil {
		return err
	}
	write := func(text []byte) error {
		_, err := out.Write(text)
		return err
	}
	if err := write(t.header); err != nil {
		return err
	}
	return f.inOrder(ctx, t, r, t.blocks, write)
}

// measure gives where the first blocks start after the header, and where the last of those ends.
func (f *textFile) measure(ctx context.Context, t lineTable, r *table.Reader, blocks int64) ([]int64, error) {
	starts := []int64{0}
	err := f.inOrder(ctx, t, r, blocks, func(text []byte) error {
		starts = append(starts, starts[len(starts)-1]+int64(len(text)))
		return nil
	})
	return starts, err
}

func (f *textFile) measureAll(ctx context.Context) ([]int64, error) {
	r := table.NewReader(true)
	defer r.Close()
	t, err := f.layOut(ctx, r)
	if err != nil {
		return nil, err
	}
	return f.measure(ctx, t, r, t.blocks)
}

func (f *textFile) open(ctx context.Context) (_ content.Content, err error) {
	starts, err := f.starts.Get(ctx, f.measureAll)
	if err != nil {
		return nil, err
	}
	r := table.NewReader(false)
	t, err := f.layOut(ctx, r)
	var body content.Content
	if err == nil {
		body, err = f.engine.Compute(ctx, mapper.Blocks{
			Count: int64(len(starts) - 1), Start: func(block int64) int64 { return starts[block] }, WorkingBytes: t.workingBytes, Dear: true,
			Render: func(ctx context.Context, block int64, dst []byte) error {
				text, err := t.appendBlock(ctx, r, dst[:0:len(dst)], block)
				if err == nil && len(text) != len(dst) {
					return table.ErrChanged
				}
				copy(dst, text) // unless it is there: the last value may have asked for more room than it took
				return err
			},
		})
	}
	if err != nil {
		_ = r.Close() // nothing was written
		return nil, err
	}
	return content.Closing(content.Prefixed(content.Bytes(t.header), body), r), nil
}

func (t lineTable) appendBlock(ctx context.Context, r *table.Reader, out []byte, block int64) (_ []byte, err error) {
	first := block * t.perBlock
	rows := r.Rows(ctx, first, min(t.perBlock, t.Rows-first))
	defer rows.Release()
	columns := make([]table.Cells, len(t.Columns))
	for i, column := range t.Columns {
		if columns[i], err = column.Read(rows); err != nil {
			return out, err
		}
	}
	for row, left := 0, t.rowsPerLine-first%t.rowsPerLine; row < int(rows.Count); row++ {
		start := len(out)
		for i := range columns {
			out = append(t.appendCell(out, t.Columns[i].Kind, &columns[i], row), t.separator)
		}
		if left--; left == 0 {
			if out, left = out[:len(out)-1], t.rowsPerLine; len(out) == start {
				out = append(out, t.blank...)
			}
			out = append(out, '\n')
		}
	}
	return out, nil
}

func (d *dialect) appendCell(out []byte, k table.Kind, c *table.Cells, row int) []byte {
	switch {
	case c.IsNull(row):
		return out
	case k <= table.Unsigned:
		return table.AppendInteger(out, c.Integer(row, k), k)
	case k == table.Float:
		return appendFloat(out, c.At(row))
	case k == table.Text:
		return d.appendText(out, c.Texts[row])
	case k == table.Timestamp:
		return time.UnixMicro(int64(c.Integer(row, table.Signed))).UTC().AppendFormat(out, "2006-01-02T15:04:05.999999")
	case k == table.Boolean:
		return strconv.AppendBool(out, c.At(row)[0] != 0)
	}
	return hex.AppendEncode(out, c.At(row))
}

// appendFloat gives the fewest digits that read back as the same number of its own width.
func appendFloat(out, bits []byte) []byte {
	value, width := dtype.FloatOf(bits)
	switch magnitude := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(out, "inf"...)
	case math.IsInf(value, -1):
		return append(out, "-inf"...)
	case value != 0 && (magnitude < 1e-4 || magnitude >= 1e16) || math.IsNaN(value):
		return strconv.AppendFloat(out, value, 'e', -1, width)
	case value == math.Trunc(value):
		return strconv.AppendFloat(out, value, 'f', 1, width) // so that a reader takes the column for floats
	}
	return strconv.AppendFloat(out, value, 'f', -1, width)
}
