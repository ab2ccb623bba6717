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

// reply holds its status back until the body starts, so that a failure before then can still be told with its reason.
type reply struct {
	client    http.ResponseWriter
	patience  time.Duration
	buffers   copyBuffers
	status    int
	isStarted bool
}

func (r *reply) Header() http.Header    { return r.client.Header() }
func (r *reply) WriteHeader(status int) { r.status = status }

func (r *reply) start() {
	_ = http.NewResponseController(r.client).SetWriteDeadline(time.Now().Add(r.patience)) // a closed connection fails the write
	if !r.isStarted {
		r.isStarted = true
		r.client.WriteHeader(cmp.Or(r.status, http.StatusOK))
	}
}

func (r *reply) Write(data []byte) (int, error) {
	r.start()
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
