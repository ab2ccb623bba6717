package h5fuse

import (
	"cmp"
	"fmt"
	"time"

	"h5fuse/internal/builtin"
	"h5fuse/internal/opened"
	"h5fuse/internal/source"
)

// Options are the flags of the command. The zero value of each is the command's default.
type Options struct {
	// CacheBytes is the memory for cached and prefetched data, SpillBytes the disk space for what
	// defeats that, and MaxChunkBytes the largest decoded chunk. A negative size means none.
	// The spill goes to a file system in memory only if SpillBytes is set.
	CacheBytes, SpillBytes, MaxChunkBytes int64
	// Workers is the number of chunks that are decoded at once.
	Workers int
	// StoredTypes serves numbers as the file stores them, and not little-endian in standard types.
	StoredTypes bool
	// FillMissing gives the fill value where a virtual dataset's source is missing, and not an error.
	// It also pads short external raw storage with zeros, and takes a server's plain 403 for a 404.
	FillMissing bool
	// Show are the suffixes of the views that listings include, such as "npy", or "all".
	Show []string

	// AllowExternal are further directories, or URLs, in which the source may name files.
	AllowExternal []string
	// Remap says where the files below a leading part of those names are now.
	Remap []Remap

	// Timeout is how long a server may stay silent before a request is tried again.
	Timeout time.Duration
	// EndpointURL is that of an S3 server other than AWS.
	EndpointURL string
	// NoSignRequest reads a public S3 bucket without credentials.
	NoSignRequest bool
	// RequesterPays accepts the charges of an S3 bucket that passes them on.
	RequesterPays bool
	// MaxRequests are under way to servers at most.
	MaxRequests int

	// Warn is told, from any goroutine, of problems that no call returns, such as why a link dangles.
	// It runs inside calls, so it must not wait for another call on the FS, or for Close.
	Warn func(path string, err error)
}

// Remap replaces Old, at the start of a name that a file holds, with New.
type Remap struct{ Old, New string }

func (o Options) settle() (opened.Options, error) {
	s := opened.Defaults()
	if o.Workers < 0 || o.Timeout < 0 || o.MaxRequests < 0 {
		return s, fmt.Errorf("none of Workers (%d), Timeout (%v) and MaxRequests (%d) may be negative", o.Workers, o.Timeout, o.MaxRequests)
	}
	e := &s.Engine
	e.CacheBytes, e.SpillBytes = max(0, cmp.Or(o.CacheBytes, e.CacheBytes)), max(0, cmp.Or(o.SpillBytes, e.SpillBytes))
	e.SpillDirs.AllowMemory = o.SpillBytes > 0
	e.MaxChunkBytes, e.Workers = max(0, cmp.Or(o.MaxChunkBytes, e.MaxChunkBytes)), cmp.Or(o.Workers, e.Workers)
	e.StoredTypes, e.FillMissing, s.Allowed = o.StoredTypes, o.FillMissing, o.AllowExternal
	s.Remote.Timeout, s.Remote.Endpoint, s.Remote.Unsigned = cmp.Or(o.Timeout, s.Remote.Timeout), o.EndpointURL, o.NoSignRequest
	s.Remote.MaxRequests, s.Remote.RequesterPays = cmp.Or(o.MaxRequests, s.Remote.MaxRequests), o.RequesterPays
	for _, remap := range o.Remap {
		s.Remaps = append(s.Remaps, source.Remap(remap))
	}
	for _, word := range o.Show {
		suffixes := builtin.SuffixesFor(word)
		if suffixes == nil {
			return s, fmt.Errorf("there is no view %q to show", word)
		}
		s.Show = append(s.Show, suffixes...)
	}
	if o.Warn != nil {
		s.Report = o.Warn
	}
	return s, nil
}
