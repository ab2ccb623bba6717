package live

import (
	"context"
	"errors"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/tree"
)

// successor finds the array that an open file moves on to, as it was no more than maxAge ago. A reader who
// starts again has had nothing so far, and so nothing that the later array could contradict.
type successor func(ctx context.Context, old *array.Array, maxAge time.Duration, startsAgain bool) (*array.Array, error)

// OpenFixed opens a flat array that keeps its shape and its meaning, but shows what is written into its datasets.
func OpenFixed(ctx context.Context, a *array.Array) (content.Content, error) {
	opened, err := openFile(ctx, a, renew, false)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func renew(ctx context.Context, old *array.Array, _ time.Duration, _ bool) (*array.Array, error) {
	var renewal catalog.Renewal
	return old.Renew(func(source array.Source) (array.Source, error) {
		return renewal.Latest(ctx, source.(*catalog.Dataset))
	})
}

// openGrowing opens whatever whole array a path leads to.
func openGrowing(ctx context.Context, p *path) (*file, error) {
	first, err := wholeArrayAt(ctx, p, 0)
	if err != nil {
		return nil, err
	}
	grow := func(ctx context.Context, old *array.Array, maxAge time.Duration, startsAgain bool) (*array.Array, error) {
		latest, err := wholeArrayAt(ctx, p, maxAge)
		if err != nil {
			return nil, err
		}
		return grown(old, latest, startsAgain)
	}
	return openFile(ctx, first, grow, true)
}

func wholeArrayAt(ctx context.Context, p *path, maxAge time.Duration) (*array.Array, error) {
	node, err := p.current(ctx, maxAge)
	if err != nil {
		return nil, err
	}
	switch object := tree.Object(node).(type) {
	case *catalog.Unreadable:
		return nil, object.Problem
	case *array.Array:
		if object.IsWhole() {
			return object, nil
		}
	}
	return nil, array.ErrGone
}

// grown returns the array that a reader of old goes on with.
func grown(old, latest *array.Array, startsAgain bool) (*array.Array, error) {
	if latest.Key() == old.Key() {
		return old, nil
	}
	oldMark, last := old.Mark()
	err := latest.Continues(oldMark, nil)
	if err == nil {
		return latest, nil
	}
	// A member that is caught in the middle of a flush is still to come for a moment, though it has come before.
	if latestMark, _ := latest.Mark(); latest.IsUnfinished() && last.File().Info().HasWriter() && old.Continues(latestMark, nil) == nil {
		return old, nil
	}
	// Bytes keep their offsets while there is one row at most.
	movesNothing := old.Count() == 0 || old.Length() <= 1
	if errors.Is(err, array.ErrRegrown) && (startsAgain || movesNothing) {
		return latest, nil
	}
	if errors.Is(err, array.ErrShifted) && startsAgain {
		return latest, nil
	}
	return nil, err
}
