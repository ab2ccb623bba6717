// Package parquet presents tables as Parquet files, whose pages are made when they are read.
package parquet

import (
	"context"
	"errors"
	"time"

	"h5fuse/internal/content"
	"h5fuse/internal/keep"
	"h5fuse/internal/table"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// Parquet is a table, uncompressed.
var Parquet = view.Format{Suffix: "parquet", TakesGroups: true, IsTable: true, New: newParquet}

// keptLongPageBytes is for the layouts of the long pages that one reader has lately been in.
const keptLongPageBytes = 256 << 10

func newParquet(ctx context.Context, s view.Subject) (view.File, error) {
	if err := s.CheckTable(ctx); err != nil {
		return view.File{}, err
	}
	f := &file{engine: s.Engine, load: s.Table}
	return view.File{Size: view.UnknownSize, Open: f.open}, nil
}

type file struct {
	engine *mapper.Engine
	load   func(context.Context) (*table.Table, error)
	layout content.Shared[*layout]
}

func (f *file) open(ctx context.Context) (content.Content, error) {
	reader := table.NewReader(false)
	shared, hold, err := f.layout.Acquire(ctx, func(ctx context.Context) (*layout, error) {
		t, err := f.load(ctx)
		if err != nil {
			return nil, err
		}
		if err := convertColumns(ctx, reader, t); err != nil {
			return nil, err
		}
		return newLayout(ctx, reader, t)
	})
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	r := &renderer{
		layout:    shared,
		reader:    reader,
		engine:    f.engine,
		streams:   make([]keep.Once[*mapper.Stream], len(shared.columns)),
		longPages: keep.NewMap[pageKey](keep.NewBudget(keptLongPageBytes), longPage.footprint),
	}
	groups := content.Parts(int64(len(shared.chunks)), shared.chunkStart, r.readChunk)
	whole := content.Concat(content.Bytes(magic), groups, content.Bytes(shared.footer))
	return content.Closing(content.Computed(whole), r, hold), nil
}

// convertColumns gives each column a type that Parquet has.
func convertColumns(ctx context.Context, reader *table.Reader, t *table.Table) (err error) {
	for i, column := range t.Columns {
		switch {
		case column.NaNIsMissing:
			t.Columns[i] = table.NullForNaN(column)
		case column.Kind == table.Timestamp && column.Unit > time.Millisecond:
			t.Columns[i] = table.InUnit(column, time.Millisecond)
		case column.Kind == table.Date:
			t.Columns[i], err = table.Timestamps(ctx, reader, column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// renderer is one reader's way to the pages. Each column is a stream of them, and the file takes a
// stretch of each stream by turns.
type renderer struct {
	*layout
	reader    *table.Reader
	engine    *mapper.Engine
	streams   []keep.Once[*mapper.Stream] // a query opens only those of its columns
	longPages *keep.Map[pageKey, longPage]
}

type pageKey struct {
	column int
	page   int64
}

func (r *renderer) readChunk(ctx context.Context, dst []byte, number, offset int64) error {
	chunk := r.chunks[number]
	p := r.columns[chunk.column]
	if chunk.isDictionary {
		page := content.Concat(content.Bytes(p.dictionaryHeader), p.dictionary.Section(r.reader))
		return content.ReadFull(ctx, page, dst, offset)
	}
	pages := content.Parts(p.count, p.start, func(ctx context.Context, dst []byte, page, offset int64) error {
		return r.readPage(ctx, dst, pageKey{chunk.column, page}, offset)
	})
	if !p.hasLongPages {
		stream, err := r.stream(ctx, chunk.column)
		if err != nil {
			return err
		}
		pages = stream // which renders the pages of one read side by side
	}
	return content.ReadFull(ctx, pages, dst, chunk.streamOffset+offset)
}

func (r *renderer) readPage(ctx context.Context, dst []byte, key pageKey, offset int64) error {
	p := r.columns[key.column]
	if !p.page(key.page).isLong() {
		stream, err := r.stream(ctx, key.column)
		if err != nil {
			return err
		}
		return content.ReadFull(ctx, stream, dst, p.start(key.page)+offset)
	}
	long, err := r.longPages.Get(ctx, key, func(ctx context.Context) (longPage, error) {
		return p.newLongPage(ctx, r.reader, p.page(key.page))
	})
	if err != nil {
		return err
	}
	return content.ReadFull(ctx, long, dst, offset)
}

func (r *renderer) stream(ctx context.Context, column int) (*mapper.Stream, error) {
	return r.streams[column].Get(ctx, func(ctx context.Context) (*mapper.Stream, error) {
		p := r.columns[column]
		render := func(ctx context.Context, page int64, dst []byte) error {
			return p.render(ctx, r.reader, p.page(page), dst)
		}
		return r.engine.Compute(ctx, mapper.Blocks{Count: p.count, Start: p.start, WorkingBytes: p.workingBytes, Render: render})
	})
}

func (r *renderer) Close() error {
	var err error
	for i := range r.streams {
		if stream, ok := r.streams[i].Loaded(); ok {
			err = errors.Join(err, stream.Close())
		}
	}
	return errors.Join(err, r.reader.Close())
}
