package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"h5fuse/internal/source"
)

// slowestTransfer, in bytes a second, is what each of 64 connections gets of a 128 kbit/s line.
// A server that sends less counts as silent.
const slowestTransfer = 256

var errNoRanges = errors.New("the server ignores range requests, which h5fuse needs; download the file, or use another server")

// notFound is a 404.
type notFound struct{ error }

func (notFound) Is(target error) bool { return target == fs.ErrNotExist }

// version tells one content of a file from another.
type version struct {
	etag     string
	modified time.Time
	size     int64
}

func (v version) differsFrom(other version) bool {
	if v.size != other.size {
		return true
	}
	if v.etag != "" && other.etag != "" && v.etag != other.etag {
		return true
	}
	if v.hasStrongETag() && other.hasStrongETag() {
		return false
	}
	return !v.modified.Equal(other.modified)
}

// hasStrongETag is false of a weak tag, which a server may keep when the bytes change.
func (v version) hasStrongETag() bool { return v.etag != "" && !strings.HasPrefix(v.etag, "W/") }

// transfer is the work of filling one buffer. An attempt goes on from where the last was cut.
type transfer struct {
	name    string
	rest    []byte
	offset  int64
	version *version // nil until a reply has told
}

func (t *transfer) isDone() bool {
	return t.version != nil && (len(t.rest) == 0 || t.offset >= t.version.size)
}

// fetch fills dst, or with no version expected as much of it as the file has.
func (c *Client) fetch(ctx context.Context, name string, dst []byte, offset int64, expected *version) (version, error) {
	t := &transfer{name, dst, offset, expected}
	// A server may cap its ranges, and then the rest takes further requests.
	for !t.isDone() {
		err := c.retry(ctx, t.version != nil, func(ctx context.Context) error { return c.attempt(ctx, t) })
		if err != nil {
			return version{}, err
		}
	}
	return *t.version, nil
}

// attempt makes one request, and takes as much of the range as the server offers.
func (c *Client) attempt(ctx context.Context, t *transfer) error {
	var etag string
	if t.version != nil && t.version.hasStrongETag() { // a weak tag never satisfies If-Match
		etag = t.version.etag
	}
	response, err := c.service.get(ctx, t.name, fmt.Sprintf("bytes=%d-%d", t.offset, t.offset+int64(len(t.rest))-1), etag)
	if err != nil {
		return connectionError(err)
	}
	defer func() { _ = response.Body.Close() }()
	length, err := t.accept(response)
	if err != nil {
		return err
	}
	start := t.offset
	err = c.receive(ctx, t, response.Body, length)
	if err != nil && t.offset > start {
		return interrupted{err}
	}
	return err
}

// receive reads length bytes of a reply into the transfer.
func (c *Client) receive(ctx context.Context, t *transfer, body io.Reader, length int64) error {
	end, due := t.offset+length, t.offset
	for t.offset < end {
		if t.offset >= due {
			silenceOf(ctx).timer.Reset(c.timeout)
			due = t.offset + max(1, int64(c.timeout.Seconds()*slowestTransfer))
		}
		n, err := body.Read(t.rest[:end-t.offset])
		t.rest = t.rest[n:]
		t.offset += int64(n)
		if err != nil && t.offset < end {
			return fmt.Errorf("the connection was cut: %w", err)
		}
	}
	return nil
}

// connectionError strips the URL from an error, and marks those that will not pass.
func connectionError(err error) error {
	if failed := (*url.Error)(nil); errors.As(err, &failed) {
		err = failed.Err
	}
	var lookup *net.DNSError
	var certificate *tls.CertificateVerificationError
	if errors.As(err, &lookup) && lookup.IsNotFound || errors.As(err, &certificate) || errors.Is(err, http.ErrSchemeMismatch) {
		return permanent{unavailable{err}}
	}
	return err
}

