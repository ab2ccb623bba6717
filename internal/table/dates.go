package table

import (
	"context"
	"encoding/binary"
	"math"
	"time"

	"h5fuse/internal/calendar"
)

// Dates turns a column of so many moments into one of the kind Date. It has a null where a moment is missing.
func Dates(moments Column, rows int64, in calendar.Calendar) Column {
	d := &dates{moments, rows}
	return Column{Name: moments.Name, Kind: Date, Size: calendar.MomentBytes, Nullable: true, Calendar: in, source: d, dates: d}
}

type dates struct {
	moments Column
	rows    int64
}

func (d *dates) extent(ctx context.Context, r *Reader) (Extent, error) {
	return d.moments.Extent(ctx, r)
}

func (d *dates) read(r *Rows) (Cells, error) {
	cells, err := d.moments.Read(r)
	if err != nil {
		return Cells{}, err
	}
	cells.Null = make([]bool, r.Count)
	for i := range cells.Null {
		cells.Null[i] = calendar.MomentIn(cells.At(i)) == calendar.Missing
	}
	return cells, nil
}

// Timestamps turns a column of the kind Date into timestamps of microseconds, or of nanoseconds if it needs those.
// If no timestamp can show all its dates, it becomes text. Finding that out reads each moment once.
func Timestamps(ctx context.Context, r *Reader, c Column) (Column, error) {
	asText := Column{Name: c.Name, Kind: Text, Nullable: true, source: dateTexts{c}}
	if !c.Calendar.IsGregorian() {
		return asText, nil
	}
	s, err := c.dates.span(ctx, r)
	if err != nil {
		return Column{}, err
	}
	limit := math.MaxInt64/int64(time.Second/s.unit) - 1
	if !c.Calendar.IsISOFrom(calendar.Moment{Seconds: s.firstSecond}) || s.firstSecond < -limit || s.lastSecond > limit {
		return asText, nil
	}
	return Column{Name: c.Name, Kind: Timestamp, Size: 8, Nullable: true, Unit: s.unit, source: timestamps{c, s.unit}}, nil
}

// span takes in 1970, which every timestamp can hold.
type span struct {
	firstSecond, lastSecond int64
	unit                    time.Duration
}

func (d *dates) span(ctx context.Context, r *Reader) (span, error) {
	const blockRows = BlockBytes / calendar.MomentBytes
	s := span{unit: time.Microsecond}
	for first := int64(0); first < d.rows; first += blockRows {
		if err := s.add(d, r.Rows(ctx, first, min(blockRows, d.rows-first))); err != nil {
			return span{}, err
		}
	}
	return s, nil
}

// add releases the rows.
func (s *span) add(d *dates, rows *Rows) error {
	defer rows.Release()
	cells, err := d.read(rows)
	for i, isNull := range cells.Null {
		if isNull {
			continue
		}
		m := calendar.MomentIn(cells.At(i))
		s.firstSecond = min(s.firstSecond, m.Seconds)
		s.lastSecond = max(s.lastSecond, m.Seconds)
		if m.Nanoseconds%int64(time.Microsecond) != 0 {
			s.unit = time.Nanosecond
		}
	}
	return err
}

type timestamps struct {
	dates Column
	unit  time.Duration
}

func (t timestamps) extent(ctx context.Context, r *Reader) (Extent, error) {
	return t.dates.Extent(ctx, r)
}

func (t timestamps) read(r *Rows) (Cells, error) {
	moments, err := t.dates.Read(r)
	if err != nil {
		return Cells{}, err
	}
	cells := newCells(r, 8)
	cells.Null = moments.Null
	perSecond := int64(time.Second / t.unit)
	for i := range int(r.Count) {
		m := calendar.MomentIn(moments.At(i))
		binary.LittleEndian.PutUint64(cells.At(i), uint64(m.Seconds*perSecond+m.Nanoseconds/int64(t.unit)))
	}
	return cells, nil
}

type dateTexts struct{ dates Column }

func (dateTexts) extent(context.Context, *Reader) (Extent, error) {
	const longest = int64(calendar.LongestDate)
	const held = calendar.MomentBytes + longest + SliceBytes
	return Extent{Typical: held, Most: held, Text: longest, Escaped: longest}, nil
}

func (d dateTexts) read(r *Rows) (Cells, error) {
	moments, err := d.dates.Read(r)
	if err != nil {
		return Cells{}, err
	}
	cells := Cells{Texts: make([][]byte, r.Count), Null: moments.Null}
	buffer := r.Buffer(r.Count * int64(calendar.LongestDate))[:0]
	for i := range cells.Texts {
		if moments.IsNull(i) {
			continue
		}
		start := len(buffer)
		buffer = d.dates.Calendar.Append(buffer, calendar.MomentIn(moments.At(i)))
		cells.Texts[i] = buffer[start:]
	}
	return cells, nil
}
