package text

import (
	"context"

	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/view"
)

// JSON is the metadata of a dataset or a group.
var JSON = view.Format{Suffix: "json", Text: true, TakesGroups: true, ListedForFiles: true, New: newJSON}

func newJSON(_ context.Context, s view.Subject) (view.File, error) {
	if s.Document == nil {
		return view.File{}, fault.Absent("a group has rows only as a table")
	}
	var shared content.Shared[[]byte]
	open := func(ctx context.Context) (content.Content, error) {
		document, hold, err := shared.Acquire(ctx, s.Document)
		if err != nil {
			return nil, err
		}
		return content.Closing(content.Literal(document), hold), nil
	}
	return view.File{Size: view.UnknownSize, Open: open}, nil
}