// accept checks a reply against the request, and returns the length of its body.
func (t *transfer) accept(response *http.Response) (int64, error) {
	found := version{etag: response.Header.Get("ETag")}
	found.modified, _ = http.ParseTime(response.Header.Get("Last-Modified")) // it is optional
	if t.version == nil && t.offset == 0 && isOfEmptyFile(response) {
		t.version = &found
		return 0, nil
	}
	var first, last int64
	status := response.StatusCode
	if status == http.StatusOK && response.Header.Get("Content-Range") != "" { // as rclone's S3 server answers
		status = http.StatusPartialContent
	}
	switch status {
	case http.StatusPartialContent:
		var err error
		if first, last, found.size, err = parseContentRange(response.Header.Get("Content-Range")); err != nil {
			return 0, permanent{err}
		}
	case http.StatusOK: // which may answer a range that covers the whole file
		if t.offset > 0 || response.ContentLength < 0 || response.ContentLength > int64(len(t.rest)) || response.Header.Get("Accept-Ranges") != "bytes" {
			return 0, permanent{errNoRanges}
		}
		last, found.size = response.ContentLength-1, response.ContentLength
	default:
		return 0, refusal(response, t.version != nil)
	}
	if t.version == nil {
		t.version = &found
	} else if t.version.differsFrom(found) {
		return 0, permanent{source.ErrStale}
	}
	if encoding := response.Header.Get("Content-Encoding"); !isUnencoded(encoding) {
		return 0, permanent{fmt.Errorf("the server sends the file as %q, whose ranges are not the file's", encoding)}
	}
	if first != t.offset || last-first >= int64(len(t.rest)) {
		return 0, permanent{errors.New("the server sent another range than was asked for")}
	}
	return last - first + 1, nil
}

// isOfEmptyFile takes the reply to a request for a file's first bytes.
func isOfEmptyFile(response *http.Response) bool {
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		size := response.Header.Get("Content-Range") // which S3 leaves out
		return size == "" || size == "bytes */0"
	}
	return response.StatusCode == http.StatusOK && response.ContentLength == 0 && response.Header.Get("Accept-Ranges") == "bytes"
}

// isUnencoded takes a Content-Encoding. The label aws-chunked describes only how an object was
// uploaded, but some servers store it with the decoded bytes.
func isUnencoded(encodings string) bool {
	for encoding := range strings.SplitSeq(strings.ToLower(encodings), ",") {
		if !slices.Contains([]string{"", "identity", "aws-chunked"}, strings.TrimSpace(encoding)) {
			return false
		}
	}
	return true
}

func parseContentRange(header string) (first, last, size int64, err error) {
	_, err = fmt.Sscanf(header, "bytes %d-%d/%d", &first, &last, &size)
	if err != nil || first < 0 || last < first || size <= last {
		return 0, 0, 0, fmt.Errorf("the server's Content-Range %q gives no valid range and size", header)
	}
	return first, last, size, nil
}

// refusal is told whether the file has been read before.
func refusal(response *http.Response, known bool) error {
	code := response.StatusCode
	status := strings.TrimSpace("HTTP " + strconv.Itoa(code) + " " + http.StatusText(code))
	name := response.Header.Get(errorCodeHeader)
	if name != "" {
		status += ", " + name
	}
	switch gone := code == http.StatusNotFound || code == http.StatusGone; {
	case known && (code == http.StatusPreconditionFailed || code == http.StatusRequestedRangeNotSatisfiable):
		return permanent{source.ErrStale}
	case gone && !known:
		return permanent{notFound{fmt.Errorf("not found (%s)", status)}}
	case gone:
		return permanent{fmt.Errorf("the file is no longer found (%s)", status)}
	case slices.Contains(expiryCodes, name):
		return permanent{unavailable{fmt.Errorf("the credentials have expired (%s); renew them where they came from", status)}}
	case code == http.StatusTooManyRequests || asksForLess(response) && retryAfter(response) > 0:
		return throttled{errors.New(status), retryAfter(response) > 0}
	case code == http.StatusUnauthorized: // unlike a 403, never an answer for a missing file
		return permanent{fmt.Errorf("access denied (%s); check the credentials", status)}
	case code == http.StatusForbidden:
		return permanent{denial(status, name)}
	case code >= http.StatusInternalServerError || code == http.StatusRequestTimeout:
		return errors.New(status)
	}
	return permanent{fmt.Errorf("the server answered %s", status)}
}
