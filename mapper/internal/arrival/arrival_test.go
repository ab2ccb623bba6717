package arrival

import (
	"context"
	"slices"
	"strings"
	"testing"
)

// rows draws a dataset of one axis: x is data, 0 is fill in a written chunk, and a dot is unwritten.
type rows string

const thickness = 3

func (r rows) FirstUnwritten(_ context.Context, box Box, _ int) (int64, error) {
	for start := box.From[0] / thickness * thickness; start < box.To[0]; start += thickness {
		if r[start] == '.' {
			return start, nil
		}
	}
	return box.To[0], nil
}

func (r rows) EndOfData(_ context.Context, box Box, _ int) (int64, error) {
	return box.From[0] + int64(len(strings.TrimRight(string(r[box.From[0]:box.To[0]]), "0"))), nil
}

func (r rows) dataset(outdated bool) Dataset {
	return Dataset{Chunks: r, Shape: []int64{int64(len(r))}, Chunk: []int64{thickness}, Outdated: outdated}
}

func TestNewRowsWaitForTheirChunks(t *testing.T) {
	for name, c := range map[string]struct {
		rows           rows
		outdated       bool
		settled, shown int64
	}{
		"all there":                     {"xxxxxxx", true, 2, 7},
		"a missing chunk":               {"xxxxxx.", false, 2, 6},
		"a missing chunk in between":    {"xxx...x", false, 2, 3},
		"a hole that was settled":       {"xxx...x", false, 6, 7},
		"fill that was written so":      {"xxxx00", false, 3, 6},
		"an outdated last chunk":        {"xxxx00", true, 1, 4},
		"an outdated first chunk":       {"x00xxx", true, 1, 1},
		"an outdated and a missing one": {"xxxxx0.", true, 4, 5},
		"fill that was settled":         {"xxxx00", true, 5, 5},
	} {
		got, err := c.rows.dataset(c.outdated).Since(t.Context(), []int64{c.settled})
		if err != nil || got[0] != c.shown {
			t.Errorf("%s: %v rows (%v), want %d", name, got, err, c.shown)
		}
	}
}

func TestADatasetThatIsFirstMetInAFlushEndsWithItsData(t *testing.T) {
	for drawn, want := range map[rows]int64{"": 0, "...": 0, "xxxxxxx": 7, "...xxxx": 7, "xxxx00": 4, "xxxxxxx00.........": 7} {
		got, err := drawn.dataset(true).AtFirstSight(t.Context(), func(int) bool { return true })
		if err != nil || got[0] != want {
			t.Errorf("%q: %v rows (%v), want %d", drawn, got, err, want)
		}
	}
}

func TestHeldRowsAreLetGoOnceTheShapeChangesAgain(t *testing.T) {
	for _, c := range []struct{ shape, want []int64 }{
		{[]int64{6, 4}, []int64{3, 4}},
		{[]int64{7, 4}, []int64{6, 4}},
		{[]int64{2, 4}, []int64{2, 4}},
	} {
		if got := Settled(c.shape, []int64{6, 4}, []int64{3, 4}); !slices.Equal(got, c.want) {
			t.Errorf("at %v, %v is settled, want %v", c.shape, got, c.want)
		}
	}
}
