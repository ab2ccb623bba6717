package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"h5fuse/internal/fault"
)

// Use is what a file names another for.
type Use uint8

// The uses.
const (
	LinkTarget Use = iota
	VirtualSource
	RawStorage
	member
)

var prefixVariables = map[Use]string{LinkTarget: "HDF5_EXT_PREFIX", VirtualSource: "HDF5_VDS_PREFIX", RawStorage: "HDF5_EXTFILE_PREFIX"}

// OwnFile is the name by which a virtual dataset means the file that holds it.
const OwnFile = "."

// origin, at the start of a prefix, stands for the directory of the file that holds the name.
const origin = "${ORIGIN}"

var urlScheme = regexp.MustCompile(`^(?i:https?|s3)://`)

// IsURL reports whether a name is that of a remote file.
func IsURL(name string) bool { return urlScheme.MatchString(name) }

// Remap replaces a leading part of the names that files hold.
type Remap struct{ Old, New string }

// Server is where a remote source lies. A location on it is a path relative to the source's
// directory, whereas a local one is always absolute.
type Server interface {
	// Locate turns a URL into a location.
	Locate(url string) (string, error)
	// Open opens a file below the source's directory, or below one of the allowed locations.
	Open(ctx context.Context, location string, allowed []string) (File, error)
}

// Finder finds the files that other files name.
type Finder struct {
	scope    *Scope
	server   Server // nil for a local source
	remaps   []Remap
	prefixes map[Use][]string
	allowed  []string
	// deniedIsMissing takes a 403 that may stand for a 404 for one.
	deniedIsMissing bool
}

// NewFinder reads libhdf5's prefix variables with getenv. The URLs are further directories of the
// server in which files may be named.
func NewFinder(scope *Scope, server Server, urls []string, remaps []Remap, getenv func(string) string) (*Finder, error) {
	f := &Finder{scope: scope, server: server, prefixes: map[Use][]string{}}
	for _, url := range urls {
		location, err := f.locate(url)
		if err != nil {
			return nil, fault.Advise(err, fault.CorrectAllowed, "")
		}
		f.allowed = append(f.allowed, location)
	}
	for _, remap := range remaps {
		location, err := f.locate(remap.New)
		if err == nil && path.IsAbs(location) {
			_, err = RealPath(location)
		}
		if err != nil {
			return nil, fault.Advise(err, fault.CorrectRemap, "")
		}
		f.remaps, f.allowed = append(f.remaps, Remap{normalized(remap.Old), location}), append(f.allowed, location)
	}
	slices.SortStableFunc(f.remaps, func(a, b Remap) int { return cmp.Compare(len(b.Old), len(a.Old)) })
	for use, variable := range prefixVariables {
		prefixes := []string{getenv(variable)}
		if use != RawStorage && !IsURL(prefixes[0]) {
			prefixes = filepath.SplitList(prefixes[0])
		}
		for _, prefix := range prefixes {
			location, err := f.locate(prefix)
			if strings.HasPrefix(prefix, origin) {
				f.prefixes[use] = append(f.prefixes[use], prefix)
			} else if err == nil && prefix != "" { // a URL may be meant for another source
				f.prefixes[use] = append(f.prefixes[use], location)
			}
		}
	}
	return f, nil
}

// TakeDeniedAsMissing lets a search pass over a file that a server denies as it would a missing one.
// Call it before the finder is shared.
func (f *Finder) TakeDeniedAsMissing() { f.deniedIsMissing = true }

// locate makes a location of a place that the user named.
func (f *Finder) locate(place string) (string, error) {
	switch {
	case f.server == nil && IsURL(place):
		return "", errors.New("a local source cannot name remote files")
	case f.server == nil:
		return filepath.Abs(place)
	case IsURL(place):
		return f.server.Locate(place)
	}
	return path.Clean(place), nil
}

// A candidate is a location at which a name may be found.
type candidate struct {
	location string
	// tail is the part of the name that led here, if its start was dropped.
	tail string
}

