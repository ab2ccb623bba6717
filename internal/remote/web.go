package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"
)

// webServer is a service over plain HTTP.
type webServer struct {
	root      *url.URL
	transport *http.Transport
	logins    *logins
	client    *http.Client
	led       sync.Map // by name, the *url.URL to which its redirects led
}

func newWebServer(location string, c *Client) (*webServer, error) {
	root, err := url.Parse(location)
	if err != nil || root.Host == "" {
		return nil, errors.New("the URL is malformed") // the parser's error would quote it
	}
	w := &webServer{root: root, transport: newTransport()}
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
	if led, ok := w.led.Load(name); ok {
		response, err := w.ask(ctx, led.(*url.URL), byteRange, etag)
		if err == nil && (isRange(response) || asksForLess(response)) {
			w.remember(name, response)
			return response, nil
		} else if err == nil {
			_ = response.Body.Close()
		}
		if !errors.Is(context.Cause(ctx), context.Canceled) {
			w.led.CompareAndDelete(name, led)
		}
	}
	response, err := w.ask(ctx, w.locate(name), byteRange, etag)
	if err != nil {
		return nil, err
	}
	if err := noteErrorCode(response); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	w.remember(name, response)
	if last := response.Request; last.Response != nil && response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && !isRange(response) {
		_ = response.Body.Close()
		return nil, permanent{fmt.Errorf("the server redirects to a web page on %s, which may want a login or consent in a browser", last.URL.Hostname())}
	}
	return response, nil
}

// remember takes an address that was too busy as well, or the redirects alone could use up a rate limit.
func (w *webServer) remember(name string, response *http.Response) {
	// On its own, an address that https has led to would not be known for exposed.
	if last := response.Request; last.Response != nil && (isRange(response) || asksForLess(response)) && (w.root.Scheme == "https" || !w.logins.isExposed(last)) {
		w.led.Store(name, last.URL)
	}
}

func isRange(response *http.Response) bool {
	return response.StatusCode < http.StatusMultipleChoices && response.Header.Get("Content-Range") != ""
}

func (w *webServer) ask(ctx context.Context, at *url.URL, byteRange, etag string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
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
