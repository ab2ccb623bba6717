package tree

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"h5fuse/internal/hdf5"
)

const (
	maxName = 255
	// keptBytes of a rewritten name leave room for the digest and for a view's suffix.
	keptBytes   = 200
	digestBytes = 8
)

// needsRewriting is true of ".." and of long names, and of some that only a damaged file holds.
func needsRewriting(name string) bool {
	return name == ".." || len(name) > maxName || name == "" || name == "." || strings.Contains(name, "/")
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

// shownNames gives each link a distinct name. A real name never yields to a rewritten one.
func shownNames(links []hdf5.Link) []string {
	names := make([]string, len(links))
	taken := make(map[string]bool, len(links))
	for i, link := range links {
		if !needsRewriting(link.Name) && !taken[link.Name] {
			names[i], taken[link.Name] = link.Name, true
		}
	}
	attempts := map[string]int{}
	for i, link := range links {
		for ; names[i] == ""; attempts[link.Name]++ {
			if name := rewritten(link.Name, attempts[link.Name]); !taken[name] {
				names[i], taken[name] = name, true
			}
		}
	}
	return names
}