func normalized(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// tailsOf returns the trailing parts of a normalized name, longest first.
func tailsOf(name string) (tails []string) {
	for i := range len(name) - 1 {
		if tail := name[i+1:]; name[i] == '/' && !Within("..", tail) {
			tails = append(tails, tail)
		}
	}
	return tails
}

func (f *Finder) prefixesFor(holder *Info, use Use) []string {
	prefixes := slices.Clone(f.prefixes[use])
	for i, prefix := range prefixes {
		if rest, relative := strings.CutPrefix(prefix, origin); relative {
			prefixes[i] = path.Join(path.Dir(holder.locations[0]), rest)
		}
	}
	return prefixes
}

// candidates are in the order of docs/semantics.md.
func (f *Finder) candidates(holder *Info, use Use, name string) (all []candidate) {
	clean := normalized(name)
	for _, remap := range f.remaps {
		if Within(remap.Old, clean) {
			all = append(all, candidate{location: path.Join(remap.New, clean[len(remap.Old):])})
		} else if remap.Old == "." && !path.IsAbs(clean) {
			all = append(all, candidate{location: path.Join(remap.New, clean)})
		}
	}
	if path.IsAbs(name) && !holder.Remote {
		all = append(all, candidate{location: name})
	}
	for _, prefix := range f.prefixesFor(holder, use) {
		if !path.IsAbs(clean) {
			all = append(all, candidate{location: path.Join(prefix, clean)})
		} else if use != RawStorage {
			all = append(all, candidate{location: path.Join(prefix, path.Base(clean)), tail: path.Base(clean)})
		}
	}
	for _, own := range holder.locations {
		if !path.IsAbs(name) && (!holder.Remote || !strings.Contains(name, `\`)) {
			// Not cleaned, since ".." after a symlink leads to the parent of its target.
			all = append(all, candidate{location: path.Dir(own) + "/" + name})
		}
		if !path.IsAbs(clean) && strings.Contains(name, `\`) {
			all = append(all, candidate{location: path.Dir(own) + "/" + clean})
		}
	}
	for _, tail := range tailsOf(clean) {
		for _, own := range holder.locations {
			all = append(all, candidate{location: path.Join(path.Dir(own), tail), tail: tail})
		}
	}
	return all
}

// Find opens the file that holder means by a name. Its other names may be nil if it has none.
func (f *Finder) Find(ctx context.Context, holder File, use Use, name string, others NamesFunc) (File, error) {
	file, tail, err := f.search(ctx, holder.Info(), use, name)
	if err != nil || tail == "" || others == nil {
		return file, err
	}
	if err := f.checkNamesakes(ctx, holder, match{name, tail, file}, others); err != nil {
		return nil, err
	}
	return file, nil
}

// search ends at the first candidate that exists or may exist, even if that is refused: a namesake
// further on would hold other data.
func (f *Finder) search(ctx context.Context, holder *Info, use Use, name string) (_ File, tail string, err error) {
	allowed := append(f.prefixesFor(holder, use), f.allowed...)
	candidates := f.candidates(holder, use, name)
	missing := notFound{name: name}
	for i, c := range candidates {
		file, err := f.open(ctx, holder, c.location, allowed)
		switch {
		case isAbsent(err):
			continue
		case mayBeMissing(err) && f.deniedIsMissing:
			missing.denied = true
			continue
		case mayBeMissing(err) && (use == VirtualSource || i < len(candidates)-1):
			// Only a virtual dataset can do without the file. The others gain only if the search has further to go.
			err = fault.Advise(err, fault.TakeDeniedAsMissing, "")
		case errors.Is(err, ErrOutside):
			err = fault.Advise(err, fault.RemapToCopy, "")
		}
		return file, c.tail, err
	}
	return nil, "", fault.Advise(missing, fault.Remap, "")
}

func (f *Finder) open(ctx context.Context, holder *Info, location string, allowed []string) (File, error) {
	if !path.IsAbs(location) {
		return f.server.Open(ctx, location, allowed)
	}
	round := holder.derived.round
	if round != nil {
		round.follower.named.watch(f.scope, location)
	} else if f.scope.pinned == nil { // a directory shows changes
		holder.derived.named.watch(f.scope, location)
	}
	local, err := f.scope.Open(location, allowed...)
	if err != nil {
		return nil, err
	} else if round != nil {
		return round.of(local), nil
	}
	return local, nil
}

type notFound struct {
	name   string
	denied bool // a 403 was taken for a 404
}

func (n notFound) Error() string {
	if n.denied {
		return n.name + " is not found, or access to it is denied (HTTP 403 Forbidden)"
	}
	return n.name + " is not found"
}

func (notFound) Is(target error) bool { return target == fs.ErrNotExist }
