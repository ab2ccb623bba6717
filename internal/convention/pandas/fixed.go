package pandas

import (
	"cmp"
	"context"
	"fmt"

	"h5fuse/internal/fault"
	"h5fuse/internal/pickle"
	"h5fuse/internal/table"
)

// In the fixed format, a frame has a dataset for each axis, and one for each block of columns of one type.

func (s stored) fixedFrame(ctx context.Context) (*frame, error) {
	f, err := s.fixedIndex(ctx, "axis1")
	if err != nil {
		return nil, err
	}
	order, err := s.fixedLabels(ctx, "axis0")
	if err != nil {
		return nil, err
	}
	blocks, err := s.attributes.count("nblocks")
	if err != nil {
		return nil, err
	}
	var found []labelled
	for i := range blocks {
		labels, err := s.fixedLabels(ctx, fmt.Sprintf("block%d_items", i))
		if err != nil {
			return nil, err
		}
		columns, err := s.fixedBlock(ctx, fmt.Sprintf("block%d_values", i), labels, f.rows)
		if err != nil {
			return nil, err
		}
		found = append(found, columns...)
		if len(found) > len(order) {
			break
		}
	}
	f.columns, err = inOrder(order, found)
	return f, err
}

func (s stored) fixedSeries(ctx context.Context) (*frame, error) {
	f, err := s.fixedIndex(ctx, "index")
	if err != nil {
		return nil, err
	}
	name, err := nameOf(s.attributes.value("name"))
	if err != nil {
		return nil, err
	}
	values, err := s.fixedBlock(ctx, "values", []label{{text: cmp.Or(name, seriesName)}}, f.rows)
	if err != nil {
		return nil, err
	}
	f.columns = values[0].columns
	return f, nil
}

func (s stored) fixedBlock(ctx context.Context, name string, labels []label, rows int64) ([]labelled, error) {
	n, err := s.node(ctx, name)
	if err != nil {
		return nil, err
	}
	m := meaning{kind: n.attributes.text("value_type"), zone: n.attributes.value("tz")}
	return n.columns(ctx, labels, rows, m)
}

// fixedIndex returns a frame without columns.
func (s stored) fixedIndex(ctx context.Context, key string) (*frame, error) {
	switch variety := s.attributes.text(key + "_variety"); variety {
	case "regular":
		level, rows, err := s.fixedLevel(ctx, key)
		return &frame{rows: rows, index: []table.Column{level}}, err
	case "multi":
		return s.fixedMultiIndex(ctx, key)
	case "":
		return nil, fmt.Errorf("the frame is damaged: its attribute %s_variety is missing", key)
	default:
		return nil, fault.Absent("the index is of the variety %q, which is not known", variety)
	}
}

func (s stored) fixedMultiIndex(ctx context.Context, key string) (*frame, error) {
	levels, err := s.attributes.count(key + "_nlevels")
	if err != nil {
		return nil, err
	}
	if levels == 0 {
		return nil, fmt.Errorf("the frame is damaged: %s has no level", key)
	}
	f := &frame{}
	for i := range levels {
		level, count, err := s.fixedLevel(ctx, fmt.Sprintf("%s_level%d", key, i))
		if err != nil {
			return nil, err
		}
		n, err := s.node(ctx, fmt.Sprintf("%s_label%d", key, i))
		if err != nil {
			return nil, err
		}
		if i == 0 {
			f.rows = n.rows()
		}
		codes, err := n.column(ctx, n.Name(), f.rows, meaning{})
		if err != nil {
			return nil, err
		}
		column, err := table.Take(level, count, codes)
		if err != nil {
			return nil, err
		}
		column.Name = level.Name
		f.index = append(f.index, column)
	}
	return f, nil
}

// fixedLevel reads a plain index, or the distinct values of one level of a MultiIndex.
func (s stored) fixedLevel(ctx context.Context, key string) (_ table.Column, rows int64, _ error) {
	n, err := s.node(ctx, key)
	if err != nil {
		return table.Column{}, 0, err
	}
	name, err := nameOf(n.attributes.value("name"))
	if err != nil {
		return table.Column{}, 0, err
	}
	m := meaning{kind: n.attributes.text("kind"), zone: n.attributes.value("tz"), encoding: s.attributes.text("encoding")}
	if m.kind == "string" {
		m.missing = new(defaultMissing)
	}
	if n.attributes.text("index_class") == "period" {
		m.period = cmp.Or(n.attributes.value("freq"), any("unknown"))
	}
	rows = n.rows()
	if n.isPickled() {
		objects, err := n.objects(ctx)
		if err != nil {
			return table.Column{}, 0, fmt.Errorf("%s: %w", key, err)
		}
		rows = objects.Items.Len()
	}
	column, err := n.column(ctx, cmp.Or(name, "index"), rows, m)
	column.Name = name
	return column, rows, err
}

// fixedLabels reads an index of columns.
func (s stored) fixedLabels(ctx context.Context, key string) ([]label, error) {
	if s.attributes.text(key+"_variety") == "regular" {
		n, err := s.node(ctx, key)
		if err != nil {
			return nil, err
		}
		if n.isPickled() {
			return pickledLabels(ctx, n)
		}
	}
	index, err := s.fixedIndex(ctx, key)
	if err != nil {
		return nil, err
	}
	if index.rows > table.MaxColumns {
		return nil, table.ErrTooWide
	}
	levels := make([][]label, index.rows)
	for _, column := range index.index {
		level, err := readLabels(ctx, column, index.rows)
		if err != nil {
			return nil, err
		}
		for i := range level {
			levels[i] = append(levels[i], level[i])
		}
	}
	labels := make([]label, index.rows)
	for i := range labels {
		labels[i] = joinLevels(levels[i])
	}
	return labels, nil
}

// pickledLabels may differ in type, as the values of a column may not.
func pickledLabels(ctx context.Context, n node) ([]label, error) {
	objects, err := n.objects(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.Name(), err)
	}
	if objects.Items.Len() > table.MaxColumns {
		return nil, table.ErrTooWide
	}
	items, _ := pickle.Items(objects.Items)
	return labelsOf(items)
}
