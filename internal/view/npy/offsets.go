package npy

import (
	"context"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// Offsets says where each element of variable length starts in the raw file.
var Offsets = view.Format{Suffix: "offsets", New: newOffsets}

const offsetBytes = 8

func newOffsets(_ context.Context, s view.Subject) (view.File, error) {
	if s.ElementType().Flat() {
		return view.File{}, fault.Absent("only variable-length data has offsets")
	}
	open := func(ctx context.Context) (content.Content, error) {
		offsets, _, err := s.OpenOffsets(ctx)
		return offsets, err
	}
	return view.File{Size: (s.Count() + 1) * offsetBytes, Open: open}, nil
}
