package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
)

const (
	// listedAtOnce is the most that S3 gives in one reply.
	listedAtOnce = 1000
	// These spare the server the repeated lookups of one path.
	absenceLasts, presenceLasts = 5 * time.Second, time.Minute
)

// Prefix is a directory in a bucket. It lists by suffix, and opens an object only when that is entered or
// looked up unlisted.
type Prefix struct {
	location
	catalog *Catalog
	bucket  source.Bucket
	path    string // empty, or with a slash at its end
}

// bucketLookup is what a server last said of a name in a Prefix.
type bucketLookup struct {
	info    *source.Info // nil if there is nothing to show
	absence error
	at      time.Time
}

func (l bucketLookup) isFresh() bool {
	if l.info == nil {
		return time.Since(l.at) <= absenceLasts
	}
	return time.Since(l.at) <= presenceLasts
}

// OpenPrefix makes sure that there is something to list.
func (c *Catalog) OpenPrefix(ctx context.Context, bucket source.Bucket) (*Prefix, error) {
	page, err := bucket.List(ctx, "", "", 1)
	if err != nil {
		return nil, fmt.Errorf("it cannot be listed: %w", err)
	}
	if len(page.Entries) == 0 && page.Next == "" {
		return nil, errors.New("no object has this prefix")
	}
	return &Prefix{location: rootLocation(bucket.Top()), catalog: c, bucket: bucket}, nil
}

// Kind implements Group.
func (p *Prefix) Kind() GroupKind { return Directory }

// Volatile implements Node.
func (p *Prefix) Volatile() bool { return true }

func isFileName(name string) bool {
	return name != "." && fs.ValidPath(name) && len(name) <= MaxName && !strings.ContainsAny(name, "/\x00")
}

// Child implements Group.
func (p *Prefix) Child(ctx context.Context, name string) (Node, error) {
	if !isFileName(name) {
		return nil, fault.ErrAbsent
	}
	found, err := p.catalog.lookups.Fresh(ctx, p.key.With(name), bucketLookup.isFresh, func(ctx context.Context) (bucketLookup, error) {
		info, err := p.look(ctx, name)
		if source.IsRefused(err) { // which leaves open whether the name exists, and so whether its views do
			return bucketLookup{}, fault.Mark(fault.Transient, err)
		}
		if fault.IsAbsent(err) {
			return bucketLookup{absence: err, at: time.Now()}, nil
		}
		return bucketLookup{info: info, at: time.Now()}, err
	})
	if err != nil {
		return nil, err
	}
	if found.info == nil {
		return nil, found.absence
	}
	return p.node(name, found.info), nil
}

// look prefers what a listing would show, where an object and a prefix have one name.
func (p *Prefix) look(ctx context.Context, name string) (*source.Info, error) {
	object, err := p.findByListing(ctx, name)
	if errors.Is(err, source.ErrPartialPrefix) {
		object, err = p.findByKey(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	if object != nil && (object.Mode.IsDir() || source.NamedAsHDF5(name)) {
		return object, nil
	}
	below, err := p.bucket.List(ctx, p.path+name+"/", "", 1)
	if err != nil {
		return nil, err
	}
	if len(below.Entries) > 0 || below.Next != "" {
		return p.origin, nil
	}
	if object == nil {
		return nil, fault.ErrAbsent
	}
	file, err := p.bucket.Object(ctx, p.path+name, object)
	if err == nil {
		err = source.CheckSignature(ctx, file)
	}
	if errors.Is(err, source.ErrNotHDF5) {
		return nil, withoutSignature(name, object.Size, err)
	}
	if err != nil {
		return nil, err
	}
	return object, nil
}

// findByListing returns the object or the prefix of that name. It returns nil if only a prefix can
// still have the name, and fault.ErrAbsent if nothing can.
func (p *Prefix) findByListing(ctx context.Context, name string) (*source.Info, error) {
	page, err := p.bucket.List(ctx, p.path+name, "", 1) // asking for a missing key itself may be denied
	if err != nil {
		return nil, err
	}
	if len(page.Entries) == 0 && page.Next == "" {
		return nil, fault.ErrAbsent
	}
	if len(page.Entries) > 0 && page.Entries[0].Base == name {
		return page.Entries[0].Info, nil
	}
	page, err = p.bucket.List(ctx, p.path+name, "", listedAtOnce) // some servers put prefixes first
	if err != nil {
		return nil, err
	}
	for _, entry := range page.Entries {
		if entry.Base == name && !entry.Mode.IsDir() {
			return entry.Info, nil
		}
	}
	return nil, nil
}

// findByKey returns nil if there is no object of that name.
func (p *Prefix) findByKey(ctx context.Context, name string) (*source.Info, error) {
	object, err := p.bucket.Stat(ctx, p.path+name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return object, err
}

func (p *Prefix) node(name string, info *source.Info) Node {
	if info.Mode.IsDir() {
		return &Prefix{p.child(name, key.Key{}, info), p.catalog, p.bucket, p.path + name + "/"}
	}
	open := func(ctx context.Context) (source.File, error) {
		file, err := p.bucket.Object(ctx, p.path+name, info)
		if errors.Is(err, fs.ErrNotExist) {
			p.catalog.lookups.Drop(p.key.With(name))
			return nil, fault.Absent("%w", err)
		}
		return file, err
	}
	version := key.Key{}.WithNumbers(info.Size, info.Modified.UnixNano())
	return &File{location: p.child(name, version, info), catalog: p.catalog, open: open}
}
