package array

import (
	"errors"
	"testing"

	"h5fuse/internal/source"
)

type changedFile struct{ source.File }

func (changedFile) Check() error { return source.ErrStale }

func TestAJoinWhoseLastFileHasChangedFailsWhenOpenedAndNotWhenRead(t *testing.T) {
	w := newWorld(t, 1, 1<<20)
	last := w.newSource(2)
	last.file = changedFile{w.file}
	join := concatenation(t, w.env.Stored(w.newSource(2)), w.env.Stored(last))

	for _, a := range []*Array{join, join.Head(3), join.Member([]string{"a"})} {
		if _, err := a.Open(t.Context()); !errors.Is(err, source.ErrStale) {
			t.Errorf("opening %d rows gives %v", a.Length(), err)
		}
	}
	opened, err := join.Head(2).Open(t.Context())
	if err != nil {
		t.Fatalf("the rows of the first file give %v", err)
	}
	if err := opened.Close(); err != nil {
		t.Error(err)
	}
}
