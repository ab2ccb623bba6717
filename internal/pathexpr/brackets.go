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
	if !b.IsQuoted() {
		return string(b), nil
	}
	return unquote(string(b))
}

func unquote(text string) (string, error) {
	if text[0] == '\'' {
		return text[1 : len(text)-1], nil
	}
	name, err := strconv.Unquote(text)
	if err != nil {
		return "", fault.Absent(`%s is badly quoted; write \" for a quote and \\ for a backslash`, text)
	}
	return name, nil
}

// Members reads names between commas, each of which may be quoted. It returns false for any other text.
func (b Brackets) Members() (names []string, isList bool) {
	for rest, hasMore := string(b), true; hasMore; rest, hasMore = strings.CutPrefix(rest, ",") {
		rest = strings.TrimSpace(rest)
		if rest == "" && names != nil {
			return names, true // a trailing comma, which makes a list of one name
		}
		text := leadingQuoted.FindString(rest)
		if text == "" {
			text, _, _ = strings.Cut(rest, ",")
		}
		name, err := Brackets(strings.TrimSpace(text)).Member()
		rest = strings.TrimSpace(rest[len(text):])
		if err != nil || name == "" || rest != "" && rest[0] != ',' {
			return nil, false
		}
		names = append(names, name)
	}
	return names, len(names) > 1
}
