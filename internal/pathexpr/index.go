package pathexpr

import (
	"regexp"
	"strconv"
	"strings"

	"h5fuse/internal/fault"
)

// Index is a basic index of NumPy's. An empty one selects everything.
type Index []Term

// Term is an Integer, a Slice, a NewAxis or an Ellipsis.
type Term interface{ isTerm() }

// Integer picks one element and drops the axis. A negative one counts from the end.
type Integer int64

// Slice is start:stop:step. An end that is nil is open, and a Step of 0 stands for 1.
type Slice struct {
	Start, Stop *int64
	Step        int64
}

// NewAxis is NumPy's None.
type NewAxis struct{}

// Ellipsis stands for all the axes that no other term takes.
type Ellipsis struct{}

func (Integer) isTerm()  {}
func (Slice) isTerm()    {}
func (NewAxis) isTerm()  {}
func (Ellipsis) isTerm() {}

// Index reads the text as NumPy would.
func (b Brackets) Index() (Index, error) {
	text := strings.TrimSuffix(strings.TrimSpace(string(b)), ",")
	if text == "()" {
		return Index{}, nil
	}
	var index Index
	hasEllipsis := false
	for field := range strings.SplitSeq(text, ",") {
		term, err := parseTerm(strings.TrimSpace(field))
		if err != nil {
			return nil, err
		}
		_, isEllipsis := term.(Ellipsis)
		if isEllipsis && hasEllipsis {
			return nil, fault.Absent("an index can have only one ellipsis")
		}
		hasEllipsis = hasEllipsis || isEllipsis
		index = append(index, term)
	}
	return index, nil
}

var termText = regexp.MustCompile(`^[-+]?\d+$|^(?:[-+]?\d+)?(?:\s*:\s*(?:[-+]?\d+)?){1,2}$`)

func parseTerm(text string) (Term, error) {
	switch {
	case text == "...":
		return Ellipsis{}, nil
	case text == "None":
		return NewAxis{}, nil
	case !termText.MatchString(text):
		return nil, fault.Absent("%q is neither an integer nor a slice", text)
	}
	fields := strings.Split(text, ":")
	if len(fields) == 1 {
		return Integer(*parseNumber(text)), nil
	}
	slice := Slice{Start: parseNumber(fields[0]), Stop: parseNumber(fields[1])}
	if len(fields) == 2 {
		return slice, nil
	}
	step := parseNumber(fields[2])
	if step == nil {
		return slice, nil
	}
	if *step == 0 {
		return nil, fault.Absent("a step cannot be 0")
	}
	slice.Step = *step
	return slice, nil
}

// parseNumber takes digits, and returns nil for none. A number that is out of range becomes the nearest
// of 63 bits, which is what a slice wants and leaves room for sums.
func parseNumber(text string) *int64 {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	number, _ := strconv.ParseInt(text, 10, 63)
	return &number
}
