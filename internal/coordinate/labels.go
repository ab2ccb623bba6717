package coordinate

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

// shownLabels are given as examples of those that an axis has, and shownLabelBytes of each.
const shownLabels, shownLabelBytes = 5, 60

// locateLabel takes a range for all from one label to the other, in the order of the axis.
func locateLabel(ctx context.Context, labels Variable, term pathexpr.Coordinate) (pick, error) {
	ends := []int64{0, labels.Array.Count() - 1}
	for i, text := range []string{term.From, term.To} {
		if text == "" {
			continue
		}
		var err error
		ends[i], err = findLabelOrAlias(ctx, labels, text)
		if err != nil {
			return pick{}, err
		}
	}
	if !term.IsRange {
		return pickOne(ends[0]), nil
	}
	first, last := min(ends[0], ends[1]), max(ends[0], ends[1])
	return pickRun(mapper.Range{Start: first, Step: 1, Count: last - first + 1}), nil
}

// normalLabel is the same however an accent is encoded, and whether or not Fortran has padded the text with spaces.
func normalLabel(text []byte) []byte { return norm.NFC.Bytes(bytes.TrimRight(text, " ")) }

// unknownLabel marks the error for one that does not occur.
type unknownLabel struct{ error }

func (u unknownLabel) Unwrap() error { return u.error }

func findLabelOrAlias(ctx context.Context, labels Variable, text string) (int64, error) {
	index, err := findLabel(ctx, labels.Array, text)
	if labels.Aliases == nil || !errors.As(err, &unknownLabel{}) {
		return index, err
	}
	index, aliasErr := findLabel(ctx, labels.Aliases, text)
	if errors.As(aliasErr, &unknownLabel{}) {
		return 0, err
	}
	return index, aliasErr
}

func findLabel(ctx context.Context, labels *array.Array, text string) (int64, error) {
	elements, err := physical.OpenElements(ctx, labels)
	if err != nil {
		return 0, err
	}
	defer elements.Close()
	wanted := normalLabel([]byte(text))
	found := int64(-1)
	var examples []string
	var otherCase string
	for i := range labels.Count() {
		element, err := elements.Next()
		if err != nil {
			return 0, err
		}
		label := normalLabel(element)
		if i < shownLabels {
			examples = append(examples, string(label[:min(len(label), shownLabelBytes)]))
		}
		switch {
		case bytes.Equal(label, wanted) && found >= 0:
			return 0, fault.Absent("the label %q occurs twice, %s", text, placesOf(labels, found, i))
		case bytes.Equal(label, wanted):
			found = i
		case bytes.EqualFold(label, wanted):
			otherCase = strconv.Quote(string(label))
		}
	}
	switch {
	case found >= 0:
		return found, nil
	case otherCase != "":
		return 0, unknownLabel{fault.Absent("no label is %q, but one is %s", text, otherCase)}
	case labels.Count() > shownLabels:
		return 0, unknownLabel{fault.Absent("no label is %q; the %d labels begin with %q", text, labels.Count(), examples)}
	}
	return 0, unknownLabel{fault.Absent("no label is %q; the labels are %q", text, examples)}
}
