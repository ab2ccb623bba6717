package mapper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"h5fuse/decode"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/layout"
)

// sourceDataset is a dataset that one or more mappings read.
type sourceDataset struct {
	shape []int64
	layout.Source
}

// virtualBuilder turns a virtual dataset's stored mappings into those of a mapped store.
type virtualBuilder struct {
	*chooser
	unit     int64
	finder   *hdf5.Sources
	opened   map[hdf5.SourceName]*keep.Once[*sourceDataset]
	mappings []*layout.Mapping
}

// virtualKey tells apart the shapes and the sources that a virtual dataset has had.
type virtualKey struct {
	hdf5.Ref
	count   int64
	version [2]uint64
}

func mappedFootprint(m *layout.Mapped) int64 { return storeFootprint * m.Mappings() }

// storageOrMappings gives those mappings of a virtual dataset that the selection needs, and the
// storage of any other. All slices share the mappings, and once those are made the storage is not needed.
func (c *chooser) storageOrMappings(ctx context.Context, unit int64) (_ *hdf5.Storage, mapped *layout.Mapped, err error) {
	if c.known != nil {
		return c.known, nil, nil
	}
	key, isSource := virtualKey{c.ref, c.object.Count(), c.version}, len(c.above) > 0
	if mapped, _ = c.virtuals.Loaded(key); mapped == nil || isSource {
		storage, err := c.files.Storage(ctx, c.ref)
		if err != nil || storage.Layout != hdf5.Virtual {
			return storage, nil, err
		}
		build := func(ctx context.Context) (*layout.Mapped, error) { return c.virtual(ctx, storage, unit) }
		if isSource { // whose way here tells a loop
			mapped, err = build(ctx)
		} else {
			mapped, err = c.virtuals.Get(ctx, key, build)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if c.ranges != nil && c.count() > 0 {
		mapped = mapped.Within(geometry.Bounds(c.ranges, c.object.Shape, unit))
	}
	c.stores, c.composite = mapped.Mappings(), true
	return nil, mapped, nil
}

// virtual opens no source until a read needs it. Positions count units to an element.
func (c *chooser) virtual(ctx context.Context, storage *hdf5.Storage, unit int64) (*layout.Mapped, error) {
	if slices.Contains(c.above, c.ref) {
		return nil, errors.New("the virtual dataset is its own source")
	} else if len(c.above) >= hdf5.MaxVirtualDepth {
		return nil, fault.New(fault.Unsupported, fmt.Sprintf("virtual datasets are nested past the limit of %d levels", hdf5.MaxVirtualDepth))
	}
	b := &virtualBuilder{chooser: c, unit: unit, finder: c.files.Sources(c.ref), opened: map[hdf5.SourceName]*keep.Once[*sourceDataset]{}}
	for i, stored := range storage.Mappings {
		var err error
		if stored.IsSeries() {
			err = b.addSeries(ctx, i, stored)
		} else {
			err = b.add(ctx, stored)
		}
		if err != nil {
			return nil, err
		}
	}
	mapped := c.env.Mapped(b.mappings, storage.Fill)
	b.mappings, b.opened = nil, nil // each mapping holds the builder, and must not hold the others through it
	return mapped, nil
}

func (b *virtualBuilder) add(ctx context.Context, stored hdf5.Mapping) error {
	m, err := b.newMapping(stored, 0)
	// An unlimited source sets the dataset's shape. Without it, the file would silently be short.
	if err == nil && stored.Virtual.UnlimitedAxis() >= 0 && m.Target.Size() == 0 {
		_, err = m.Source(ctx)
	}
	return err
}

// addSeries adds a mapping for each block of an unlimited selection, from the source that has the
// block's number for %b in its name. Blocks past the series' end, which another mapping's shape takes in, are fill.
func (b *virtualBuilder) addSeries(ctx context.Context, number int, stored hdf5.Mapping) error {
	axis := stored.Virtual.UnlimitedAxis()
	along := stored.Virtual.Stripes[axis]
	if len(stored.Virtual.Stripes) != len(b.object.Shape) || along.Stride < 1 || along.Block < 1 || along.Start < 0 {
		return geometry.ErrDamagedSelection
	}
	for block := int64(0); ; block++ {
		one, start := stored, along.Start+block*along.Stride
		// A block that the shape cuts short is one whose writer is still at it.
		if left := b.object.Shape[axis] - start; left < 1 || left < along.Block && axis > 0 {
			// The shape ends with the last source that was found. One that is refused would make it short.
			if _, err := b.finder.Find(ctx, stored, block); !errors.Is(err, fs.ErrNotExist) {
				return (&layout.Mapping{Name: stored.SourceOf(block).String()}).Blame(err)
			}
			return nil
		}
		one.Virtual.Stripes = slices.Clone(stored.Virtual.Stripes)
		one.Virtual.Stripes[axis] = hdf5.Stripe{Start: start, Stride: 1, Count: 1, Block: along.Block}
		m, err := b.newMapping(one, block)
		if err != nil {
			return err
		}
		if number >= len(b.object.Given) || block*along.Block >= b.object.Given[number] {
			b.allowMissing(m, one, block)
		}
	}
}

func (b *virtualBuilder) newMapping(stored hdf5.Mapping, block int64) (*layout.Mapping, error) {
	if len(b.mappings) == hdf5.MaxMappings {
		return nil, fault.New(fault.Unsupported, fmt.Sprintf("the virtual dataset is past the limit of %d mappings", hdf5.MaxMappings))
	}
	target, err := geometry.SelectionOf(stored.Virtual, b.object.Shape, b.unit)
	if err != nil {
		return nil, err
	}
	name := stored.SourceOf(block)
	if b.opened[name] == nil {
		b.opened[name] = &keep.Once[*sourceDataset]{}
	}
	opened := b.opened[name]
	m := &layout.Mapping{Name: name.String(), Target: target, Open: func(ctx context.Context) (*layout.Source, error) {
		dataset, err := opened.Get(ctx, func(ctx context.Context) (*sourceDataset, error) { return b.openSource(ctx, stored, block) })
		if err != nil {
			return nil, err
		}
		s := dataset.Source
		if stored.Virtual.UnlimitedAxis() < 0 || stored.Source.UnlimitedAxis() < 0 {
			s.Target = target
			s.From, err = geometry.SelectionOf(stored.Source, dataset.shape, b.unit)
		} else if s.Target, s.From, err = geometry.InStep(stored, b.object.Shape, dataset.shape, b.unit); err == nil && b.object.Incomplete && target.Size() == 0 {
			if from, _ := geometry.SelectionOf(stored.Source, dataset.shape, b.unit); from.Size() > 0 {
				err = source.ErrStale // it has appeared since the shape was worked out
			}
		}
		return &s, err
	}}
	if b.options.FillMissing {
		b.allowMissing(m, stored, block)
	}
	b.mappings = append(b.mappings, m)
	return m, nil
}

// allowMissing lets a mapping give fill, and has its source looked for from then on.
func (b *virtualBuilder) allowMissing(m *layout.Mapping, stored hdf5.Mapping, block int64) {
	m.Optional = true
	if !b.options.Follow { // where an arrival makes a new version of the file
		m.OnMissing = func() { b.filled.add(b.ref, stored, block) }
	}
}

// openSource opens a source so that it gives elements of the virtual dataset's stored type.
func (b *virtualBuilder) openSource(ctx context.Context, stored hdf5.Mapping, block int64) (*sourceDataset, error) {
	ref, err := b.finder.Find(ctx, stored, block)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, layout.Missing(err)
	} else if err != nil {
		return nil, err
	}
	object, err := b.files.Describe(ctx, ref)
	if err != nil {
		return nil, err
	} else if object.Problem != nil {
		return nil, object.Problem
	} else if object.Kind != hdf5.Dataset || object.Null {
		return nil, errors.New("it is not a dataset with a shape")
	}
	inner := &chooser{Engine: b.Engine, ref: ref, object: &object, above: append(slices.Clip(b.above), b.ref)}
	opened := &sourceDataset{shape: object.Shape, Source: layout.Source{HeldBack: object.HeldBack}}
	want, have := b.object.Types.Stored, object.Types.Stored
	switch {
	case want.Flat() && have.Flat():
		if opened.Store, err = inner.stored(ctx, decode.TypeMap{}); !have.Identical(want) {
			opened.Store = inner.converted(opened.Store, &b.ref, want)
		}
	case !have.Flat() && (want.Identical(have) || want.Class == have.Class && hdf5.IsJSON(want)):
		opened.Elements, _, err = inner.elements(ctx)
	default:
		err = fault.New(fault.Unsupported, "its variable-length type differs from the virtual dataset's")
	}
	return opened, err
}
