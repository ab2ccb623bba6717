package pathexpr

import (
	"regexp"
	"strconv"
	"strings"

	"h5fuse/internal/fault"
)

// Brackets is the text between a pair of them: an index, coordinates, or the name of a member.
type Brackets string

func (b Brackets) String() string { return "[" + string(b) + "]" }

var indexText = regexp.MustCompile(`^(?:[-+0-9:,.()\s]|None)*$`)

// IsIndex reports whether the text is meant for an index, even a malformed one.
func (b Brackets) IsIndex() bool { return indexText.MatchString(string(b)) }

// IsQuoted reports whether the text can only be the name of a member.
func (b Brackets) IsQuoted() bool {
	return len(b) > 1 && b[0] == b[len(b)-1] && (b[0] == '"' || b[0] == '\'')
}

// HasCoordinates reports whether the text has the form NAME=VALUE.
func (b Brackets) HasCoordinates() bool { return strings.Contains(string(b), "=") && !b.IsQuoted() }

// Member returns the text as a name, without its quotes if it has any.
func (b Brackets) Member() (string, error) {
	text := string(b)
	if !b.IsQuoted() {
		return text, nil
	}
	if text[0] == '\'' {
		return text[1 : len(text)-1], nil
	}
	name, err := strconv.Unquote(text)
	if err != nil {
		return "", fault.Absent(`%s is badly quoted; write \" for a quote and \\ for a backslash`, text)
	}
	return name, nil
}

// Coordinate asks for a place on one axis: a value, or a range FROM..TO whose ends may be empty.
type Coordinate struct {
	Axis     string
	From, To string
	IsRange  bool
}

// Value is the text after the equals sign.
func (c Coordinate) Value() string {
	if c.IsRange {
		return c.From + ".." + c.To
	}
	return c.From
}

// Coordinates reads terms such as lat=10.5,time=2021-03..2021-04.
func (b Brackets) Coordinates() ([]Coordinate, error) {
	var all []Coordinate
	for term := range strings.SplitSeq(string(b), ",") {
		axis, value, found := strings.Cut(term, "=")
		if !found {
			return nil, fault.Absent("%q is not NAME=VALUE; put positions in brackets of their own", term)
		}
		from, to, isRange := strings.Cut(value, "..")
		all = append(all, Coordinate{strings.TrimSpace(axis), strings.TrimSpace(from), strings.TrimSpace(to), isRange})
	}
	return all, nil
}
