package view

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"time"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/task"
	"h5fuse/mapper"
)

const (
	// A block of rows takes about blockBytes to read and render, and maxBlockBytes if each is as long as any.
	blockBytes    = 256 << 10
	maxBlockBytes = 8 << 20
	// numberBytes is about what one takes as text.
	numberBytes = 12
)

var errChanged = fault.New(fault.Transient, "the rows have changed since the file was opened")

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
	*Table
	dialect
	perBlock, blocks, workingBytes int64
}

// textFile is the view that a function makes of a table.
type textFile struct {
	engine *mapper.Engine
	table  func(context.Context) (*Table, dialect, error)
	starts keep.Once[[]int64] // of each block, and of the end
}

func newTextFile(engine *mapper.Engine, table func(context.Context) (*Table, dialect, error)) File {
	f := &textFile{engine: engine, table: table}
	return File{Size: UnknownSize, Open: f.open, Bound: f.bound, Stream: f.stream}
}

// rowsPerBlock is a power of two, and comes with about the memory that so many rows take.
func rowsPerBlock(typical, most int64) (rows, bytes int64) {
	rows = 1
	for 2*rows*typical <= blockBytes && 2*rows*most <= maxBlockBytes {
		rows *= 2
	}
	return rows, 2 * rows * typical
}

func (f *textFile) layOut(ctx context.Context, r *reading) (t lineTable, err error) {
	if t.Table, t.dialect, err = f.table(ctx); err != nil {
		return t, err
	}
	var typical, most, widest int64
	for _, column := range t.Columns {
		x, err := column.values.extent(ctx, r)
		if err != nil {
			return t, err
		}
		typical, most, widest = typical+max(x.typical, numberBytes), most+x.most, max(widest, x.stride)
	}
	t.perBlock, t.workingBytes = rowsPerBlock(max(typical, widest), most)
	t.blocks = (t.Rows + t.perBlock - 1) / t.perBlock
	return t, nil
}

// inOrder renders blocks on every core, and passes them on in order.
func (f *textFile) inOrder(ctx context.Context, t lineTable, r *reading, blocks int64, use func([]byte) error) error {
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
	window := max(2, min(int64(8+2*f.engine.Workers()), 2*maxBlockBytes/t.workingBytes))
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
	r := newReading(true)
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
func (f *textFile) measure(ctx context.Context, t lineTable, r *reading, blocks int64) ([]int64, error) {
	starts := []int64{0}
	err := f.inOrder(ctx, t, r, blocks, func(text []byte) error {
		starts = append(starts, starts[len(starts)-1]+int64(len(text)))
		return nil
	})
	return starts, err
}

func (f *textFile) measureAll(ctx context.Context) ([]int64, error) {
	r := newReading(true)
	defer r.Close()
	t, err := f.layOut(ctx, r)
	if err != nil {
		return nil, err
	}
	return f.measure(ctx, t, r, t.blocks)
}

func (f *textFile) open(ctx context.Context) (_ Content, err error) {
	starts, err := f.starts.Get(ctx, f.measureAll)
	if err != nil {
		return nil, err
	}
	r := newReading(false)
	t, err := f.layOut(ctx, r)
	var body Content
	if err == nil {
		body, err = f.engine.Compute(ctx, mapper.Blocks{
			Count: int64(len(starts) - 1), Start: func(block int64) int64 { return starts[block] }, WorkingBytes: t.workingBytes, Dear: true,
			Render: func(ctx context.Context, block int64, dst []byte) error {
				text, err := t.appendBlock(ctx, r, dst[:0:len(dst)], block)
				if err == nil && len(text) != len(dst) {
					return errChanged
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
	return closing{newPrefixed(literal(t.header), body), r}, nil
}

// closing is content that has more to close.
type closing struct {
	Content
	more io.Closer
}

func (c closing) Close() error { return cmp.Or(c.Content.Close(), c.more.Close()) }

func (t lineTable) appendBlock(ctx context.Context, r *reading, out []byte, block int64) (_ []byte, err error) {
	first := block * t.perBlock
	rows := r.rows(ctx, first, min(t.perBlock, t.Rows-first))
	defer rows.release()
	columns := make([]cells, len(t.Columns))
	for i, column := range t.Columns {
		if columns[i], err = column.values.read(rows); err != nil {
			return out, err
		}
	}
	for row, left := 0, t.rowsPerLine-first%t.rowsPerLine; row < int(rows.count); row++ {
		start := len(out)
		for i := range columns {
			out = append(t.appendCell(out, t.Columns[i].kind, &columns[i], row), t.separator)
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

func (d *dialect) appendCell(out []byte, k kind, c *cells, row int) []byte {
	switch {
	case c.isNull(row):
		return out
	case k <= unsigned:
		return appendInteger(out, c.integer(row, k), k)
	case k == float:
		return appendFloat(out, c.at(row))
	case k == text:
		return d.appendText(out, c.texts[row])
	case k == timestamp:
		return time.UnixMicro(int64(c.integer(row, signed))).UTC().AppendFormat(out, "2006-01-02T15:04:05.999999")
	case k == boolean:
		return strconv.AppendBool(out, c.at(row)[0] != 0)
	}
	return hex.AppendEncode(out, c.at(row))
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
