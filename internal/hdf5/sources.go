package hdf5

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

const (
	// MaxVirtualDepth is how deep virtual datasets may be each other's sources. Real ones stop at 2 or 3.
	MaxVirtualDepth = 8
	// MaxMappings bounds what a name pattern may expand to.
	MaxMappings = 1 << 20
)

// UnlimitedAxis is the one along which a selection grows with its dataset, or -1.
func (s Selection) UnlimitedAxis() int {
	return slices.IndexFunc(s.Stripes, func(stripe Stripe) bool { return stripe.Count == Unlimited || stripe.Block == Unlimited })
}

// IsSeries reports whether each block of the mapping has a source of its own, numbered by %b.
func (m Mapping) IsSeries() bool {
	return m.Virtual.UnlimitedAxis() >= 0 && m.Source.UnlimitedAxis() < 0
}

// SourceName names a source of a virtual dataset. File is "." for the dataset's own.
type SourceName struct{ File, Path string }

func (n SourceName) String() string { return n.File + ":" + n.Path }

// SourceOf names the source of a block of the mapping.
func (m Mapping) SourceOf(block int64) SourceName {
	return SourceName{source.ExpandSeries(m.File, block), source.ExpandSeries(m.Path, block)}
}

// Sources finds the sources of one virtual dataset.
type Sources struct {
	resolver *Resolver
	dataset  Ref
}

// Sources opens nothing yet, and never holds the dataset's mappings.
func (r *Resolver) Sources(dataset Ref) *Sources { return &Sources{r, dataset} }

// Find returns the source of a block of a mapping. The error is fs.ErrNotExist if that is missing.
func (s *Sources) Find(ctx context.Context, m Mapping, block int64) (Ref, error) {
	file, err := s.findFile(ctx, m, block)
	if err != nil {
		return Ref{}, err
	}
	path := "/" + strings.TrimPrefix(m.SourceOf(block).Path, "/")
	place, err := s.resolver.Follow(ctx, Place{Ref: Ref{File: file}}, Link{Kind: SoftLink, Path: path})
	return place.Ref, err
}

func (s *Sources) findFile(ctx context.Context, m Mapping, block int64) (source.File, error) {
	holder, name := s.dataset.File, m.SourceOf(block).File
	if name == source.OwnFile {
		return holder, nil
	}
	if m.IsSeries() {
		return s.resolver.finder.FindInSeries(ctx, holder, m.File, block, s.resolver.namesIn(holder))
	}
	return s.resolver.finder.Find(ctx, holder, source.VirtualSource, name, s.resolver.namesIn(holder))
}

// SourceStatus is where a source was found, or why it was not.
type SourceStatus struct {
	SourceName
	Found Ref
	Err   error
}

// All looks for each distinct source. A series ends before its first missing one.
func (s *Sources) All(ctx context.Context) (all []SourceStatus, _ error) {
	storage, err := s.resolver.Storage(ctx, s.dataset)
	if err != nil {
		return nil, err
	}
	seen := map[SourceName]bool{}
	for _, m := range storage.Mappings {
		for block := int64(0); !seen[m.SourceOf(block)] && block < MaxMappings; block++ {
			seen[m.SourceOf(block)] = true
			found, err := s.Find(ctx, m, block)
			if fault.IsTransient(err) {
				return nil, err
			} else if block == 0 || !errors.Is(err, fs.ErrNotExist) {
				all = append(all, SourceStatus{m.SourceOf(block), found, err})
			}
			if err != nil {
				break
			}
		}
	}
	return all, nil
}
