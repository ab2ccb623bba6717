package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/describe"
	"h5fuse/internal/offer"
	"h5fuse/internal/tree"
)

// listing is one page of a directory's names.
type listing struct {
	Members []member
	// Number counts from 1. Previous and Next are 0 if there is no such page.
	Number, Previous, Next int
}

type member struct {
	link
	Shape, Type, Size string
	// Note is where a link leads, or why the member cannot be read.
	Note  string
	Views []link
}

var errPageNumber = refusal{http.StatusBadRequest, "the listing has no page of that number"}

func (q *request) showGroup(ctx context.Context, dir tree.Dir) error {
	number, err := strconv.Atoi(cmp.Or(q.URL.Query().Get("page"), "1"))
	if err != nil || number < 1 {
		return errPageNumber
	}
	p := q.newPage()
	p.Listing, err = q.listingOf(ctx, dir, number)
	if err != nil {
		return err
	}
	group, isGroup := tree.Object(dir).(catalog.Group)
	if !isGroup || group.Kind() == catalog.Directory || number > 1 {
		return q.show(p)
	}
	q.addAttributes(ctx, p, group)
	if p.Listing.Next == 0 { // to know whether a vast group is a table, all its members must be opened
		itself := offer.Named(ctx, dir, "", dir)
		if itself.IsMatrix {
			p.addArray(itself.Array)
		}
		p.Views = viewsOf(ctx, itself)
		q.addRows(ctx, p, itself)
	}
	return q.show(p)
}

func (q *request) listingOf(ctx context.Context, dir tree.Dir, number int) (*listing, error) {
	all, err := dir.List(ctx)
	if err != nil {
		return nil, err
	}
	shown := &listing{Number: number, Previous: number - 1}
	if all.Pages == 0 && number == 1 {
		return shown, nil
	}
	if number > all.Pages {
		return nil, errPageNumber
	}
	entries, err := all.Page(ctx, number-1)
	if err == io.EOF { //nolint:errorlint // one that is wrapped is a failure
		return nil, errPageNumber
	}
	if err != nil {
		return nil, err
	}
	if hasPage(ctx, all, number) {
		shown.Next = number + 1
	}
	slices.SortFunc(entries, func(a, b tree.Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range entries {
		shown.Members = append(shown.Members, q.memberOf(ctx, dir, entry))
	}
	return shown, ctx.Err()
}

// hasPage must ask, since only its server knows how many pages a bucket has.
func hasPage(ctx context.Context, all tree.Listing, page int) bool {
	if page >= all.Pages {
		return false
	}
	_, err := all.Page(ctx, page)
	return err != io.EOF //nolint:errorlint // one that is wrapped is a failure, which that page will show
}

func (q *request) memberOf(ctx context.Context, dir tree.Dir, entry tree.Entry) member {
	m := member{link: link{Text: entry.Name}}
	node := entry.Node
	if symlink, isLink := node.(tree.Link); isLink {
		m.Note = "→ " + symlink.Target()
		target, err := q.find(ctx, path.Join(q.path, entry.Name))
		if err != nil {
			m.Note += ": " + q.server.options.Explain(err)
			return m
		}
		node = target
	}
	m.Href = hrefTo(entry.Name, node)
	if node.Type().IsDir() {
		m.Text += "/"
	}
	switch object := tree.Object(node).(type) {
	case *catalog.File: // which is not opened for a listing
		return m
	case *catalog.Unreadable:
		m.Note = "unreadable: " + q.server.options.Explain(object.Problem)
		return m
	}
	if object := offer.Named(ctx, dir, entry.Name, node); object.Array != nil {
		m.Shape = describe.ShapeText(object.Array.Shape())
		m.Type = describe.ElementText(object.Array.ElementType())
		m.Views = viewsOf(ctx, object)
	}
	if !node.Type().IsDir() {
		m.Size = sizeText(ctx, node)
	}
	return m
}

// hrefTo leads to the page of a node, if it has one, and otherwise to its bytes.
func hrefTo(name string, node tree.Node) string {
	if node.Type().IsDir() {
		return hrefOf(name) + "/"
	}
	if node.IsView() {
		return hrefOf(name)
	}
	return hrefOf(name) + infoQuery
}

// measuredElements of variable length are read for the size on a page. More could keep it waiting for long.
const measuredElements = 1000

func sizeText(ctx context.Context, node tree.Node) string {
	a, isArray := tree.Object(node).(*array.Array)
	if !node.Measured() && (!isArray || !a.IsFlat() && a.Count() > measuredElements) {
		return "not measured"
	}
	stat, err := node.Stat(ctx)
	if err != nil || stat.Unreadable != nil {
		return "unknown"
	}
	return humanize.IBytes(uint64(stat.Size))
}
