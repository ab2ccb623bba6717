package pandas

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/pickle"
)

// attributes are read as PyTables reads them: all but texts and NumPy's numbers are pickles.
type attributes map[string]hdf5.Attribute

func loadAttributes(ctx context.Context, holder attribute.Holder) (attributes, error) {
	list, err := holder.Attributes(ctx, attribute.All)
	if err != nil {
		return nil, err
	}
	all := attributes{}
	for _, a := range list {
		if a.Problem != nil {
			return nil, fmt.Errorf("attribute %s: %w", a.Name, a.Problem)
		}
		all[a.Name] = a
	}
	return all, nil
}

func (all attributes) has(name string) bool {
	_, found := all[name]
	return found
}

// value is nil for an attribute that is absent. A text that merely ends as a pickle does stays a text.
func (all attributes) value(name string) any {
	a := all[name]
	if !a.IsText {
		return numberOf(string(a.JSON))
	}
	if bytes.HasSuffix(a.Text, []byte(".")) {
		if value, err := pickle.Parse(a.Text); err == nil {
			return value
		}
	}
	return string(a.Text)
}

func numberOf(text string) any {
	if integer, err := strconv.Atoi(text); err == nil {
		return integer
	}
	if float, err := strconv.ParseFloat(text, 64); err == nil {
		return float
	}
	return nil
}

// pickled is for an attribute that is never a text, and nil if it is absent.
func (all attributes) pickled(name string) (any, error) {
	if !all[name].IsText {
		return nil, nil
	}
	value, err := pickle.Parse(all[name].Text)
	if err != nil {
		return nil, fmt.Errorf("attribute %s: %w", name, err)
	}
	return value, nil
}

// list is for an attribute that must be one.
func (all attributes) list(name string) ([]any, error) {
	value, err := all.pickled(name)
	if err != nil {
		return nil, err
	}
	items, isList := pickle.Items(value)
	if !isList {
		return nil, fmt.Errorf("the frame is damaged: its attribute %s is no list", name)
	}
	return items, nil
}

func (all attributes) text(name string) string { return textOf(all.value(name)) }

// textOf is empty for a value that is no text.
func textOf(value any) string {
	if scalar := pickle.Plain(value); scalar.Kind == pickle.Text || scalar.Kind == pickle.Bytes {
		return string(scalar.Text)
	}
	return ""
}

func (all attributes) isTrue(name string) bool {
	return pickle.Plain(all.value(name)).Bits != 0 || string(all[name].JSON) == "true"
}

// count is for an attribute that must be a number of things in the group.
func (all attributes) count(name string) (int, error) {
	count, isInteger := pickle.Plain(all.value(name)).Integer()
	if !isInteger || count < 0 {
		return 0, fmt.Errorf("the frame is damaged: its attribute %s is no count", name)
	}
	return int(count), nil
}

// node is a dataset of a frame.
type node struct {
	*array.Array
	attributes attributes
}

func (s stored) node(ctx context.Context, name string) (node, error) {
	a, err := s.group.FindArray(ctx, name)
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", name, fault.Required(err))
	}
	if a == nil {
		return node{}, fmt.Errorf("the frame is damaged: its dataset %s is missing", name)
	}
	all, err := loadAttributes(ctx, a)
	return node{a, all}, err
}
