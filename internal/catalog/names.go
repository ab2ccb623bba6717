package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"h5fuse/internal/hdf5"
)

const (
	// MaxName is the longest name that Linux can show.
	MaxName = 255
	// keptBytes of a rewritten name leave room for the digest and for a view's suffix.
	keptBytes   = 200
	digestBytes = 8
)

// needsRewriting is true of ".." and of long names, and of some that only a damaged file holds.
func needsRewriting(name string) bool {
	return name == ".." || len(name) > MaxName || name == "" || name == "." || strings.Contains(name, "/")
}

// rewritten is the start of a name, "~", and a digest of the whole name and of the attempt, if any.
func rewritten(name string, attempt int) string {
	hashed := name
	if attempt > 0 {
		hashed = fmt.Sprintf("%s/%d", name, attempt)
	}
	digest := sha256.Sum256([]byte(hashed))
	start := strings.ToValidUTF8(name[:min(len(name), keptBytes)], "")
	return fmt.Sprintf("%s~%x", strings.ReplaceAll(start, "/", "_"), digest[:digestBytes])
}

func looksRewritten(name string) bool {
	return len(name) > 2*digestBytes && name[len(name)-2*digestBytes-1] == '~'
}

// names are a group's links, each under a distinct name. A real name never yields to a rewritten one.
type names struct {
	links     *hdf5.Links
	rewritten map[int]string
	places    map[string]int // of the rewritten
}

func newNames(links *hdf5.Links) *names {
	n := &names{links, map[int]string{}, map[string]int{}}
	attempts, previous := map[string]int{}, ""
	for i := range links.Len() {
		name := links.At(i).Name
		if name == previous || needsRewriting(name) {
			shown := n.freeName(name, attempts)
			n.rewritten[i] = shown
			n.places[shown] = i
		}
		previous = name
	}
	return n
}

// freeName goes on counting a name's attempts, so that many links with one name take no longer than others.
func (n *names) freeName(name string, attempts map[string]int) string {
	for {
		shown := rewritten(name, attempts[name])
		attempts[name]++
		if _, taken := n.find(shown); !taken {
			return shown
		}
	}
}

func (n *names) footprint() int64 { return n.links.Footprint() + 2*MaxName*int64(len(n.rewritten)) }

// at returns a link, and the name that it is shown by.
func (n *names) at(i int) (hdf5.Link, string) {
	link := n.links.At(i)
	return link, cmp.Or(n.rewritten[i], link.Name)
}

// find takes a name as it is shown.
func (n *names) find(shown string) (int, bool) {
	if i, found := n.places[shown]; found || needsRewriting(shown) {
		return i, found
	}
	return n.links.Find(shown)
}
