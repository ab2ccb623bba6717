package web

import (
	"bytes"
	"context"
	"encoding/csv"

	"h5fuse/internal/content"
	"h5fuse/internal/offer"
	"h5fuse/internal/tree"
)

// A page shows no more of a table than this.
const shownRows, shownColumns, shownTableBytes = 20, 40, 128 << 10

// rows are the start of a table.
type rows struct {
	link
	Header []string
	Cells  [][]string
}

func (q *request) addRows(ctx context.Context, p *page, object offer.Object) {
	name := object.FirstRows(ctx, shownRows)
	if name == "" {
		return
	}
	start, err := readStart(ctx, object.In, name)
	if err != nil {
		q.addProblem(p, "The first rows cannot be read", err)
		return
	}
	if len(start) == shownTableBytes {
		p.Problems = append(p.Problems, "The first rows are too long to show in full. "+name+" has them.")
	}
	if records := firstRecords(start); len(records) > 0 {
		p.Rows = &rows{link{name, hrefOf(name)}, records[0], records[1:]}
	}
}

func readStart(ctx context.Context, dir tree.Dir, name string) ([]byte, error) {
	node, err := dir.Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	file, isFile := node.(tree.File)
	if !isFile {
		return nil, nil // a group has that name
	}
	opened, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	start := make([]byte, min(opened.Size(), shownTableBytes))
	return start, content.ReadFull(ctx, opened, start, 0)
}

// firstRecords leaves out one that has been cut short, and marks those that have more columns.
func firstRecords(start []byte) (records [][]string) {
	reader := csv.NewReader(bytes.NewReader(start[:bytes.LastIndexByte(start, '\n')+1]))
	for {
		record, err := reader.Read()
		if err != nil {
			return records
		}
		if len(record) > shownColumns {
			record = append(record[:shownColumns:shownColumns], "…")
		}
		records = append(records, record)
	}
}
