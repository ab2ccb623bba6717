package remote

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"h5fuse/internal/source"
)

var _ source.Bucket = (*Client)(nil)

// IsPrefix is true of a source that is a directory in a bucket.
func (c *Client) IsPrefix() bool { return c.rootName == "" }

// Top implements source.Bucket.
func (c *Client) Top() *source.Info { return c.describe("", fs.ModeDir|0o755, 0, time.Time{}) }

// describe gives what has no date the time of mounting.
func (c *Client) describe(name string, mode fs.FileMode, size int64, modified time.Time) *source.Info {
	return &source.Info{Name: c.service.display(name), Size: size, Modified: cmp.Or(modified, c.started), Remote: true, Mode: mode, UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}
}

// Stat implements source.Bucket. It asks for one byte, since the reply to a HEAD has no error code.
func (c *Client) Stat(ctx context.Context, name string) (*source.Info, error) {
	found, err := c.fetch(ctx, name, make([]byte, 1), 0, nil)
	if err != nil {
		return nil, err
	}
	return c.describe(name, 0o444, found.size, found.modified), nil
}

// List implements source.Bucket.
func (c *Client) List(ctx context.Context, start, token string, most int32) (page source.Page, _ error) {
	b := c.service.(*bucket)
	prefix := b.locate(start)
	isPartial := prefix != "" && !strings.HasSuffix(prefix, "/")
	if isPartial && b.listsWholePrefixes.Load() {
		return page, source.ErrPartialPrefix
	}
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: aws.String("/"), MaxKeys: &most, EncodingType: types.EncodingTypeUrl, RequestPayer: b.payer}
	if token != "" {
		input.ContinuationToken = &token
	}
	var output *s3.ListObjectsV2Output
	err := c.retry(ctx, false, func(ctx context.Context) error {
		refused, err := b.call(ctx, func(inRegion func(*s3.Options)) (err error) { //nolint:bodyclose // a refusal has no body
			output, err = b.client.ListObjectsV2(ctx, input, inRegion)
			return err
		})
		if refused == nil {
			return connectionError(err)
		}
		if isPartial && refused.StatusCode == http.StatusBadRequest && refused.Header.Get(errorCodeHeader) == "InvalidRequest" {
			b.listsWholePrefixes.Store(true)
		}
		return refusal(refused, false)
	})
	if source.IsRefused(err) && isPartial && b.listsWholePrefixes.Load() {
		return page, source.ErrPartialPrefix
	}
	if err != nil {
		return page, err
	}
	if aws.ToBool(output.IsTruncated) {
		if page.Next = aws.ToString(output.NextContinuationToken); page.Next == "" || page.Next == token {
			return page, errors.New("the server cuts a listing short, and gives no way to go on")
		}
	}
	add := func(key *string, mode fs.FileMode, size int64, modified time.Time) {
		name := aws.ToString(key)
		if output.EncodingType == types.EncodingTypeUrl {
			name, _ = url.QueryUnescape(name) // a malformed one is then no name at all
		}
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name = strings.TrimSuffix(prefix[strings.LastIndexByte(prefix, '/')+1:]+rest, "/")
			page.Entries = append(page.Entries, source.Listed{Base: name, Info: c.describe(start+rest, mode, size, modified)})
		}
	}
	for _, object := range output.Contents {
		add(object.Key, 0o644, aws.ToInt64(object.Size), aws.ToTime(object.LastModified))
	}
	for _, below := range output.CommonPrefixes {
		add(below.Prefix, fs.ModeDir|0o755, 0, time.Time{})
	}
	return page, nil
}
