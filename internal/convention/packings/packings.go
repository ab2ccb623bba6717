// Package packings knows the attributes by which writers other than CF's scale their numbers.
package packings

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
)

// Convention applies a packing whose formula is certain, and keeps any other from passing for none.
var Convention = convention.Convention{Meaning: restate}

// packing is the names of a factor and of an offset.
type packing struct{ factor, offset string }

// hdfEOS multiplies by its factor. Its products differ in whether the offset comes before or after that.
var hdfEOS = packing{"ScaleFactor", "Offset"}

// uncertain packings multiply in some products, and divide or depend on other datasets in others.
var uncertain = []packing{
	{"Slope", "Intercept"}, {"Slope", "Offset"}, {"slope", "intercept"}, // FengYun, GCOM, SeaWiFS
	{"SCALE FACTOR", "OFFSET"}, {"SCALING_FACTOR", "OFFSET"}, {"SCALE", "OFFSET"}, // AMSR2, LSA SAF, PROBA-V
	{"scaling_factor", "offset"}, // NeXus
	{"conversion", "offset"},     // NWB
	{"Scale_Factor", "Add_Offset"},
	{"BSCALE", "BZERO"}, // FITS
}

// vague names are a packing only where both stand together.
var vague = []packing{{"Scale", "Offset"}, {"scale", "offset"}, {"gain", "offset"}}

func restate(_ context.Context, _ *catalog.Dataset, meaning *convention.Meaning) error {
	if meaning.Has("MissingValue") && !meaning.Has("missing_value") {
		meaning.Copy("missing_value", meaning.Set, "MissingValue")
		meaning.Consumed = append(meaning.Consumed, "MissingValue")
	}
	if meaning.Has("scale_factor") || meaning.Has("add_offset") {
		return nil // a converter has restated the packing, and kept the old attributes
	}
	if len(meaning.Numbers(hdfEOS.factor)) > 0 && hdfEOS.changes(meaning.Set) && !differs(meaning.Set, hdfEOS.offset, 0) {
		meaning.Copy("scale_factor", meaning.Set, hdfEOS.factor)
		meaning.Consumed = append(meaning.Consumed, hdfEOS.factor, hdfEOS.offset)
		return nil
	}
	for _, p := range slices.Concat([]packing{hdfEOS}, uncertain, vague) {
		if p.changes(meaning.Set) && (meaning.Has(p.offset) || !slices.Contains(vague, p)) {
			meaning.Foreign = p.spell(meaning.Set)
			return nil
		}
	}
	return nil
}

// changes takes an offset for a packing's only beside its factor, since so plain a word has many other uses.
func (p packing) changes(a attribute.Set) bool {
	return len(numbersIn(a, p.factor)) > 0 && (differs(a, p.factor, 1) || differs(a, p.offset, 0))
}

func differs(a attribute.Set, name string, neutral float64) bool {
	return slices.ContainsFunc(numbersIn(a, name), func(n float64) bool { return n != neutral })
}

// numbersIn an attribute may be written as text.
func numbersIn(a attribute.Set, name string) (numbers []float64) {
	if n, err := strconv.ParseFloat(strings.TrimSpace(a.Text(name)), 64); err == nil {
		return []float64{n}
	}
	for _, n := range a.Numbers(name) {
		numbers = append(numbers, n.Float)
	}
	return numbers
}

func (p packing) spell(a attribute.Set) string {
	text := fmt.Sprintf("%s = %s", p.factor, a.Values[p.factor])
	if len(numbersIn(a, p.offset)) > 0 {
		text += fmt.Sprintf(" and %s = %s", p.offset, a.Values[p.offset])
	}
	return text
}
