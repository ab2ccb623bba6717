// Package pathexpr is the grammar of one name in a path: a stem, which may be a pattern, and the
// brackets and suffixes that follow it. It takes text and does no I/O.
//
// Brackets and dots may also be part of a real name. So a name has several readings, and whoever
// can look up stems takes the first that exists.
package pathexpr

import (
	"path"
	"slices"
	"strings"
)

// Step is a Brackets or a Suffix.
type Step interface {
	// String is the step as it is written.
	String() string
}

// Suffix names a view. It has no dot.
type Suffix string

func (s Suffix) String() string { return "." + string(s) }

// Reading is one way to understand a name. An empty Stem stands for the directory that holds the name.
type Reading struct {
	Stem  string
	Steps []Step
}

// Parse returns every reading of a name, the one with the longest stem first. That one has no steps.
func Parse(name string, isView func(suffix string) bool) []Reading {
	readings := []Reading{{Stem: name}}
	for {
		last := readings[len(readings)-1]
		stem, step := cutStep(last.Stem, isView)
		if step == nil {
			return readings
		}
		readings = append(readings, Reading{stem, slices.Concat([]Step{step}, last.Steps)})
	}
}

// cutStep returns a nil step if the name ends in none.
func cutStep(name string, isView func(suffix string) bool) (string, Step) {
	if before, inside, found := cutBrackets(name); found {
		return before, Brackets(inside)
	}
	extension := path.Ext(name)
	if extension == "" || !isView(extension[1:]) {
		return name, nil
	}
	return strings.TrimSuffix(name, extension), Suffix(extension[1:])
}

// cutBrackets splits off the pair that ends a name. Brackets between quotes do not count.
func cutBrackets(name string) (before, inside string, found bool) {
	rest, found := strings.CutSuffix(name, "]")
	if !found {
		return name, "", false
	}
	if at := quotedTerms.FindStringIndex(rest); at != nil {
		return rest[:at[0]], rest[at[0]+1:], true
	}
	opening := -1
	if strings.HasSuffix(rest, `"`) || strings.HasSuffix(rest, "'") {
		quoted, quote := rest[:len(rest)-1], rest[len(rest)-1:]
		opening = strings.LastIndex(quoted, "["+quote)
	}
	if opening < 0 {
		opening = strings.LastIndexByte(rest, '[')
	}
	if opening < 0 {
		return name, "", false
	}
	return rest[:opening], rest[opening+1:], true
}

// String is the name that was read.
func (r Reading) String() string {
	name := r.Stem
	for _, step := range r.Steps {
		name += step.String()
	}
	return name
}

// WithoutSpaces leaves the spaces out of each index.
func (r Reading) WithoutSpaces() Reading {
	steps := slices.Clone(r.Steps)
	for i, step := range steps {
		if brackets, ok := step.(Brackets); ok && brackets.IsIndex() {
			steps[i] = Brackets(strings.Join(strings.Fields(string(brackets)), ""))
		}
	}
	return Reading{r.Stem, steps}
}
