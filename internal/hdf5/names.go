package hdf5

import (
	"context"
	"maps"
	"math"
	"slices"

	"h5fuse/internal/fault"
	"h5fuse/internal/source"
)

// namedAtOnce objects are looked at in one call.
const namedAtOnce = 1024

// Naming is what a batch of objects tells of other files.
type Naming struct {
	Names  []source.Name // of the datasets' virtual sources and raw storage
	Groups []uint64      // the objects that are groups, whose links may name more
}

// FileNames returns the names of the other files in which the dataset is stored.
func (s *Storage) FileNames() (names []source.Name) {
	for _, segment := range s.Segments {
		names = append(names, source.Name{Use: source.RawStorage, Text: segment.File})
	}
	for _, m := range s.Mappings {
		name := source.Name{Use: source.VirtualSource, Text: m.SourceOf(0).File}
		if name.Text != m.SourceOf(1).File {
			name.Text, name.IsSeries = m.File, true
		}
		names = append(names, name)
	}
	return slices.Compact(names)
}

// keptNames are the names in a file, or the damage that hides some. Both are expensive to find again.
type keptNames struct {
	names  *source.Names
	damage error
}

func (k keptNames) footprint() int64 {
	if k.names == nil {
		return 0
	}
	return k.names.Footprint()
}

// namesIn walks a file when its names are first wanted, and keeps them.
func (r *Resolver) namesIn(file source.File) source.NamesFunc {
	return func(ctx context.Context) (*source.Names, error) {
		kept, err := r.names.Get(ctx, file.Info().Revision, func(ctx context.Context) (keptNames, error) {
			names, err := r.walkNames(ctx, file)
			// What a writer has left half done is no damage.
			if fault.IsTransient(err) || err != nil && file.Info().IsBusy() {
				return keptNames{}, err
			}
			return keptNames{names, err}, nil
		})
		if err != nil {
			return nil, err
		}
		return kept.names, kept.damage
	}
}

// walkNames visits each object of a file once, by hard links alone.
func (r *Resolver) walkNames(ctx context.Context, file source.File) (*source.Names, error) {
	root, _, err := r.Metadata.Root(ctx, file)
	if err != nil {
		return nil, err
	}
	walk := &nameWalk{metadata: r.Metadata, file: file, met: map[uint64]bool{}, names: map[source.Name]bool{}}
	walk.meet(root.Addr)
	for len(walk.pending) > 0 {
		if err := walk.visitBatch(ctx); err != nil {
			return nil, err
		}
	}
	return source.NewNames(slices.Collect(maps.Keys(walk.names))), nil
}

type nameWalk struct {
	metadata Metadata
	file     source.File
	met      map[uint64]bool
	pending  []uint64 // the objects that have been met, and not yet visited
	names    map[source.Name]bool
}

func (w *nameWalk) meet(addr uint64) {
	if !w.met[addr] {
		w.met[addr] = true
		w.pending = append(w.pending, addr)
	}
}

func (w *nameWalk) visitBatch(ctx context.Context) error {
	batch := w.pending[:min(namedAtOnce, len(w.pending))]
	w.pending = w.pending[len(batch):]
	naming, err := w.metadata.Naming(ctx, w.file, batch)
	if err != nil {
		return err
	}
	for _, name := range naming.Names {
		w.names[name] = true
	}
	for _, group := range naming.Groups {
		if err := w.visitLinks(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

func (w *nameWalk) visitLinks(ctx context.Context, group uint64) error {
	links, err := w.metadata.Links(ctx, Ref{w.file, group}, math.MaxInt64)
	if err != nil {
		return err
	}
	for i := range links.Len() {
		switch link := links.At(i); link.Kind {
		case HardLink:
			w.meet(link.Addr)
		case ExternalLink:
			w.names[source.Name{Use: source.LinkTarget, Text: link.File}] = true
		}
	}
	return nil
}
