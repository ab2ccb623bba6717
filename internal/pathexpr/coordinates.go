package pathexpr

import (
	"regexp"
	"strings"

	"h5fuse/internal/fault"
)

// Coordinate asks for a place on one axis: a value, or a range FROM..TO whose ends may be empty.
type Coordinate struct {
	Axis     string
	From, To string
	IsRange  bool
}

// Value is the text after the equals sign, without its quotes.
func (c Coordinate) Value() string {
	if c.IsRange {
		return c.From + ".." + c.To
	}
	return c.From
}

const quotedText = `"(?:[^"\\]|\\.)*"|'[^']*'`

var (
	leadingQuoted = regexp.MustCompile(`^(?:` + quotedText + `)`)
	// quotedTerms matches from an opening bracket to the end of a name, over terms with a value in quotes.
	quotedTerms = regexp.MustCompile(`\[[^\[\]]*?(?:(?:=|\.\.)\s*(?:` + quotedText + `)[^\[\]]*?)+$`)
)

// Coordinates reads terms such as lat=10.5,time=2021-03..2021-04,station="St. Gallen, CH".
func (b Brackets) Coordinates() ([]Coordinate, error) {
	var all []Coordinate
	for rest, hasMore := string(b), true; hasMore; rest, hasMore = strings.CutPrefix(rest, ",") {
		if all != nil && strings.TrimSpace(rest) == "" {
			break // a trailing comma, as an index may have
		}
		c, after, err := cutCoordinate(rest)
		if err != nil {
			return nil, err
		}
		all = append(all, c)
		rest = after
	}
	return all, nil
}

// cutCoordinate leaves a rest that is empty or starts with a comma.
func cutCoordinate(text string) (c Coordinate, rest string, err error) {
	term, _, _ := strings.Cut(text, ",")
	if !strings.Contains(term, "=") {
		return c, "", fault.Absent("%q is not NAME=VALUE; put indexes in brackets of their own, and a value with a comma in quotes", term)
	}
	c.Axis, rest, _ = strings.Cut(text, "=")
	c.Axis = strings.TrimSpace(c.Axis)
	c.From, rest, err = cutValue(rest)
	if err != nil {
		return c, "", err
	}
	rest, c.IsRange = strings.CutPrefix(rest, "..")
	if c.IsRange {
		c.To, rest, err = cutValue(rest)
	}
	if err == nil && rest != "" && rest[0] != ',' {
		err = fault.Absent("%q is left over after %s=%s", rest, c.Axis, c.Value())
	}
	return c, rest, err
}

// cutValue takes a quote for one only at the start, so that O'Hare needs none.
func cutValue(text string) (value, rest string, err error) {
	text = strings.TrimSpace(text)
	if quoted := leadingQuoted.FindString(text); quoted != "" {
		value, err = unquote(quoted)
		return value, strings.TrimSpace(text[len(quoted):]), err
	}
	value, _, _ = strings.Cut(text, ",")
	value, _, _ = strings.Cut(value, "..")
	return strings.TrimSpace(value), text[len(value):], nil
}
