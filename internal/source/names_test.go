package source

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryNameThatSharesATailIsCompared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfDistinct(rapid.StringMatching(`[ab/\\+]{1,6}`), rapid.ID).Draw(t, "names")
		tail := rapid.StringMatching(`[ab]{1,2}(/[ab])?`).Draw(t, "tail")
		var names []Name
		var got, want []string
		for _, text := range texts {
			names = append(names, Name{Text: text})
			if strings.HasSuffix("/"+normalized(text), "/"+tail) {
				want = append(want, text)
			}
		}
		for _, name := range NewNames(names).sharingTail("lost/"+tail, tail) {
			got = append(got, name.Text)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(slices.Compact(got), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
