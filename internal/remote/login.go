package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// logins is a transport that gives each hop of a redirect the credentials that are meant for it, and no others.
type logins struct {
	next     http.RoundTripper
	root     *url.URL
	token    string
	machines netrc
	// unread is why there are no machines. It matters only once a server wants a password.
	unread error
}

func newLogins(next http.RoundTripper, root *url.URL) *logins {
	l := &logins{next: next, root: root, token: strings.TrimSpace(os.Getenv("H5FUSE_TOKEN"))}
	home, _ := os.UserHomeDir() // without one there is no such file
	path := cmp.Or(os.Getenv("NETRC"), filepath.Join("/", home, ".netrc"))
	l.machines, l.unread = readNetrc(path)
	if errors.Is(l.unread, fs.ErrNotExist) && os.Getenv("NETRC") == "" {
		l.unread = nil
	}
	return l
}

// isExposed is true of plain HTTP that was reached from HTTPS.
func (l *logins) isExposed(request *http.Request) bool {
	wasSecure := l.root.Scheme == "https"
	for hop := request; hop.Response != nil; hop = hop.Response.Request {
		wasSecure = wasSecure || hop.Response.Request.URL.Scheme == "https"
	}
	return wasSecure && request.URL.Scheme != "https"
}

func (l *logins) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	isOwn := request.URL.Scheme == l.root.Scheme && request.URL.Host == l.root.Host
	machine := l.machines[strings.ToLower(request.URL.Hostname())]
	switch password, _ := l.root.User.Password(); {
	case l.isExposed(request):
		request.Header.Del("Authorization")
		request.Header.Del("Cookie")
	case request.URL.User != nil: // which the client has applied
	case isOwn && l.root.User != nil:
		request.SetBasicAuth(l.root.User.Username(), password)
	case isOwn && l.token != "":
		request.Header.Set("Authorization", "Bearer "+l.token)
	case machine != nil:
		request.SetBasicAuth(machine.login, machine.password)
	}
	response, err := l.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	_ = response.Body.Close()
	remedy := "check the credentials"
	if l.isExposed(request) {
		remedy = "credentials are never sent from https on to http"
	} else if l.unread != nil {
		remedy = l.unread.Error()
	} else if request.Header.Get("Authorization") == "" {
		remedy = "it needs credentials, such as a line in ~/.netrc"
	}
	return nil, permanent{fmt.Errorf("access denied by %s (HTTP 401 Unauthorized); %s", request.URL.Hostname(), remedy)}
}
