package web

import (
	"cmp"
	"net/http"
	"time"
)

// heldBytes of a body wait with its status, so that an early failure can still be told with its reason.
const heldBytes = 16 << 10

// reply is the answer to one request.
type reply struct {
	client    http.ResponseWriter
	patience  time.Duration
	status    int
	held      []byte
	isStarted bool
}

func (r *reply) Header() http.Header    { return r.client.Header() }
func (r *reply) WriteHeader(status int) { r.status = status }

// flush sends the status and what has been held back, and gives the client time for the next write.
func (r *reply) flush() error {
	_ = http.NewResponseController(r.client).SetWriteDeadline(time.Now().Add(r.patience)) // a closed connection fails the write
	if r.isStarted {
		return nil
	}
	r.isStarted = true
	r.client.WriteHeader(cmp.Or(r.status, http.StatusOK))
	_, err := r.client.Write(r.held)
	return err
}

// restart drops a reply that has not been started.
func (r *reply) restart() {
	r.status, r.held = 0, nil
	for _, ofFile := range []string{"Etag", "Last-Modified", "Content-Length", "Content-Range", "Accept-Ranges"} {
		r.Header().Del(ofFile)
	}
}

func (r *reply) Write(data []byte) (int, error) {
	if !r.isStarted && len(r.held)+len(data) <= heldBytes {
		r.held = append(r.held, data...)
		return len(data), nil
	}
	if err := r.flush(); err != nil {
		return 0, err
	}
	return r.client.Write(data)
}
