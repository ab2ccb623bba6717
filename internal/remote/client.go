// Package remote reads source files by range from HTTP servers and S3.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
)

const (
	// DefaultMaxRequests is also the upper limit. It leaves room for all the loads that the mapper has under way.
	DefaultMaxRequests = 128
	// reservedDescriptors are for the mount, the spill, the helpers, and the look into /proc that
	// tells a killed reader.
	reservedDescriptors = 32
)

// connectionLimit is a quarter of the other descriptors: behind a redirect as many connections
// again are idle, and local files take their share.
func connectionLimit() int {
	spare := max(source.DescriptorLimit(), reservedDescriptors) - reservedDescriptors
	return int(max(2, min(DefaultMaxRequests, spare/4)))
}

// Options configure a Client.
type Options struct {
	Timeout  time.Duration // for a connection, a reply, or the next bytes of one
	Endpoint string        // of S3, in place of the one that the AWS settings give
	Unsigned bool
	// MaxRequests are under way at most, or if 0 as many as the descriptors allow.
	MaxRequests   int
	RequesterPays bool
}

// service fetches from one server or bucket.
type service interface {
	// get asks for a range, in the form of a Range header, of the version with the ETag, if any.
	// The name is relative to the prefix, and may start with "..", or is empty for the file that the user named. A reply of any
	// status is no error.
	get(ctx context.Context, name, byteRange, etag string) (*http.Response, error)
	// display is a file's URL without credentials.
	display(name string) string
	closeIdleConnections()
}

// Client reads the file at a URL, and those that it names under the same prefix.
type Client struct {
	service  service
	timeout  time.Duration
	prefix   *url.URL // of the source's directory, unescaped and without credentials
	rootName string   // relative to the prefix; empty if the source is that itself
	// slashed is set for the URL of a web server that looks like a directory's.
	slashed  bool
	started  time.Time
	answered atomic.Int64
	blocks   *keep.Map[blockKey, []byte]
	outage   atomic.Pointer[time.Time] // when a read ran out of attempts, if none has succeeded since
	tasks    *task.Group
	turns    chan struct{} // holds a token for each request under way, to whichever host
	files    *files
}

// NewClient makes no request for the file yet. The client must be closed.
func NewClient(ctx context.Context, location string, options Options) (*Client, error) {
	most := min(connectionLimit(), cmp.Or(options.MaxRequests, DefaultMaxRequests))
	c := &Client{timeout: options.Timeout, started: time.Now(), files: newFiles(keptFileBytes), tasks: task.NewGroup(), turns: make(chan struct{}, most)}
	c.blocks = keep.NewMap[blockKey](keep.NewBudget(keptBlockBytes), func(block []byte) int64 { return int64(len(block)) })
	var err error
	if protocol, object, _ := strings.Cut(location, "://"); strings.EqualFold(protocol, "s3") {
		if !strings.Contains(object, "/") {
			object += "/"
		}
		_, c.rootName = path.Split(object)
		c.prefix = objectURL(path.Dir(object))
		c.service, err = newBucket(ctx, object, options, c)
	} else {
		var server *webServer
		if server, err = newWebServer(location, c); err == nil {
			c.service, c.rootName, c.slashed = server, path.Base(server.root.Path), server.root.Path == "" || strings.HasSuffix(server.root.Path, "/")
			c.prefix = &url.URL{Scheme: server.root.Scheme, Host: server.root.Host, Path: path.Dir(path.Join("/", server.root.Path))}
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the work in the background, and every connection.
func (c *Client) Close() { c.tasks.Close() }

// CloseIdleConnections frees the descriptors that no request is using.
func (c *Client) CloseIdleConnections() { c.service.closeIdleConnections() }

// Root opens the file that the user named.
func (c *Client) Root(ctx context.Context) (source.File, error) {
	file, err := c.open(ctx, c.rootName)
	if c.slashed && err == nil { // some archives do name their files so
		err = source.CheckSignature(ctx, file)
	}
	if _, isBucket := c.service.(*bucket); isBucket && errors.Is(err, fs.ErrNotExist) {
		if page, _ := c.List(ctx, c.rootName+"/", "", 1); len(page.Entries) > 0 {
			return nil, fmt.Errorf("%w; it is a prefix, which needs a / at its end", err)
		}
	} else if c.slashed && err != nil && !fault.IsTransient(err) {
		const unlisted = "a directory on a web server cannot be listed; name a file in it, or use s3:// for a bucket"
		if errors.Is(err, errNoRanges) {
			return nil, errors.New(unlisted)
		}
		return nil, fmt.Errorf("%w; %s", err, unlisted)
	}
	return file, err
}

// connection is closed with its client.
type connection struct {
	net.Conn
	unwatch func() bool
}

func (c connection) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// paced obeys the servers' requests to slow down.
func (c *Client) paced(next http.RoundTripper) http.RoundTripper {
	return &pacer{next: next, most: cap(c.turns)}
}

func (c *Client) tune(transport *http.Transport) {
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		// The transport would let a dial outlive the request that it is for.
		ctx, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		defer context.AfterFunc(c.tasks.Context(), cancel)()
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return connection{conn, context.AfterFunc(c.tasks.Context(), func() { _ = conn.Close() })}, nil
	}
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = cap(c.turns), cap(c.turns), cap(c.turns)
	transport.DisableCompression = true
	// HTTP/2 would put every request on one TCP connection, and so cap the bandwidth.
	transport.ForceAttemptHTTP2, transport.TLSNextProto = false, map[string]func(string, *tls.Conn) http.RoundTripper{}
	if transport.TLSClientConfig != nil {
		transport.TLSClientConfig.NextProtos = nil
	}
}
