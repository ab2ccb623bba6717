package tree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/dtype"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// namedMembers are listed in the error about another.
const namedMembers = 12

// picked applies the text between a pair of brackets: an index, coordinates, or the name of a member.
func (d *Dataset) picked(ctx context.Context, at name, text string) (*Dataset, error) {
	if err := d.problem(); err != nil {
		return nil, err
	} else if d.object.Null {
		return nil, reasonedAbsence{errors.New("a null dataset has no shape")}
	}
	var err error
	p, members := d.part, d.ElementType().Parts()
	switch {
	case strings.Contains(text, "=") && !isQuoted(text) && !slices.ContainsFunc(members, func(m dtype.Member) bool { return m.Name == text }):
		if text, err = d.indexOf(ctx, text); err == nil {
			p.slice, err = d.selection().Index(text)
		}
	case view.IsIndex(text) || len(members) == 0 && !isQuoted(text):
		p.slice, err = d.selection().Index(text)
	default:
		if text, err = memberName(text, members); err == nil {
			p = d.memberPart([]string{text})
		}
	}
	if err != nil {
		return nil, senseless(err)
	}
	return d.with(at, p), nil
}

// fixedPart is the part with its present shape.
func (d *Dataset) fixedPart() part {
	p := d.part
	p.slice = d.selection()
	return p
}

func isQuoted(text string) bool {
	return len(text) > 1 && text[0] == text[len(text)-1] && strings.Contains(`"'`, text[:1])
}

func memberName(text string, members []dtype.Member) (_ string, err error) {
	name := text
	if isQuoted(text) && text[0] == '\'' {
		name = text[1 : len(text)-1]
	} else if isQuoted(text) {
		if name, err = strconv.Unquote(text); err != nil {
			return "", fmt.Errorf(`%s is badly quoted; write \" for a quote and \\ for a backslash`, text)
		}
	}
	var names []string
	for _, member := range members {
		names = append(names, member.Name)
	}
	switch {
	case len(members) == 0:
		return "", errors.New("only a compound has members")
	case slices.Contains(names, name):
		return name, nil
	case len(names) > namedMembers:
		return "", fmt.Errorf("it has no member %q; its %d begin with %q", name, len(names), names[:namedMembers])
	}
	return "", fmt.Errorf("it has no member %q, only %q", name, names)
}

func (d *Dataset) memberPart(path []string) part {
	t, _ := d.ElementType().At(path)
	return part{slice: d.selection(), member: slices.Concat(d.member, path), elementType: t}
}

// Sliced implements view.Dataset.
func (d *Dataset) Sliced(index string) (table.Dataset, error) {
	slice, err := d.selection().Index(index)
	p := d.part
	p.slice = slice
	return d.with(d.child(index, ID{}, d.origin), p), err
}

// Member implements view.Dataset.
func (d *Dataset) Member(path []string) table.Dataset {
	return d.with(d.child(fmt.Sprintf("%q", path), ID{}, d.origin), d.memberPart(path))
}

// cutBrackets splits off the pair that ends a name. Those between quotes do not count.
func cutBrackets(name string) (before, inside string, found bool) {
	rest, found := strings.CutSuffix(name, "]")
	opening := "["
	if strings.HasSuffix(rest, `"`) || strings.HasSuffix(rest, "'") {
		opening += rest[len(rest)-1:]
	}
	bracket := strings.LastIndex(rest[:max(0, len(rest)-len(opening)+1)], opening)
	if bracket < 0 {
		bracket = strings.LastIndexByte(rest, '[')
	}
	if !found || bracket < 0 {
		return name, "", false
	}
	return rest[:bracket], rest[bracket+1:], true
}
