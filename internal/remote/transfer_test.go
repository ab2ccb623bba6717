package remote

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"h5fuse/internal/source"
)

func connectTo(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, server)
}

func firstAsked(r *http.Request) (first int) {
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &first)
	return first
}

func TestAServerThatCapsItsRangesIsReadInFull(t *testing.T) {
	wantServedBytes(t, connectTo(t, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Range", fmt.Sprintf("bytes=%d-%[1]d", firstAsked(r)))
		serveFile(w, r)
	}))
}

func TestCutsThatMakeProgressUseUpNoAttempts(t *testing.T) {
	wantServedBytes(t, connectTo(t, func(w http.ResponseWriter, r *http.Request) {
		first := firstAsked(r)
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, len(served)-1, len(served)))
		w.Header().Set("Content-Length", fmt.Sprint(len(served)-first))
		w.WriteHeader(http.StatusPartialContent)
		_, _ = w.Write(served[first : first+1])
	}))
}

func TestOnlyALabelThatChangesTheBytesIsRefused(t *testing.T) {
	for encoding, readable := range map[string]bool{"aws-chunked": true, "identity, AWS-Chunked": true, "aws-chunked,gzip": false, "gzip": false} {
		client := connectTo(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			serveFile(w, r)
		})
		if _, err := client.fetch(t.Context(), "", make([]byte, 4), 0, nil); (err == nil) != readable {
			t.Errorf("%q gives %v", encoding, err)
		}
	}
}

func TestAWeakETagDoesNotHideAReplacedFile(t *testing.T) {
	client := connectTo(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `W/"same"`)
		http.ServeContent(w, r, "", time.Unix(int64(1e9+firstAsked(r)), 0), bytes.NewReader(served))
	})
	first, err := client.fetch(t.Context(), "", make([]byte, 4), 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.fetch(t.Context(), "", make([]byte, 4), 4, &first); !errors.Is(err, source.ErrStale) {
		t.Errorf("another date gives %v", err)
	}
}
