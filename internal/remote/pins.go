package remote

import (
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

const (
	// maxPins take about 13 MiB.
	maxPins = 400_000
	// maxListedPins leaves the rest to the files that other files name, which cannot do without a pin.
	maxListedPins = 100_000
)

var (
	errTooManyFiles = fault.New(fault.Transient, fmt.Sprintf("the limit of %d remote files in one source is reached; mount it again", maxPins))
	errNotAsListed  = source.Changed{Reason: "the object has changed since it was listed; list its directory again"}
)

// A digest stands for a name, a version or a listing. It is never 0.
type digest uint64

var digestSeed = maphash.MakeSeed()

func digestOf[T comparable](value T) digest { return digest(maphash.Comparable(digestSeed, value) | 1) }

// digest leaves out the date beside a strong ETag, as differsFrom does.
func (v version) digest() digest {
	type identity struct {
		etag           string
		size, modified int64
	}
	if v.hasStrongETag() {
		return digestOf(identity{etag: v.etag, size: v.size})
	}
	return digestOf(identity{etag: v.etag, size: v.size, modified: v.modified.UnixNano()})
}

// isListedAs allows for a listing's date being finer than that of a reply.
func (v version) isListedAs(listed version) bool {
	return v.size == listed.size && (v.modified.IsZero() || v.modified.Sub(listed.modified).Abs() < time.Second)
}

// pins remember which version each name first led to, long after the client has forgotten the file.
// Otherwise a file that was replaced meanwhile would be opened again as if it were the old one.
// No pin is ever evicted. They are safe for concurrent use.
type pins struct {
	limit, listedLimit int

	mu     sync.Mutex
	byName map[digest]pin
	listed int // how many were added by checkListed
}

type pin struct {
	version digest
	listing digest // 0 if the file has not been opened from a listing
}

func newPins() *pins {
	return &pins{limit: maxPins, listedLimit: maxListedPins, byName: map[digest]pin{}}
}

func (p *pins) has(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, pinned := p.byName[digestOf(name)]
	return pinned
}

// checkNamed pins a file that the user or another file has named, or fails if it has changed.
func (p *pins) checkNamed(name string, found version) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := digestOf(name)
	earlier, pinned := p.byName[key]
	if pinned && earlier.version != found.digest() {
		return source.ErrStale
	}
	if pinned {
		return nil
	}
	if len(p.byName) >= p.limit {
		return errTooManyFiles
	}
	p.byName[key] = pin{version: found.digest()}
	return nil
}

// checkListed is checkNamed for an object from a listing. A listing with another size or date moves the
// pin. Once there is no room for a pin, the listing itself says which version is meant.
func (p *pins) checkListed(name string, found, listed version) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := digestOf(name)
	now := pin{version: found.digest(), listing: listed.digest()}
	earlier, pinned := p.byName[key]
	hasRoom := p.listed < p.listedLimit && len(p.byName) < p.limit
	isRelisted := earlier.listing != 0 && earlier.listing != now.listing
	mayHaveBeenSeen := earlier.listing == 0 && !hasRoom
	if (isRelisted || mayHaveBeenSeen) && !found.isListedAs(listed) {
		return errNotAsListed
	}
	if pinned && !isRelisted && earlier.version != now.version {
		earlier.listing = now.listing // so that the next change moves the pin
		p.byName[key] = earlier
		return source.ErrStale
	}
	if !pinned && !hasRoom {
		return nil
	}
	if !pinned {
		p.listed++
	}
	p.byName[key] = now
	return nil
}
