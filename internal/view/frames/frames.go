// Package frames presents an array as directories that have a file for each index of its first axis.
package frames

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/view"
)

// raw is a frame's own bytes. Its suffix names its directory, and not its files.
var raw = view.Format{Suffix: "raw", New: func(ctx context.Context, s view.Subject) (view.File, error) {
	frame := s.Node.(*array.Array)
	if !frame.IsFlat() {
		return view.File{Size: view.UnknownSize, Open: frame.Open}, nil
	}
	size, err := frame.Size(ctx)
	return view.File{Size: size, Open: frame.Open}, err
}}

// shared is what all the .frames of one source have in common.
type shared struct {
	env     *view.Env
	formats []*view.Format
	walks   *keep.Map[key.Key, *walk]
}

// NewFormat shows frames raw, and in each of some formats that suits them.
func NewFormat(env *view.Env, formats ...*view.Format) *view.Format {
	s := &shared{env, append([]*view.Format{&raw}, formats...), keep.NewMap[key.Key](env.Budget, (*walk).footprint)}
	return &view.Format{Suffix: "frames", NewDir: s.newStack}
}

// stack is the directory x.frames.
type stack struct {
	*shared
	array *array.Array
}

func (s *shared) newStack(_ context.Context, subject view.Subject) (view.Dir, error) {
	a, isArray := subject.Node.(*array.Array)
	if !isArray {
		return nil, fault.Absent("only a dataset has a .frames view")
	}
	if a.Shape() == nil {
		return nil, array.ErrNull
	}
	if len(a.Shape()) == 0 {
		return nil, fault.Absent("a scalar has no frames")
	}
	return stack{s, a}, nil
}

func (s stack) Version() key.Key { return s.env.Arrays.Current(s.array.Key()) }
func (s stack) Volatile() bool   { return s.array.Volatile() }

func (s stack) Lookup(ctx context.Context, name string) (view.Entry, error) {
	format := view.Named(s.formats, name)
	if format == nil {
		return view.Entry{}, fault.ErrAbsent
	}
	entry, err := s.entryOf(ctx, format)
	entry.Name = name
	return entry, err
}

func (s stack) List(ctx context.Context) (view.Listing, error) {
	var entries []view.Entry
	for _, format := range s.formats {
		entry, err := s.entryOf(ctx, format)
		if fault.IsAbsent(err) {
			continue
		}
		if err != nil {
			return view.Listing{}, err
		}
		entries = append(entries, entry)
	}
	return view.Listing{Count: len(entries), Entry: func(_ context.Context, i int) (view.Entry, error) { return entries[i], nil }}, nil
}

// entryOf returns a fault.Absent if the format does not suit the frames.
func (s stack) entryOf(ctx context.Context, format *view.Format) (view.Entry, error) {
	// A dataset that is followed from its start has no frame yet, but a watcher needs its directories.
	first, err := frameOf(s.array.Pad(0, 1), 0)
	if err != nil {
		return view.Entry{}, err
	}
	if _, err := format.Of(ctx, s.env.Subject(first)); err != nil {
		return view.Entry{}, err
	}
	return view.Entry{Name: format.Suffix, Dir: folder{s, format}}, nil
}

func frameOf(a *array.Array, index int64) (*array.Array, error) {
	return a.Index(pathexpr.Index{pathexpr.Integer(index)})
}
