package remote

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAProgramThatWrapsTheDefaultTransportCanReadURLs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveFile))
	defer server.Close()
	standard := http.DefaultTransport
	defer func() { http.DefaultTransport = standard }()
	http.DefaultTransport = struct{ http.RoundTripper }{standard}
	wantServedBytes(t, connect(t, server))
}

func TestRedirectsStayWithinTheirBudgetAndAreFollowedAgain(t *testing.T) {
	const names, signatureBytes = 40, keptRedirectBytes / 16
	var redirected atomic.Int64
	client := connectTo(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			serveFile(w, r)
			return
		}
		redirected.Add(1)
		w.Header().Set("Location", r.URL.Path+"?"+strings.Repeat("s", signatureBytes))
		w.WriteHeader(http.StatusFound)
	})
	fetch := func(number int) (redirects int64) {
		before := redirected.Load()
		if _, err := client.fetch(t.Context(), strconv.Itoa(number), make([]byte, 4), 0, nil); err != nil {
			t.Fatal(err)
		}
		return redirected.Load() - before
	}
	for number := range names {
		fetch(number)
	}
	if got := fetch(names - 1); got != 0 {
		t.Errorf("the latest name was redirected %d more times", got)
	}
	if got := fetch(0); got != 1 {
		t.Errorf("the oldest name was redirected %d more times", got)
	}
}
