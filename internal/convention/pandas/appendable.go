package pandas

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/pickle"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
)

// In the table format, a frame is one compound. It has a member for the index, for each data column, and for each
// block of other columns.

// defaultMissing is the text that stands for none, unless a table states another.
const defaultMissing = "nan"

// purpose says why a table is read.
type purpose bool

const (
	missingAsStated purpose = false
	// asCategories have no missing text, and no categories of their own.
	asCategories purpose = true
)

// appendable is a frame in the table format.
type appendable struct {
	stored
	purpose purpose
	table   node
	// info has the names, zones and frequencies, by member.
	info any
}

func (s stored) appendable(ctx context.Context, p purpose) (*frame, error) {
	a := appendable{stored: s, purpose: p}
	order, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	members, err := s.attributes.list("values_cols")
	if err != nil {
		return nil, err
	}
	var found []labelled
	for _, member := range members {
		columns, err := a.block(ctx, textOf(member))
		if err != nil {
			return nil, err
		}
		found = append(found, columns...)
		if len(found) > len(order) {
			break
		}
	}
	f := &frame{rows: a.table.Count()}
	f.columns, err = inOrder(order, found)
	if err != nil {
		return nil, err
	}
	return f, a.addIndex(ctx, f)
}

var appendableTypes = []string{"appendable_frame", "appendable_multiframe", "appendable_series", "appendable_multiseries"}

// open returns the labels of the columns, in order.
func (a *appendable) open(ctx context.Context) ([]label, error) {
	if kind := a.attributes.text("table_type"); !slices.Contains(appendableTypes, kind) {
		return nil, fault.Absent("pandas stored this as a table of the type %q, which is not known", kind)
	}
	var err error
	a.table, err = a.node(ctx, "table")
	if err != nil {
		return nil, err
	}
	if t := a.table.ElementType(); len(a.table.Shape()) != 1 || t.Class != dtype.Compound || !t.Flat() {
		return nil, fmt.Errorf("the frame is damaged: %s is no table", a.table.Path())
	}
	a.info, err = a.attributes.pickled("info")
	if err != nil {
		return nil, err
	}
	axes, err := a.attributes.list("non_index_axes")
	if err != nil {
		return nil, err
	}
	var axis []any // its number and its labels
	if len(axes) == 1 {
		axis, _ = pickle.Items(axes[0])
	}
	if len(axis) != 2 || pickle.Plain(axis[0]).Bits != 1 {
		return nil, fault.Absent("pandas stored this table along its columns, and only one that was stored along its rows can be read")
	}
	labels, _ := pickle.Items(axis[1])
	return labelsOf(labels)
}

// block reads a member of the compound.
func (a *appendable) block(ctx context.Context, member string) ([]labelled, error) {
	items, err := a.table.attributes.list(member + "_kind")
	if err != nil {
		return nil, err
	}
	labels, err := labelsOf(items)
	if err != nil {
		return nil, err
	}
	t, _ := a.table.ElementType().At([]string{member})
	if t == nil || member == dtype.FlatStep {
		return nil, fmt.Errorf("the frame is damaged: its table lacks %s", member)
	}
	if element, _ := t.Element(); len(labels)*element.Size != t.Size {
		return nil, fmt.Errorf("the frame is damaged: %s does not hold %d columns", member, len(labels))
	}
	info := pickle.Lookup(a.info, member)
	m := meaning{kind: a.table.attributes.text(member + "_dtype"), zone: pickle.Lookup(info, "tz"), encoding: a.attributes.text("encoding")}
	if a.purpose == missingAsStated {
		m.missing = new(defaultMissing)
		if stated := a.attributes.value("nan_rep"); stated != nil || a.attributes.has("nan_rep") && !a.attributes["nan_rep"].IsText {
			m.missing = new(textOf(stated))
		}
	}
	found := make([]labelled, len(labels))
	for i, l := range labels {
		path := []string{member}
		if t.Class == dtype.Array {
			path = append(path, strconv.Itoa(i))
		}
		columns, err := table.Part(tabulate.Dataset(a.table.Array), path, l.text)
		if err != nil {
			return nil, err
		}
		found[i], err = m.labelled(l, columns)
		if err == nil && a.table.attributes.text(member+"_meta") == "category" {
			columns[0], err = a.categorical(ctx, member, columns[0])
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// categorical finds the categories of a member in a series of their own. pandas leaves that out if there are none.
func (a *appendable) categorical(ctx context.Context, member string, codes table.Column) (table.Column, error) {
	isOrdered := pickle.Plain(pickle.Lookup(pickle.Lookup(a.info, member), "ordered")).Bits != 0
	node, err := a.group.Find(ctx, "meta/"+member+"/meta")
	if fault.IsAbsent(err) || a.purpose == asCategories {
		return table.Categorical(table.Nulls(""), 0, codes, isOrdered)
	}
	if err != nil {
		return codes, err
	}
	categories, err := readCategories(ctx, node)
	if err != nil {
		return codes, fmt.Errorf("the categories of %q: %w", codes.Name, err)
	}
	return table.Categorical(categories.columns[0], categories.rows, codes, isOrdered)
}

func readCategories(ctx context.Context, node catalog.Node) (*frame, error) {
	group, isGroup := node.(*catalog.HDF5Group)
	if !isGroup {
		return nil, fmt.Errorf("%s is no series", node.Path())
	}
	all, err := loadAttributes(ctx, group)
	if err != nil {
		return nil, err
	}
	categories, err := stored{group, all}.appendable(ctx, asCategories)
	if err == nil && len(categories.columns) != 1 {
		return nil, fault.Absent("they are not single values")
	}
	return categories, err
}

// addIndex finds a MultiIndex among the columns, where it comes first. The stored index then only counts rows.
func (a *appendable) addIndex(ctx context.Context, f *frame) error {
	if strings.HasPrefix(a.attributes.text("table_type"), "appendable_multi") {
		return nil
	}
	const member = "index"
	info := pickle.Lookup(a.info, member)
	name, err := nameOf(pickle.Lookup(info, "index_name"))
	if err != nil {
		return err
	}
	if t, _ := a.table.ElementType().At([]string{member}); t == nil || t.Class == dtype.Array || t.Class == dtype.Compound {
		return fmt.Errorf("the frame is damaged: its table has no index")
	}
	columns, err := table.Part(tabulate.Dataset(a.table.Array), []string{member}, cmp.Or(name, member))
	if err != nil {
		return err
	}
	m := meaning{kind: a.table.attributes.text(member + "_kind"), zone: pickle.Lookup(info, "tz"), encoding: a.attributes.text("encoding")}
	m.missing = new(defaultMissing)
	if m.kind == "integer" {
		m.period = pickle.Lookup(info, "freq")
	}
	index, err := m.apply(columns[0])
	if err != nil {
		return err
	}
	if _, absent := a.group.Find(ctx, "meta/"+member); !fault.IsAbsent(absent) {
		index, err = a.categorical(ctx, member, index)
	}
	index.Name = name
	f.index = []table.Column{index}
	return err
}
