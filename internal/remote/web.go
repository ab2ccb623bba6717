package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"h5fuse/internal/keep"
)

// keptRedirectBytes hold some 2,000 signed URLs. Another is found again by following its redirects.
const keptRedirectBytes = 4 << 20

// webServer is a service over plain HTTP.
type webServer struct {
	root      *url.URL
	transport *http.Transport
	logins    *logins
	client    *http.Client
	redirects *keep.Map[string, redirect] // by name
}

// redirect is where the redirects for a name have led.
type redirect struct{ name, target string }

func (r redirect) footprint() int64 { return int64(len(r.name) + len(r.target)) }

func newWebServer(location string, c *Client) (*webServer, error) {
	root, err := url.Parse(location)
	if err != nil || root.Host == "" {
		return nil, errors.New("the URL is malformed") // the parser's error would quote it
	}
	w := &webServer{root: root, transport: newTransport()}
	w.redirects = keep.NewMap[string](keep.NewBudget(keptRedirectBytes), redirect.footprint)
	c.tune(w.transport)
	w.logins = newLogins(c.paced(w.transport), root)
	cookies, err := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	w.client = &http.Client{Transport: w.logins, Jar: cookies, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		const maxRedirects = 10
		if next.Header.Del("Referer"); len(earlier) >= maxRedirects { // a referrer would carry the query
			return permanent{errors.New("the server redirects in a loop")}
		}
		return nil
	}}
	return w, err
}

// newTransport keeps the program's settings, unless that has hidden them in a wrapper.
func newTransport() *http.Transport {
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		return standard.Clone()
	}
	return &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 10 * time.Second}
}

// locate keeps the user and the query, since a token often covers a whole prefix.
func (w *webServer) locate(name string) *url.URL {
	located := *w.root
	if name != "" {
		located.RawPath = beside(w.root.EscapedPath(), (&url.URL{Path: name}).EscapedPath())
		located.Path, _ = url.PathUnescape(located.RawPath) // both halves were escaped just now
	}
	return &located
}

func (w *webServer) display(name string) string {
	located := w.locate(name)
	return located.Scheme + "://" + located.Host + located.EscapedPath()
}

func (w *webServer) closeIdleConnections() { w.transport.CloseIdleConnections() }

// get goes straight to where the redirects led before, until that address fails, as a signed one will.
func (w *webServer) get(ctx context.Context, name, byteRange, etag string) (*http.Response, error) {
	if led, ok := w.redirects.Loaded(name); ok {
		response, err := w.ask(ctx, led.target, byteRange, etag)
		if err == nil && (isRange(response) || asksForLess(response)) {
			w.remember(ctx, name, response)
			return response, nil
		}
		if err == nil {
			_ = response.Body.Close()
		}
		if !errors.Is(context.Cause(ctx), context.Canceled) {
			w.forget(led)
		}
	}
	response, err := w.ask(ctx, w.locate(name).String(), byteRange, etag)
	if err != nil {
		return nil, err
	}
	if err := noteErrorCode(response); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	w.remember(ctx, name, response)
	if last := response.Request; last.Response != nil && response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && !isRange(response) {
		_ = response.Body.Close()
		return nil, permanent{fmt.Errorf("the server redirects to a web page on %s, which may want a login or consent in a browser", last.URL.Hostname())}
	}
	return response, nil
}

// remember takes an address that was too busy as well, or the redirects alone could use up a rate limit.
func (w *webServer) remember(ctx context.Context, name string, response *http.Response) {
	// On its own, an address that https has led to would not be known for exposed.
	if last := response.Request; last.Response != nil && (isRange(response) || asksForLess(response)) && (w.root.Scheme == "https" || !w.logins.isExposed(last)) {
		led := redirect{name: name, target: last.URL.String()}
		isSame := func(kept redirect) bool { return kept == led }
		_, _ = w.redirects.Fresh(ctx, name, isSame, func(context.Context) (redirect, error) { return led, nil }) // it is only a shortcut
	}
}

// forget spares a newer address that another request has found meanwhile.
func (w *webServer) forget(failed redirect) {
	if kept, _ := w.redirects.Loaded(failed.name); kept == failed {
		w.redirects.Drop(failed.name)
	}
}

func isRange(response *http.Response) bool {
	return response.StatusCode < http.StatusMultipleChoices && response.Header.Get("Content-Range") != ""
}

func (w *webServer) ask(ctx context.Context, at, byteRange, etag string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at, nil)
	if err != nil {
		return nil, permanent{err}
	}
	request.Header.Set("Range", byteRange)
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "h5fuse")
	if etag != "" {
		request.Header.Set("If-Match", etag)
	}
	return w.client.Do(request)
}
