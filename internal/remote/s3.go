package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"h5fuse/internal/fault"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// firstRegion is tried when none is configured. S3 answers with the bucket's own.
const firstRegion = "us-east-1"

// bucket is a service over S3.
type bucket struct {
	client    *s3.Client
	transport *http.Transport
	name, key string
	payer     types.RequestPayer
	region    atomic.Pointer[string]
	keys      *keyring // nil if requests are not signed
	// listsWholePrefixes is set once the bucket has refused a prefix that does not end in a slash.
	listsWholePrefixes atomic.Bool
}

func newBucket(ctx context.Context, object string, options Options, c *Client) (*bucket, error) {
	b := &bucket{}
	if b.name, b.key, _ = strings.Cut(object, "/"); b.name == "" || strings.Contains(b.name, "@") || strings.Contains(b.name, ":") && strings.Contains(b.key, "@") {
		return nil, errors.New("want s3://BUCKET/KEY or s3://BUCKET/PREFIX/, with credentials in the AWS variables or a profile")
	}
	load := func(ctx context.Context) (aws.Config, error) {
		return config.LoadDefaultConfig(ctx, config.WithDefaultRegion(firstRegion), config.WithLogger(logging.Nop{}),
			config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(c.tune)))
	}
	settings, err := load(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot load the AWS settings: %w", err)
	}
	if endpoint := cmp.Or(options.Endpoint, aws.ToString(settings.BaseEndpoint)); endpoint != "" {
		if parsed, err := url.Parse(endpoint); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, errors.New("the S3 endpoint must be a URL that starts with http:// or https://")
		}
	}
	if options.RequesterPays {
		b.payer = types.RequestPayerRequester
	}
	if options.Unsigned && options.RequesterPays {
		return nil, errors.New("a requester who pays must sign the requests")
	} else if options.Unsigned {
		settings.Credentials = aws.AnonymousCredentials{}
	} else if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		// The cause is left out: it may quote what a credential process printed.
		return nil, fault.Advise(errors.New("no usable AWS credentials; set AWS_PROFILE or AWS_ACCESS_KEY_ID"), fault.SendUnsigned, "")
	} else {
		b.keys = &keyring{load: load, provider: settings.Credentials}
		settings.Credentials = b.keys
	}
	// The SDK's client hides its transport, so keep its rule for redirects over one that we can reach.
	built := settings.HTTPClient.(*awshttp.BuildableClient) // ours, with any AWS_CA_BUNDLE added
	b.transport = built.GetTransport()
	settings.HTTPClient = &http.Client{Transport: c.paced(b.transport), CheckRedirect: built.Freeze().(*http.Client).CheckRedirect}
	b.region.Store(&settings.Region)
	b.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		if options.Endpoint != "" {
			o.BaseEndpoint = &options.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil // other servers seldom have a host name for each bucket
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.Credentials, o.HTTPSignerV4 = settings.Credentials, portableSigner{o.HTTPSignerV4}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return b, nil
}

func (b *bucket) locate(name string) string {
	if name == "" {
		return b.key
	}
	return beside(b.key, name)
}

func (b *bucket) display(name string) string { return "s3://" + b.name + "/" + b.locate(name) }

func (b *bucket) closeIdleConnections() { b.transport.CloseIdleConnections() }

func (b *bucket) get(ctx context.Context, name, byteRange, etag string) (*http.Response, error) {
	input := &s3.GetObjectInput{Bucket: &b.name, Key: aws.String(b.locate(name)), Range: &byteRange, RequestPayer: b.payer}
	if etag != "" {
		input.IfMatch = &etag
	}
	var output *s3.GetObjectOutput
	if refused, err := b.call(ctx, func(inRegion func(*s3.Options)) (err error) {
		output, err = b.client.GetObject(ctx, input, inRegion)
		return err
	}); refused != nil || err != nil {
		return refused, err
	}
	response := *awsmiddleware.GetRawResponse(output.ResultMetadata).(*smithyhttp.Response).Response
	response.Body = output.Body
	return &response, nil
}

// call returns the reply if that is a refusal. It tries once more if the credentials have been renewed.
func (b *bucket) call(ctx context.Context, request func(func(*s3.Options)) error) (*http.Response, error) {
	region, started := *b.region.Load(), time.Now()
	inRegion := func(o *s3.Options) { o.Region = region }
	refused, err := b.refusalIn(request(inRegion), region)
	if refused != nil && b.keys != nil && blamesKeys(refused) && b.keys.renewedSince(ctx, started) {
		return b.refusalIn(request(inRegion), region)
	}
	return refused, err
}

func (b *bucket) refusalIn(err error, region string) (*http.Response, error) {
	var refused *smithyhttp.ResponseError
	if !errors.As(err, &refused) || refused.Response == nil || refused.HTTPStatusCode() < http.StatusMultipleChoices {
		return nil, err
	}
	if actual := refused.Response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
		b.region.Store(&actual)
		return nil, fmt.Errorf("the bucket is in region %s", actual) // and the next attempt goes there
	}
	// Of S3's explanation only the code is kept, as the rest may quote the key and the signature.
	response := &http.Response{StatusCode: refused.HTTPStatusCode(), Header: refused.Response.Header, Body: http.NoBody}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the connection was cut") // and the code is lost with it
	}
	if code := codeOf(err); code != "" {
		response.Header.Set(errorCodeHeader, code)
	}
	return response, nil
}

// codeOf is empty if the server gave no code. The SDK then makes one up.
func codeOf(err error) string {
	explained, ok := errors.AsType[smithy.APIError](err)
	if !ok || explained.ErrorCode() == "Forbidden" || explained.ErrorCode() == "UnknownError" {
		return ""
	}
	return explained.ErrorCode()
}
