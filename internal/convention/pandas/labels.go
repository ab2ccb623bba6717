package pandas

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/pickle"
	"h5fuse/internal/table"
)

// label names a column. The levels of a MultiIndex stand between dots.
type label struct {
	text string
	// isText tells "1" from 1.
	isText bool
}

func joinLevels(levels []label) label {
	if len(levels) == 1 {
		return levels[0]
	}
	texts := make([]string, len(levels))
	for i, level := range levels {
		texts[i] = level.text
	}
	return label{text: strings.TrimRight(strings.Join(texts, "."), ".")} // as for ("city", "")
}

// labelOf takes a value of a pickle.
func labelOf(value any) (label, error) {
	levels, isTuple := pickle.Items(value)
	if !isTuple {
		levels = []any{value}
	}
	labels := make([]label, len(levels))
	for i, level := range levels {
		scalar := pickle.Plain(level)
		if scalar.Kind == pickle.Other {
			return label{}, fault.Absent("a column is named by a Python %s, which is not plain data", scalar.Text)
		}
		labels[i] = scalarLabel(scalar)
	}
	return joinLevels(labels), nil
}

func labelsOf(values []any) ([]label, error) {
	labels := make([]label, len(values))
	for i, value := range values {
		var err error
		labels[i], err = labelOf(value)
		if err != nil {
			return nil, err
		}
	}
	return labels, nil
}

// nameOf is empty for None.
func nameOf(value any) (string, error) {
	if pickle.Plain(value).Kind == pickle.None {
		return "", nil
	}
	l, err := labelOf(value)
	return l.text, err
}

func scalarLabel(s pickle.Scalar) label {
	if s.IsMissing() {
		return label{text: "nan"}
	}
	switch s.Kind {
	case pickle.Bool:
		return label{text: [...]string{"False", "True"}[min(s.Bits, 1)]}
	case pickle.Int:
		return label{text: strconv.FormatInt(int64(s.Bits), 10)}
	case pickle.Large:
		return label{text: strconv.FormatUint(s.Bits, 10)}
	case pickle.Float:
		return floatLabel(math.Float64frombits(s.Bits))
	case pickle.Date:
		return timeLabel(time.Unix(int64(s.Bits)*secondsPerDay, 0))
	case pickle.Time:
		return timeLabel(time.UnixMicro(int64(s.Bits)))
	}
	return label{string(s.Text), true}
}

func floatLabel(value float64) label {
	if value == math.Trunc(value) && math.Abs(value) < 1e16 {
		return label{text: strconv.FormatFloat(value, 'f', 1, 64)}
	}
	if math.Abs(value) >= 1e-4 && math.Abs(value) < 1e16 {
		return label{text: strconv.FormatFloat(value, 'f', -1, 64)}
	}
	return label{text: strconv.FormatFloat(value, 'e', -1, 64)}
}

func timeLabel(t time.Time) label {
	return label{text: strings.TrimSuffix(t.UTC().Format("2006-01-02T15:04:05.999999999"), "T00:00:00")}
}

// readLabels takes one level of an index of columns.
func readLabels(ctx context.Context, level table.Column, count int64) ([]label, error) {
	reader := table.NewReader(false)
	defer reader.Close()
	labels := make([]label, count)
	for i := range count {
		rows := reader.Rows(ctx, i, 1)
		cells, err := level.Read(rows)
		if err == nil {
			labels[i] = cellLabel(level, &cells)
		}
		rows.Release()
		if err != nil {
			return nil, err
		}
	}
	return labels, nil
}

func cellLabel(c table.Column, cell *table.Cells) label {
	if cell.IsNull(0) {
		return scalarLabel(pickle.Scalar{})
	}
	switch c.Kind {
	case table.Text, table.Opaque:
		return label{string(cell.At(0)), true}
	case table.Float:
		value, _ := dtype.FloatOf(cell.At(0))
		return floatLabel(value)
	case table.Boolean:
		return scalarLabel(pickle.Scalar{Kind: pickle.Bool, Bits: uint64(cell.At(0)[0])})
	case table.Signed, table.Unsigned:
		return label{text: string(table.AppendInteger(nil, cell.Integer(0, c.Kind), c.Kind))}
	}
	count := int64(cell.Integer(0, table.Signed))
	if c.Kind == table.Day {
		return timeLabel(time.Unix(count*secondsPerDay, 0))
	}
	if c.Kind == table.Duration {
		return label{text: (time.Duration(count) * c.Unit).String()}
	}
	perSecond := int64(time.Second / c.Unit)
	l := timeLabel(time.Unix(count/perSecond, count%perSecond*int64(c.Unit)))
	if c.Zone != "" {
		l.text += "Z"
	}
	return l
}
