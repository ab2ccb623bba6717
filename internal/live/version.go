package live

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/content"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
)

// version is an array as it was at one moment, open.
type version struct {
	*measurement
	stream content.Content
	fill   filler
	// replacements has the followers of the array's files, each with the count that it had when the reader first met it.
	replacements map[*source.Follower]uint64
	composite    keep.Once[map[*source.Follower]bool]
}

// openVersion takes the measurement and the replacements of an earlier version, either of which may be nil.
func openVersion(ctx context.Context, a *array.Array, earlier *measurement, replacements map[*source.Follower]uint64) (*version, error) {
	m, err := measure(ctx, a, earlier)
	if err != nil {
		return nil, err
	}
	v := &version{measurement: m, replacements: map[*source.Follower]uint64{}}
	if a.IsFlat() {
		fill, err := a.Fill(ctx)
		if err != nil {
			return nil, err
		}
		v.fill = append(filler{}, fill...)
	}
	for d := range catalog.Datasets(a) {
		follower := d.Follower()
		if follower == nil {
			continue
		}
		count, isKnown := replacements[follower]
		if !isKnown {
			count = follower.Replacements()
		}
		v.replacements[follower] = count
	}
	v.stream, err = a.Stream(ctx, m.data)
	return v, err
}

// checkSources fails once a file has been replaced that a virtual dataset, external raw storage or a family
// may read. Such files are found only as they are read, so no key or lineage has them.
func (v *version) checkSources(ctx context.Context) error {
	for follower, count := range v.replacements {
		if follower.Replacements() == count {
			continue
		}
		composite, err := v.composite.Get(ctx, v.findComposite)
		if err != nil {
			return err
		}
		if composite[follower] {
			return source.ErrReplaced
		}
	}
	return nil
}

// findComposite returns the followers of the datasets whose bytes lie in other files than their own.
func (v *version) findComposite(ctx context.Context) (map[*source.Follower]bool, error) {
	followers := map[*source.Follower]bool{}
	for d := range catalog.Datasets(v.array) {
		storage, err := d.Storage(ctx)
		if err != nil {
			return nil, err
		}
		isAssembled := d.File().Info().Writer == nil
		if isAssembled || storage.Layout == hdf5.Virtual || storage.Layout == hdf5.External {
			followers[d.Follower()] = true
		}
	}
	return followers, nil
}

// isBeingWritten allows for the gap between two files of a virtual dataset's series.
func (v *version) isBeingWritten() bool {
	asked := map[*source.Follower]bool{}
	for d := range catalog.Datasets(v.array) {
		if d.IsIncomplete() {
			return true
		}
		follower := d.Follower()
		if follower == nil || asked[follower] {
			continue
		}
		asked[follower] = true
		hasSources := d.Object().Grows || v.array.Members() == nil && v.data.Composite()
		if follower.Any(func(file source.Activity) bool { return file.Mark != source.Closed || hasSources && file.IsBusy() }) {
			return true
		}
	}
	return false
}
