package source

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Name is how one file names another.
type Name struct {
	Use  Use
	Text string
	// IsSeries says that the text is a pattern for ExpandSeries.
	IsSeries bool
}

// ExpandSeries puts a block's number in place of %b, and % in place of %%.
func ExpandSeries(pattern string, block int64) string {
	if !strings.Contains(pattern, "%") {
		return pattern
	}
	return strings.NewReplacer("%%", "%", "%b", strconv.FormatInt(block, 10)).Replace(pattern)
}

// Names are all those by which one file names others. They are read-only, and may be shared.
type Names struct {
	// plain are sorted from their last byte backwards, so that names which end alike lie together.
	plain  []Name
	series []Name
	// hasOwnFile is set if a virtual dataset has a source in the file itself.
	hasOwnFile bool
}

// NamesFunc gives the names in a file. It is called only once a name has been found by its tail.
type NamesFunc func(context.Context) (*Names, error)

// NewNames takes distinct names in any order.
func NewNames(names []Name) *Names {
	n := &Names{}
	for _, name := range names {
		switch {
		case name.Use == VirtualSource && name.Text == OwnFile:
			n.hasOwnFile = true
		case name.IsSeries:
			n.series = append(n.series, name)
		default:
			n.plain = append(n.plain, name)
		}
	}
	slices.SortFunc(n.plain, func(a, b Name) int { return compareBackwards(normalized(a.Text), normalized(b.Text)) })
	return n
}

func compareBackwards(a, b string) int {
	for i := 1; i <= min(len(a), len(b)); i++ {
		if order := cmp.Compare(a[len(a)-i], b[len(b)-i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Footprint is about the memory that they hold.
func (n *Names) Footprint() (bytes int64) {
	const nameBytes = 48
	for _, name := range slices.Concat(n.plain, n.series) {
		bytes += nameBytes + int64(len(name.Text))
	}
	return bytes
}

// sharingTail returns the names that end in the same whole parts as one that was found by its tail.
func (n *Names) sharingTail(name, tail string) (sharing []Name) {
	hasTail := func(text string) bool { return strings.HasSuffix("/"+normalized(text), "/"+tail) }
	// The names that equal the tail come first, and those with a slash before it some way on.
	for _, ending := range []string{tail, "/" + tail} {
		i, _ := slices.BinarySearchFunc(n.plain, ending, func(name Name, ending string) int {
			return compareBackwards(normalized(name.Text), ending)
		})
		for ; i < len(n.plain) && hasTail(n.plain[i].Text); i++ {
			sharing = append(sharing, n.plain[i])
		}
	}
	if len(n.series) == 0 {
		return sharing
	}
	blocks := blocksLike(name)
	for _, series := range n.series {
		for _, block := range blocks {
			if text := ExpandSeries(series.Text, block); hasTail(text) {
				sharing = append(sharing, Name{Use: series.Use, Text: text})
			}
		}
	}
	return sharing
}

var digitRuns = regexp.MustCompile(`[0-9]+`)

// maxBlockDigits is enough for the limit on the mappings of a virtual dataset.
const maxBlockDigits = 7

// blocksLike returns the blocks of an endless series that are worth comparing with a name. If the
// block's number lies in the shared tail, the name spells it. Otherwise every block has that tail, and
// the first two stand for them all, as does the next after a name that is itself of the series.
func blocksLike(name string) []int64 {
	blocks := []int64{0, 1}
	for _, run := range digitRuns.FindAllString(name, -1) {
		for start := range len(run) {
			for end := start + 1; end <= min(len(run), start+maxBlockDigits); end++ {
				block, _ := strconv.ParseInt(run[start:end], 10, 64) // a few digits always parse
				blocks = append(blocks, block, block+1)
			}
		}
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}
