package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/webdav"

	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/tree"
)

// The WebDAV library wants all the names of a listing at once. So only a few listings at a time may exceed
// shortListing, only one mediumListing, and none maxListing.
const shortListing, mediumListing, maxListing, mediumListings = 1 << 10, 1 << 15, 1 << 20, 8

// listingTurns has a semaphore for each length that only so many listings may exceed at once.
type listingTurns map[int]chan struct{}

func newListingTurns() listingTurns {
	return listingTurns{shortListing: make(chan struct{}, mediumListings), mediumListing: make(chan struct{}, 1)}
}

var (
	errDeepListing = refusal{http.StatusForbidden, "a listing needs the header Depth, with 0 or 1"}
	errLongListing = refusal{http.StatusForbidden, fmt.Sprintf("a WebDAV listing can have %d names at most; list a slice", maxListing)}
)

func (q *request) propfind(ctx context.Context) error {
	files := &davFiles{request: q}
	target, err := files.infoOf(ctx, q.path)
	if err != nil {
		return err
	}
	switch depth := q.Header.Get("Depth"); {
	case !target.IsDir() || depth == "0":
	case depth == "1":
		defer files.endListing()
		if err := files.list(ctx, target.node.(tree.Dir)); err != nil {
			return err
		}
	default:
		return errDeepListing
	}

	var failure error
	handler := webdav.Handler{
		Prefix:     q.server.secret.prefix(),
		FileSystem: files,
		LockSystem: q.server.locks,
		Logger:     func(_ *http.Request, err error) { failure = err },
	}
	handler.ServeHTTP(q.reply, q.Request)
	if failure != nil && q.reply.status == http.StatusBadRequest {
		return refusal{http.StatusBadRequest, "this is no valid PROPFIND request: " + failure.Error()}
	}
	return fault.Required(failure)
}

// davFiles is the tree as the WebDAV library sees it during one PROPFIND.
type davFiles struct {
	readOnly
	request *request
	names   []listedName
	turns   []chan struct{} // that the listing holds
	// latest spares the lookups of a name that the library asks about three times.
	latest *davInfo
}

// list leaves out the soft links that lead nowhere or back up, since WebDAV has no links and clients walk all that they see.
func (f *davFiles) list(ctx context.Context, dir tree.Dir) error {
	listing, err := dir.List(ctx)
	if err != nil {
		return err
	}
	above, err := f.ancestors(ctx)
	if err != nil {
		return err
	}
	for entry, err := range listing.All(ctx) {
		if err != nil {
			return err
		}
		if _, isLink := entry.Node.(tree.Link); isLink {
			target, err := f.request.find(ctx, path.Join(f.request.path, entry.Name))
			if fault.IsAbsent(err) && !errors.Is(err, tree.ErrUnresolved) || err == nil && slices.Contains(above, target.ID()) {
				continue
			}
		}
		if err := f.makeRoom(ctx); err != nil {
			return err
		}
		f.names = append(f.names, listedName{entry.Name})
	}
	return nil
}

// ancestors are the directories on the way to the listed one, and that itself.
func (f *davFiles) ancestors(ctx context.Context) (ids []key.Key, _ error) {
	walked := ""
	for name := range strings.SplitSeq(strings.TrimSuffix(f.request.path, "/"), "/") {
		walked += name + "/"
		node, err := f.request.find(ctx, walked)
		if err != nil {
			return nil, err
		}
		ids = append(ids, node.ID())
	}
	return ids, nil
}

func (f *davFiles) makeRoom(ctx context.Context) error {
	if len(f.names) == maxListing {
		return errLongListing
	}
	turn := f.request.server.listingTurns[len(f.names)]
	if turn == nil {
		return nil
	}
	select {
	case turn <- struct{}{}:
		f.turns = append(f.turns, turn)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *davFiles) endListing() {
	for _, turn := range f.turns {
		<-turn
	}
}

func (f *davFiles) infoOf(ctx context.Context, name string) (*davInfo, error) {
	if f.latest != nil && f.latest.path == name {
		return f.latest, nil
	}
	node, err := f.request.find(ctx, name)
	if errors.Is(err, tree.ErrUnresolved) { // listed as a file that fails, so that no copy can lack its data unnoticed
		return &davInfo{name, f.request.server.options.Root, tree.Stat{Size: 1}}, nil
	}
	if err != nil {
		return nil, err
	}
	stat, err := tree.ExactStat(ctx, node)
	if err != nil {
		return nil, err
	}
	f.latest = &davInfo{name, node, stat}
	return f.latest, nil
}

// Stat hides the kind of an error, since the library would leave the name out without a word for some kinds.
func (f *davFiles) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	info, err := f.infoOf(ctx, name)
	if err != nil {
		return nil, fault.Of(fmt.Errorf("%s: %w", name, err))
	}
	return info, nil
}

func (f *davFiles) OpenFile(ctx context.Context, name string, _ int, _ fs.FileMode) (webdav.File, error) {
	info, err := f.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return davFile{info: info, names: f.names}, nil
}
