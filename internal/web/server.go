// Package web serves a tree over HTTP and read-only WebDAV, with a page for each group and dataset.
// The tree alone says what a path means.
package web

import (
	"context"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/net/webdav"

	"h5fuse/internal/tree"
)

const (
	// maxConnections are served at once. Further ones wait to be accepted.
	maxConnections = 256
	// maxRequestBytes bounds the header of a request, and its body too.
	maxRequestBytes = 32 << 10
)

// Patience is how long the server waits for a client.
type Patience struct {
	// Request is for a whole request to arrive, Write for each piece of a reply to be taken, and Idle for the next request.
	Request, Write, Idle time.Duration
}

// DefaultPatience lets a reader pause for a while, but nobody keep a connection for nothing.
var DefaultPatience = Patience{Request: 10 * time.Second, Write: 2 * time.Minute, Idle: 15 * time.Second}

// Options configure a Server.
type Options struct {
	Root tree.Dir
	// Do runs the work of each request, so that the source can wait for it.
	Do func(work func(context.Context) error) error
	// Explain words an error for a client.
	Explain func(error) string
	// Report is told of each failure, with its path in the tree.
	Report   func(path string, err error)
	Logger   *log.Logger
	Patience Patience
}

// Server answers those who know its secret.
type Server struct {
	options      Options
	secret       secret
	connections  atomic.Int64
	copyTurns    copyTurns
	locks        webdav.LockSystem
	listingTurns listingTurns
}

// NewServer makes a new secret.
func NewServer(options Options) *Server {
	return &Server{
		options:      options,
		secret:       newSecret(),
		copyTurns:    newCopyTurns(),
		locks:        webdav.NewMemLS(),
		listingTurns: newListingTurns(),
	}
}

// Path is that of the root in a URL. It holds the secret, and ends in a slash.
func (s *Server) Path() string { return s.secret.prefix() + "/" }

// Serve answers until the context ends, and then breaks the replies that are under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:                      s,
		ReadTimeout:                  s.options.Patience.Request,
		IdleTimeout:                  s.options.Patience.Idle,
		MaxHeaderBytes:               maxRequestBytes,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     s.options.Logger,
		ConnState:                    s.countConnection,
		BaseContext:                  func(net.Listener) context.Context { return ctx },
	}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports a listener that has failed
	defer stop()
	err := server.Serve(netutil.LimitListener(listener, maxConnections))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed:
		s.connections.Add(-1)
	default:
	}
}

// isCrowded is true when idle connections would soon keep new clients waiting.
func (s *Server) isCrowded() bool { return s.connections.Load() > maxConnections/2 }
