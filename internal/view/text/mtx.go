package text

import (
	"context"
	"fmt"

	"h5fuse/internal/table"
	"h5fuse/internal/view"
)

// MTX is the coordinate format of Matrix Market. It has the entries of a sparse matrix in their stored order.
var MTX = view.Format{Suffix: "mtx", Text: true, ShowsEntries: true, New: newMTX}

func newMTX(_ context.Context, s view.Subject) (view.File, error) {
	return newFile(s.Engine, func(ctx context.Context) (*table.Table, dialect, error) {
		entries, err := s.Entries(ctx)
		if err != nil {
			return nil, dialect{}, err
		}
		header := fmt.Appendf(nil, "%%%%MatrixMarket matrix coordinate %s general\n", fieldOf(entries.Columns[2:]))
		header = fmt.Appendf(header, "%d %d %d\n", s.Shape()[0], s.Shape()[1], entries.Rows)
		return entries, dialect{header: header, separator: ' ', rowsPerLine: 1}, nil
	}), nil
}

func fieldOf(values []table.Column) string {
	if len(values) == 2 {
		return "complex"
	}
	if values[0].IsInteger() {
		return "integer"
	}
	return "real"
}
