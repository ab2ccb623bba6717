package pathexpr

import (
	"path"
	"slices"
	"strings"

	"github.com/maruel/natural"
)

// Pattern is a name in which * stands for any text, and ? for any one character. Nothing else in it is special.
type Pattern string

const wildcards = "*?"

// IsPattern reports whether a name may stand for several.
func IsPattern(name string) bool { return strings.ContainsAny(name, wildcards) }

// Prefix is the text that every match starts with.
func (p Pattern) Prefix() string {
	if i := strings.IndexAny(string(p), wildcards); i >= 0 {
		return string(p[:i])
	}
	return string(p)
}

var literals = strings.NewReplacer(`\`, `\\`, "[", `\[`)

// Filter returns the names that match, in natural order: 2 before 10.
func (p Pattern) Filter(names []string) (found []string) {
	escaped := literals.Replace(string(p))
	for _, name := range names {
		if matches, _ := path.Match(escaped, name); matches { // no pattern is malformed once it is escaped
			found = append(found, name)
		}
	}
	slices.Sort(found) // natural order takes 1 and 01 for equal
	slices.SortStableFunc(found, natural.Compare)
	return found
}
