package source

import (
	"context"
	"errors"
)

// ErrPartialPrefix is how an S3 directory bucket refuses to list the names that start alike.
var ErrPartialPrefix = errors.New("the bucket lists only prefixes that end in a slash")

// Bucket is a remote source that can be listed. Its names are relative to the source's prefix.
type Bucket interface {
	Top() *Info
	// List has some of the names that start so, up to their next slash. The token is empty at first.
	List(ctx context.Context, start, token string, most int32) (Page, error)
	// Stat describes an object as it is now, without a listing.
	Stat(ctx context.Context, name string) (*Info, error)
	// Object opens anew what is listed with another size or date than before.
	Object(ctx context.Context, name string, listed *Info) (File, error)
}

// Page is a part of a listing.
type Page struct {
	Entries []Listed
	Next    string // the token for the rest, if there is any
}

// Listed is an object or a prefix. Its name need not be a valid one for a file.
type Listed struct {
	Base string
	*Info
}
