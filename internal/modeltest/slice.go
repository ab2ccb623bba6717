package modeltest

import (
	"slices"
	"strconv"
	"strings"
)

type termKind int

const (
	indexTerm termKind = iota
	rangeTerm
	newAxisTerm
	ellipsisTerm
)

// A term stands between the commas of a slice, and means what it does in NumPy.
type term struct {
	kind        termKind
	index       int
	start, stop *int // nil if left out
	step        int
}

var wholeAxis = term{kind: rangeTerm, step: 1}

func (t term) String() string {
	switch t.kind {
	case indexTerm:
		return strconv.Itoa(t.index)
	case newAxisTerm:
		return "None"
	case ellipsisTerm:
		return "..."
	}
	text := boundText(t.start) + ":" + boundText(t.stop)
	if t.step != 1 {
		text += ":" + strconv.Itoa(t.step)
	}
	return text
}

func boundText(bound *int) string {
	if bound == nil {
		return ""
	}
	return strconv.Itoa(*bound)
}

// indexes are those that an index or a range picks from an axis.
func (t term) indexes(length int) ([]int, error) {
	if t.kind == indexTerm {
		if t.index < -length || t.index >= length {
			return nil, errAbsent
		}
		return []int{(t.index + length) % length}, nil
	}
	var picked []int
	if t.step > 0 {
		stop := clampBound(t.stop, length, length, 0, length)
		for i := clampBound(t.start, 0, length, 0, length); i < stop; i += t.step {
			picked = append(picked, i)
		}
		return picked, nil
	}
	stop := clampBound(t.stop, -1, length, -1, length-1)
	for i := clampBound(t.start, length-1, length, -1, length-1); i > stop; i += t.step {
		picked = append(picked, i)
	}
	return picked, nil
}

func clampBound(bound *int, omitted, length, lowest, highest int) int {
	if bound == nil {
		return omitted
	}
	index := *bound
	if index < 0 {
		index += length
	}
	return min(max(index, lowest), highest)
}

// A slice is the terms between one pair of brackets.
type slice []term

func (s slice) String() string {
	if len(s) == 0 {
		return "[()]"
	}
	var terms []string
	for _, t := range s {
		terms = append(terms, t.String())
	}
	return "[" + strings.Join(terms, ",") + "]"
}

// spelledOut has a term for every axis, and no ellipsis.
func (s slice) spelledOut(rank int) (slice, error) {
	unnamed := rank
	for _, t := range s {
		if t.kind == indexTerm || t.kind == rangeTerm {
			unnamed--
		}
	}
	if unnamed < 0 {
		return nil, errAbsent
	}
	rest := slices.Repeat(slice{wholeAxis}, unnamed)
	at := slices.IndexFunc(s, func(t term) bool { return t.kind == ellipsisTerm })
	if at < 0 {
		return slices.Concat(s, rest), nil
	}
	return slices.Concat(s[:at], rest, s[at+1:]), nil
}

func (s slice) apply(a array) (array, error) {
	terms, err := s.spelledOut(len(a.axes))
	if err != nil {
		return array{}, err
	}
	sliced := a
	sliced.axes, sliced.elements = nil, nil
	offsets := []int{0} // of the picked elements, counting only the axes so far
	remaining := a.axes
	for _, t := range terms {
		if t.kind == newAxisTerm {
			sliced.axes = append(sliced.axes, axis{length: 1, added: true})
			continue
		}
		along := remaining[0]
		remaining = remaining[1:]
		indexes, err := t.indexes(along.length)
		if err != nil {
			return array{}, err
		}
		if along.added && len(indexes) == 0 {
			return array{}, errUnreadable // a documented limit
		}
		if t.kind == rangeTerm {
			sliced.axes = append(sliced.axes, axis{length: len(indexes), added: along.added})
		}
		var next []int
		for _, offset := range offsets {
			for _, index := range indexes {
				next = append(next, offset*along.length+index)
			}
		}
		offsets = next
	}
	for _, offset := range offsets {
		sliced.elements = append(sliced.elements, a.elements[offset])
	}
	return sliced, nil
}
