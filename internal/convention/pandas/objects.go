package pandas

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/pickle"
	"h5fuse/internal/table"
)

// isPickled is true of an array of Python's objects.
func (n node) isPickled() bool { return n.ElementType().Class == dtype.Sequence }

func (n node) objects(ctx context.Context) (*pickle.Array, error) {
	return catalog.Parsed(ctx, catalog.FirstDataset(n.Array), func(ctx context.Context) (*pickle.Array, error) {
		stored, err := n.Open(ctx)
		if err != nil {
			return nil, err
		}
		defer stored.Close()
		value, err := pickle.Load(ctx, content.Reader(ctx, stored))
		if err != nil {
			return nil, err
		}
		objects, isArray := pickle.AsArray(value)
		if !isArray {
			return nil, errNoArray
		}
		return objects, nil
	})
}

var errNoArray = errors.New("its pickle holds something other than an array of plain values")

// objectColumn is every so many items of an array, from the first on.
type objectColumn struct {
	*pickle.Array
	first, step, rows int64
}

func (o objectColumn) at(row int64) pickle.Scalar { return o.Items.At(o.first + row*o.step) }

var columnsByKind = map[pickle.Kind]table.Column{
	pickle.Text:  {Kind: table.Text},
	pickle.Bool:  {Kind: table.Boolean, Size: 1, IsMasked: true},
	pickle.Int:   {Kind: table.Signed, Size: 8},
	pickle.Large: {Kind: table.Unsigned, Size: 8},
	pickle.Float: {Kind: table.Float, Size: 8},
	pickle.Date:  {Kind: table.Day, Size: 4},
	pickle.Time:  {Kind: table.Timestamp, Size: 8, Unit: time.Microsecond},
}

// column has the one type that all the values share.
func (o objectColumn) column(name string) (table.Column, error) {
	held := table.Held{Rows: o.rows}
	var common pickle.Kind
	var hasNulls bool
	var least, greatest int64 // of the integers
	for row := range o.rows {
		value := o.at(row)
		if value.IsMissing() {
			hasNulls = true
			continue
		}
		var whyNot string
		common, whyNot = commonKind(common, value)
		if whyNot != "" {
			return table.Column{}, table.Refuse(name, fmt.Sprintf("row %d %s", row, whyNot))
		}
		if integer, isInteger := value.Integer(); isInteger {
			least, greatest = min(least, integer), max(greatest, integer)
		}
		held.Total += int64(len(value.Text))
		held.Longest = max(held.Longest, int64(len(value.Text)))
	}
	if common == pickle.None {
		return table.Nulls(name), nil
	}
	if common == pickle.Float && (least < -1<<53 || greatest > 1<<53) || common == pickle.Large && least < 0 {
		return table.Column{}, table.Refuse(name, "no one type holds all its numbers exactly")
	}
	description := columnsByKind[common]
	description.Name, description.Nullable = name, hasNulls
	if common == pickle.Text {
		held.Text = o.text
	} else {
		held.Bits = func(row int64) (uint64, bool) { return o.bits(row, common) }
	}
	return held.Column(description), nil
}

// commonKind takes that of the values so far. If the next does not fit, it ends a sentence about that one's row.
func commonKind(common pickle.Kind, next pickle.Scalar) (_ pickle.Kind, whyNot string) {
	kind := next.Kind
	if kind == pickle.Bytes && utf8.Valid(next.Text) {
		kind = pickle.Text
	}
	holdsIntegers := func(k pickle.Kind) bool { return k == pickle.Large || k == pickle.Float }
	switch {
	case kind == pickle.Other:
		return common, fmt.Sprintf("holds a Python %s, which is not plain data", next.Text)
	case kind == pickle.Bytes:
		return common, "holds bytes that are not text"
	case common == pickle.None, common == kind:
		return kind, ""
	case common == pickle.Int && holdsIntegers(kind):
		return kind, ""
	case kind == pickle.Int && holdsIntegers(common):
		return common, ""
	}
	return common, fmt.Sprintf("mixes %s into %s", kind, common)
}

func (o objectColumn) text(row int64) ([]byte, bool) {
	value := o.at(row)
	return value.Text, !value.IsMissing()
}

func (o objectColumn) bits(row int64, kind pickle.Kind) (uint64, bool) {
	value := o.at(row)
	if integer, isInteger := value.Integer(); isInteger && kind == pickle.Float {
		return math.Float64bits(float64(integer)), true
	}
	return value.Bits, !value.IsMissing()
}
