package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
	"h5fuse/internal/text"
	"h5fuse/internal/tree"
)

// methods are all that a read-only WebDAV server has.
const methods = "OPTIONS, GET, HEAD, PROPFIND"

// refusal is an error of the request itself.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

var (
	errNoSecret = refusal{http.StatusNotFound, "not found"}
	// A reader of Zarr who outlives the server would take a 404 for unwritten chunks.
	errOldSecret = refusal{http.StatusGone, "this URL is from another run of h5fuse serve; use the one that it printed last"}
	errReadOnly  = refusal{http.StatusMethodNotAllowed, "h5fuse is read-only"}
)

// request is one that has the secret.
type request struct {
	*http.Request
	server *Server
	reply  *reply
	// path is in the tree. It is empty if the URL ends with the secret.
	path string
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given, path := splitURL(r.URL.Path)
	q := &request{r, s, &reply{client: w, patience: s.options.Patience.Write}, path}
	isKnown := s.secret.equals(given)
	if !isKnown || s.isCrowded() {
		w.Header().Set("Connection", "close")
	}
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", filePolicy)
	w.Header().Set("Cache-Control", "private, no-cache")

	var err error
	switch {
	case isKnown:
		err = s.options.Do(func(context.Context) error { return q.answer(r.Context()) })
	case given.isWellFormed():
		err = errOldSecret
	default:
		err = errNoSecret
	}
	if err != nil {
		q.fail(err)
	}
	_ = q.reply.flush() // only a client that has left can fail it
}

func (q *request) answer(ctx context.Context) error {
	switch q.Method {
	case http.MethodGet, http.MethodHead:
		err := q.get(ctx)
		if errors.Is(err, source.ErrStale) && !q.reply.isStarted {
			q.reply.restart()
			return q.get(ctx) // as the kernel does, since the path may lead to the new version by now
		}
		return err
	case "PROPFIND":
		if err := q.readBody(); err != nil {
			return err
		}
		return q.propfind(ctx)
	case http.MethodOptions:
		q.reply.Header().Set("Allow", methods)
		q.reply.Header().Set("DAV", "1") // without locks, clients mount read-only
		return nil
	}
	q.reply.Header().Set("Allow", methods)
	return errReadOnly
}

// readBody comes before any work. Until the body is read, its time limit runs, and a client that leaves goes unnoticed.
func (q *request) readBody() error {
	body, err := io.ReadAll(http.MaxBytesReader(q.reply.client, q.Body, maxRequestBytes))
	if err != nil {
		return refusal{http.StatusBadRequest, "the body of the request is too long, or did not arrive in time"}
	}
	q.Request = q.WithContext(q.Context()) // a copy, since the server still needs the body that it made
	q.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

func (q *request) get(ctx context.Context) error {
	node, err := q.find(ctx, q.path)
	if err != nil {
		return err
	}
	query := q.URL.Query()
	dir, isDir := node.(tree.Dir)
	switch {
	case query.Has("slice"):
		index := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(query.Get("slice")), "["), "]")
		return q.redirect(q.sibling(path.Base(q.path)+"["+index+"]") + infoQuery)
	case isDir && !strings.HasSuffix(q.path, "/"):
		return q.redirect(hrefOf(path.Base(q.URL.Path)) + "/")
	case isDir:
		return q.showGroup(ctx, dir)
	case query.Has("info") && !node.IsView():
		return q.showDataset(ctx, node.(tree.File))
	}
	return q.sendFile(ctx, node.(tree.File))
}

func (q *request) find(ctx context.Context, path string) (tree.Node, error) {
	return tree.Find(ctx, q.server.options.Root, path)
}

// hrefOf leads to a name in the same directory. A colon would make it a scheme.
func hrefOf(name string) string { return strings.ReplaceAll(url.PathEscape(name), ":", "%3A") }

// sibling leads to a name beside the one that was asked for.
func (q *request) sibling(name string) string {
	if strings.HasSuffix(q.path, "/") {
		return "../" + hrefOf(name)
	}
	return hrefOf(name)
}

// redirect is relative, so that it holds behind a tunnel or a proxy.
func (q *request) redirect(location string) error {
	q.reply.Header().Set("Location", location)
	q.reply.WriteHeader(http.StatusFound)
	return nil
}

// fail breaks the connection if the reply has begun, so that it cannot pass for a whole one.
func (q *request) fail(err error) {
	hasLeft := q.Context().Err() != nil
	status := statusOf(err)
	if !hasLeft && status >= http.StatusInternalServerError {
		q.server.options.Report(q.path, err)
	}
	if hasLeft || q.reply.isStarted {
		panic(http.ErrAbortHandler)
	}
	q.reply.restart()
	reason := q.server.options.Explain(err)
	if !errors.As(err, &refusal{}) {
		reason = fmt.Sprintf("%s: %s", q.path, reason)
	}
	http.Error(q.reply, text.Escape(reason), status)
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	if fault.IsAbsent(err) {
		return http.StatusNotFound
	}
	if fault.IsTransient(err) {
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
