package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"h5fuse/internal/fault"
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
	name
	tree   *Tree
	bucket source.Bucket
	path   string // empty, or with a slash at its end
}

// sighting is what is known of a name in a Prefix.
type sighting struct {
	info    *source.Info // nil if there is nothing to show
	absence error
	at      time.Time
}

func (s sighting) footprint() int64 { return nodeBytes }

func (s sighting) isOld() bool {
	return time.Since(s.at) > presenceLasts || s.info == nil && time.Since(s.at) > absenceLasts
}

// OpenPrefix makes sure that there is something to list.
func (t *Tree) OpenPrefix(ctx context.Context, bucket source.Bucket) (*Prefix, error) {
	page, err := bucket.List(ctx, "", "", 1)
	if err != nil {
		return nil, fmt.Errorf("it cannot be listed: %w", err)
	} else if len(page.Entries) == 0 && page.Next == "" {
		return nil, errors.New("no object has this prefix")
	}
	return &Prefix{name: rootName(bucket.Top()), tree: t, bucket: bucket}, nil
}

// Type implements Node.
func (p *Prefix) Type() fs.FileMode { return fs.ModeDir }

// Volatile implements Node.
func (p *Prefix) Volatile() bool { return true }

// Stat implements Node.
func (p *Prefix) Stat(context.Context) (Stat, error) { return p.groupStat(), nil }

// Lookup implements Dir.
func (p *Prefix) Lookup(ctx context.Context, name string) (Node, error) {
	return files{p, p.tree, &p.name}.lookUp(ctx, name)
}

func (p *Prefix) isDangling(string) bool { return true } // it has just been listed

func isFileName(name string) bool {
	return name != "." && fs.ValidPath(name) && len(name) <= maxName && !strings.ContainsAny(name, "/\x00")
}

func (p *Prefix) child(ctx context.Context, name string) (Node, error) {
	key := p.id.child(name, ID{})
	if !isFileName(name) {
		return nil, ErrNoEntry
	} else if s, ok := p.tree.sightings.Loaded(key); ok && s.isOld() {
		p.tree.sightings.Drop(key)
	}
	s, err := p.tree.sightings.Get(ctx, key, func(ctx context.Context) (s sighting, err error) {
		s.info, err = p.look(ctx, name)
		if source.IsRefused(err) { // which leaves open whether the name exists, and so whether its views do
			return s, fault.Mark(fault.Transient, err)
		}
		if s.at = time.Now(); errors.Is(err, ErrNoEntry) {
			s.absence, err = err, nil
		}
		return s, err
	})
	if s.info == nil {
		return nil, cmp.Or(err, s.absence)
	}
	return p.node(name, s.info), nil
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
		return nil, ErrNoEntry
	}
	file, err := p.bucket.Object(ctx, p.path+name, object)
	if err == nil {
		err = source.CheckSignature(ctx, file)
	}
	if errors.Is(err, source.ErrNotHDF5) {
		return nil, withoutSignature(name, object.Size, err)
	} else if err != nil {
		return nil, err
	}
	return object, nil
}

// findByListing returns the object or the prefix of that name. It returns nil if only a prefix can
// still have the name, and ErrNoEntry if nothing can.
func (p *Prefix) findByListing(ctx context.Context, name string) (*source.Info, error) {
	page, err := p.bucket.List(ctx, p.path+name, "", 1) // asking for a missing key itself may be denied
	if err != nil {
		return nil, err
	}
	if len(page.Entries) == 0 && page.Next == "" {
		return nil, ErrNoEntry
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
		return &Prefix{p.name.child(name, ID{}, info), p.tree, p.bucket, p.path + name + "/"}
	}
	return &fileRoot{name: p.name.child(name, ID{uint64(info.Size) + 1, uint64(info.Modified.UnixNano())}, info), tree: p.tree, open: func(ctx context.Context) (source.File, error) {
		file, err := p.bucket.Object(ctx, p.path+name, info)
		if errors.Is(err, fs.ErrNotExist) {
			p.tree.sightings.Drop(p.id.child(name, ID{}))
			return nil, reasonedAbsence{err}
		}
		return file, err
	}}
}

// listed notes what a page shows, so that looking it up costs nothing.
func (p *Prefix) listed(ctx context.Context, start, token string) (page source.Page, shown []source.Listed, err error) {
	page, err = p.bucket.List(ctx, p.path+start, token, listedAtOnce)
	page.Entries = slices.DeleteFunc(page.Entries, func(entry source.Listed) bool { return !isFileName(entry.Base) })
	for _, entry := range page.Entries {
		if !entry.Mode.IsDir() && !source.NamedAsHDF5(entry.Base) {
			continue
		}
		key := p.id.child(entry.Base, ID{})
		if s, _ := p.tree.sightings.Loaded(key); entry.Mode.IsDir() && source.NamedAsHDF5(entry.Base) && s.info != nil && !s.info.Mode.IsDir() && time.Since(s.at) < absenceLasts {
			continue // an object has just been listed with that name
		}
		p.tree.sightings.Drop(key)
		_, _ = p.tree.sightings.Get(ctx, key, func(context.Context) (sighting, error) { return sighting{info: entry.Info, at: time.Now()}, nil }) // a lookup can ask again
		shown = append(shown, entry)
	}
	return page, shown, err
}

func (p *Prefix) namesFrom(ctx context.Context, start string) (names []string, _ error) {
	for token := ""; ; {
		page, _, err := p.listed(ctx, start, token)
		if errors.Is(err, source.ErrPartialPrefix) {
			return p.namesFrom(ctx, "")
		}
		for _, entry := range page.Entries {
			names = append(names, entry.Base)
		}
		if token = page.Next; err != nil || token == "" {
			slices.Sort(names)
			return slices.Compact(names), err
		}
	}
}

// List implements Dir. Each page is one request, made when it is reached.
func (p *Prefix) List(context.Context) (Listing, error) {
	var tokens sync.Map  // by the number of the page that they lead to; empty past the end
	var firstOn sync.Map // the page of each prefix, which some servers repeat
	var fetch func(context.Context, int) ([]Entry, error)
	fetch = func(ctx context.Context, number int) (entries []Entry, _ error) {
		token, known := tokens.Load(number)
		if number == 0 {
			token = ""
		} else if !known { // a seek, in a directory that was opened anew
			for earlier := range number {
				if _, err := fetch(ctx, earlier); err != nil {
					return nil, err
				}
			}
			return fetch(ctx, number)
		} else if token == "" {
			return nil, io.EOF
		}
		page, shown, err := p.listed(ctx, "", token.(string))
		if err != nil {
			return nil, err
		}
		tokens.Store(number+1, page.Next)
		for _, entry := range shown {
			if entry.Mode.IsDir() {
				if first, _ := firstOn.LoadOrStore(entry.Base, number); first != number {
					continue
				}
			}
			entries = files{p, p.tree, &p.name}.appendWithViews(ctx, entries, Entry{entry.Base, p.node(entry.Base, entry.Info)}, nil)
		}
		return entries, nil
	}
	return Listing{math.MaxInt32, fetch}, nil
}
