package catalog

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"h5fuse/internal/source"
)

// listPage makes one request. It notes what the page shows, so that looking that up costs nothing.
func (p *Prefix) listPage(ctx context.Context, prefix, token string) (page source.Page, shown []source.Listed, err error) {
	page, err = p.bucket.List(ctx, p.path+prefix, token, listedAtOnce)
	page.Entries = slices.DeleteFunc(page.Entries, func(entry source.Listed) bool { return !isFileName(entry.Base) })
	for _, entry := range page.Entries {
		if !entry.Mode.IsDir() && !source.NamedAsHDF5(entry.Base) {
			continue
		}
		if entry.Mode.IsDir() && p.hasJustListedObject(entry.Base) {
			continue
		}
		k := p.key.With(entry.Base)
		p.catalog.lookups.Drop(k)
		_, _ = p.catalog.lookups.Get(ctx, k, func(context.Context) (bucketLookup, error) { // a lookup can ask again
			return bucketLookup{info: entry.Info, at: time.Now()}, nil
		})
		shown = append(shown, entry)
	}
	return page, shown, err
}

// hasJustListedObject finds out whether a prefix must give way to an HDF5 file of the same name.
func (p *Prefix) hasJustListedObject(name string) bool {
	known, _ := p.catalog.lookups.Loaded(p.key.With(name))
	return source.NamedAsHDF5(name) && known.info != nil && !known.info.Mode.IsDir() && time.Since(known.at) < absenceLasts
}

// Names implements Group.
func (p *Prefix) Names(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	token := ""
	for {
		page, _, err := p.listPage(ctx, prefix, token)
		if errors.Is(err, source.ErrPartialPrefix) {
			return p.Names(ctx, "")
		}
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Entries {
			names = append(names, entry.Base)
		}
		if page.Next == "" {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
		token = page.Next
	}
}

// List implements Group. Each page is one request, made when it is reached.
func (p *Prefix) List(context.Context) (Listing, error) {
	listing := &prefixListing{prefix: p}
	listing.tokens.Store(0, "")
	// A listing shows only names with HDF5's suffixes, and other names could only be found by asking.
	hasNot := func(context.Context, string) bool { return false }
	return Listing{math.MaxInt32, listing.page, hasNot}, nil
}

type prefixListing struct {
	prefix     *Prefix
	tokens     sync.Map // by the number of the page that they lead to; empty past the end
	firstPages sync.Map // the number of the page on which each prefix came first; some servers repeat them
}

func (l *prefixListing) page(ctx context.Context, number int) ([]Entry, error) {
	token, err := l.tokenOf(ctx, number)
	if err != nil {
		return nil, err
	}
	if token == "" && number > 0 {
		return nil, io.EOF
	}
	page, shown, err := l.prefix.listPage(ctx, "", token)
	if err != nil {
		return nil, err
	}
	l.tokens.Store(number+1, page.Next)
	var entries []Entry
	for _, entry := range shown {
		if entry.Mode.IsDir() {
			if first, _ := l.firstPages.LoadOrStore(entry.Base, number); first != number {
				continue
			}
		}
		entries = append(entries, Entry{entry.Base, l.prefix.node(entry.Base, entry.Info)})
	}
	return entries, nil
}

// tokenOf fetches the earlier pages after a seek, in a directory that was opened anew.
func (l *prefixListing) tokenOf(ctx context.Context, number int) (string, error) {
	if token, known := l.tokens.Load(number); known {
		return token.(string), nil
	}
	for earlier := range number {
		if _, err := l.page(ctx, earlier); err != nil {
			return "", err
		}
	}
	token, _ := l.tokens.Load(number)
	return token.(string), nil
}
