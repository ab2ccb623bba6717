package web

import (
	"context"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/describe"
	"h5fuse/internal/dtype"
	"h5fuse/internal/offer"
	"h5fuse/internal/tree"
)

// pictureWidth is that of a preview's place on the page, in pixels.
const pictureWidth = 700

func (q *request) showDataset(ctx context.Context, file tree.File) error {
	if unreadable, ok := file.Subject().(*catalog.Unreadable); ok {
		return unreadable.Problem
	}
	dirPath, name := path.Split(q.path)
	dir, err := q.find(ctx, dirPath)
	if err != nil {
		return err
	}
	object := offer.Named(ctx, dir.(tree.Dir), name, file) // only a directory is found before a slash
	p := q.newPage()
	p.Views = append([]link{{"raw bytes", hrefOf(name)}}, viewsOf(ctx, object)...)
	p.addArray(object.Array)
	p.Facts = append(p.Facts, pair{"Size", sizeText(ctx, file)})
	if err := p.addStorage(ctx, object.Array); err != nil {
		q.addProblem(p, "Its storage cannot be described", err)
	}
	q.addAttributes(ctx, p, object.Array)
	if picture := object.Picture(ctx); picture != "" {
		p.Picture = &link{picture, hrefOf(picture)}
		shape := object.Array.Shape()
		p.IsEnlarged = slices.Max(shape[len(shape)-2:]) < pictureWidth
	} else {
		q.addRows(ctx, p, object)
	}
	return q.show(p)
}

func (p *page) addArray(a *array.Array) {
	p.CanSlice = len(a.Shape()) > 0
	p.Facts = []pair{{"Shape", describe.ShapeText(a.Shape())}, {"Type", describe.ElementText(a.ElementType())}}
}

func (p *page) addStorage(ctx context.Context, a *array.Array) error {
	summary, err := describe.Summarise(ctx, a)
	if err != nil {
		return err
	}
	if summary.Chunks != nil {
		p.Facts = append(p.Facts, pair{"Chunks", dtype.Tuple(summary.Chunks)})
	}
	var filters []string
	for _, filter := range summary.Filters {
		filters = append(filters, filter.Name)
	}
	if filters != nil {
		p.Facts = append(p.Facts, pair{"Filters", strings.Join(filters, ", ")})
	}
	return nil
}
