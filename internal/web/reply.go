package web

import (
	"cmp"
	"io"
	"net/http"
	"time"
)

const (
	// A few long replies at a time get a buffer of largeCopyBytes. Others take io.Copy's, which is slower.
	largeCopies, largeCopyBytes = 16, 512 << 10
)

// copyBuffers has a place for each large buffer, which is made when it is first needed.
type copyBuffers chan []byte

func newCopyBuffers() copyBuffers {
	buffers := make(copyBuffers, largeCopies)
	for range largeCopies {
		buffers <- nil
	}
	return buffers
}

// heldBytes of a body wait with its status, so that an early failure can still be told with its reason.
const heldBytes = 16 << 10

// reply is the answer to one request.
type reply struct {
	client    http.ResponseWriter
	patience  time.Duration
	buffers   copyBuffers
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

// ReadFrom is how http.ServeContent sends a file.
func (r *reply) ReadFrom(from io.Reader) (int64, error) {
	to := struct{ io.Writer }{r}
	select {
	case buffer := <-r.buffers:
		if buffer == nil {
			buffer = make([]byte, largeCopyBytes)
		}
		defer func() { r.buffers <- buffer }()
		return io.CopyBuffer(to, from, buffer)
	default:
		return io.Copy(to, from)
	}
}
