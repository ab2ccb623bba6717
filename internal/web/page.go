package web

import (
	"context"
	_ "embed"
	"html/template"
	"net/http"
	"path"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/offer"
	"h5fuse/internal/remote"
	"h5fuse/internal/text"
)

const (
	// infoQuery asks for a dataset's page in place of its bytes.
	infoQuery = "?info"
	// pagePolicy allows no script, and nothing from elsewhere.
	pagePolicy = "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
	// A page shows so many attributes, and so many characters of any one text. The views have the rest.
	shownAttributes, shownCharacters = 200, 400
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"text": shownText}).Parse(pageSource))

// shownText makes control characters visible, and cuts a long text short.
func shownText(s string) string {
	count := 0
	for i := range s {
		if count == shownCharacters {
			return text.Escape(s[:i]) + "…"
		}
		count++
	}
	return text.Escape(s)
}

// page is what the template shows of a group or a dataset.
type page struct {
	Title      string
	Above      []link
	Facts      []pair
	Views      []link
	Picture    *link
	IsEnlarged bool // the picture has fewer pixels than its place
	Rows       *rows
	CanSlice   bool
	Attributes []pair
	Listing    *listing
	// Problems say why parts of the page are missing.
	Problems []string
}

type link struct{ Text, Href string }

type pair struct{ Name, Value string }

func (q *request) newPage() *page {
	sourceName, _, _ := strings.Cut(remote.Redact(q.server.options.Root.Origin().Name), "?")
	p := &page{Title: path.Base(sourceName)}
	href := q.server.Path()
	for name := range strings.FieldsFuncSeq(q.path, func(r rune) bool { return r == '/' }) {
		p.Above = append(p.Above, link{p.Title, href})
		p.Title = name
		href += hrefOf(name) + "/"
	}
	return p
}

func (q *request) addProblem(p *page, what string, err error) {
	p.Problems = append(p.Problems, what+": "+q.server.options.Explain(err))
}

func (q *request) addAttributes(ctx context.Context, p *page, object catalog.Node) {
	attributes, err := object.Attributes(ctx, attribute.Small)
	if err != nil {
		q.addProblem(p, "The attributes cannot be read", err)
	}
	if len(attributes) > shownAttributes {
		attributes = attributes[:shownAttributes]
		p.Problems = append(p.Problems, "Only the first attributes are shown. The .json view has them all.")
	}
	for _, a := range attributes {
		value := string(a.JSON)
		switch {
		case a.Problem != nil:
			value = "unreadable: " + a.Problem.Text
		case a.Omitted:
			value = "too long to show; the .json view has it"
		case a.IsText:
			value = string(a.Text)
		}
		p.Attributes = append(p.Attributes, pair{a.Name, value})
	}
}

// viewsOf links to the views of an object in the directory of the page. Those that are datasets have pages of their own.
func viewsOf(ctx context.Context, object offer.Object) (views []link) {
	for _, found := range object.Views(ctx) {
		views = append(views, link{found.Name, hrefTo(object.Name+found.Name, found.Node)})
	}
	return views
}

func (q *request) show(p *page) error {
	q.reply.Header().Set("Content-Type", "text/html; charset=utf-8")
	q.reply.Header().Set("Content-Security-Policy", pagePolicy)
	q.reply.WriteHeader(http.StatusOK)
	return pageTemplate.Execute(q.reply, p)
}
