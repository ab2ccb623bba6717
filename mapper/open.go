package mapper

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"h5fuse/decode"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/source"
	"h5fuse/mapper/internal/geometry"
	"h5fuse/mapper/internal/layout"
	"h5fuse/mapper/internal/schedule"
)

const (
	// Measuring takes time for each variable-length element, written or not, so their number is
	// tied to the file's size.
	freeElements        = 16 << 20
	elementsPerFileByte = 64
	// storeFootprint is about what the stores of one dataset, or of one source of a virtual one, hold.
	storeFootprint = 2 << 10
	// Each helper would decode and hold a chunk of variable-length data, so one alone reads those past sharedChunkBytes.
	sharedChunkBytes = 4 << 20
)

// Range selects Count positions along an axis, from Start on. Step is not 0 and may be negative.
type Range = geometry.Range

// Part says what of a dataset is wanted. The zero value is all of it.
type Part struct {
	// Ranges, unless nil, select elements in row-major order. There is one for each axis, inside the shape.
	Ranges []Range
	// Member is a path for dtype.Type.At, which must lead somewhere.
	Member []string
	// Version is the same for datasets that may share what they have found of other files.
	Version [2]uint64
	// Storage, unless nil, is that of the dataset, which is not virtual. It spares asking for it.
	Storage *hdf5.Storage
}

// Open prepares a part of a dataset for reading. The result outlives ctx.
func (e *Engine) Open(ctx context.Context, ref hdf5.Ref, object *hdf5.Object, part Part) (_ *Dataset, err error) {
	d, c := &Dataset{engine: e}, &chooser{Engine: e, ref: ref, object: object, version: part.Version, known: part.Storage}
	if !slices.Equal(part.Ranges, geometry.Whole(object.Shape)) {
		c.ranges = part.Ranges
	}
	switch {
	case part.Member != nil:
		err = c.member(ctx, d, part.Member)
	case object.Types.Stored.Flat():
		d.store, err = c.served(ctx)
		d.size = c.count() * e.ElementBytes(object)
	default:
		d.variable, err = c.variable(ctx)
		d.store = d.variable
	}
	if err != nil {
		return nil, err
	}
	d.footprint, d.composite = storeFootprint*c.stores+c.inlineBytes, c.composite
	return d, nil
}

// chooser picks the stores that serve one dataset.
type chooser struct {
	*Engine
	ref     hdf5.Ref
	object  *hdf5.Object
	above   []hdf5.Ref // the virtual datasets that led here
	ranges  []Range    // nil for the whole dataset
	version [2]uint64
	known   *hdf5.Storage // or nil

	stores, inlineBytes int64 // that count towards the footprint
	composite           bool
}

// count is the number of elements that are selected.
func (c *chooser) count() int64 {
	if c.ranges == nil {
		return c.object.Count()
	}
	count := int64(1)
	for _, r := range c.ranges {
		count *= r.Count
	}
	return count
}

// served returns the bytes of a flat dataset in the type that users see.
func (c *chooser) served(ctx context.Context) (layout.Store, error) {
	types := c.object.Types
	if c.options.StoredTypes {
		return c.stored(ctx, decode.TypeMap{})
	} else if types.Stored.Standard() {
		return c.stored(ctx, swapsOf(types.Stored))
	}
	stored, err := c.stored(ctx, decode.TypeMap{})
	if err != nil {
		return nil, err
	}
	return c.env.Swapped(c.converted(stored, nil, types.Converted), int64(types.Converted.Size), swapsOf(types.Converted)), nil
}

// stored returns the bytes of a flat dataset in its stored type, but for swap.
func (c *chooser) stored(ctx context.Context, swap decode.TypeMap) (layout.Store, error) {
	elementBytes := int64(c.object.Types.Stored.Size)
	if c.object.Offset > 0 {
		whole := c.env.Extent(c.ref.File, c.object.Offset, c.object.Count()*elementBytes)
		if c.ranges == nil || c.count() == 0 || c.ref.File.Info().Remote {
			return c.finished(whole, swap), nil
		}
		return c.env.Swapped(c.env.Strided(whole, c.object.Shape, elementBytes, c.ranges), elementBytes, swap), nil
	}
	storage, mapped, err := c.storageOrMappings(ctx, elementBytes)
	if err != nil {
		return nil, err
	}
	var whole layout.Store
	switch {
	case mapped != nil:
		whole = mapped
	case c.count() == 0:
		whole = layout.Repeated{}
	case storage.Layout == hdf5.Compact:
		whole, c.inlineBytes = layout.Repeated{Pattern: storage.Compact}, int64(len(storage.Compact))
	case storage.Layout == hdf5.External:
		c.stores, c.composite = int64(len(storage.Segments)), true
		whole = layout.External(storage.Segments, c.options.FillMissing, func(ctx context.Context, i int) (source.File, error) {
			return c.files.RawFile(ctx, c.ref, storage.Segments[i])
		})
	case storage.Layout == hdf5.Chunked:
		c.stores = 1
		chunked, err := c.chunked(c.ref, c.object, storage, swap)
		if err != nil {
			return nil, err
		} else if c.ranges != nil {
			return chunked.Selected(c.ranges), nil
		}
		return chunked.Whole(), nil
	case storage.Allocated && !c.ref.File.Info().HasChanged(): // else it was unwritten when it was met
		err = hdf5.ErrShortStorage
	case storage.ZeroFill():
		return layout.Hole{}, nil
	default:
		whole = layout.Repeated{Pattern: storage.Fill}
	}
	if err != nil {
		return nil, err
	}
	return c.finished(whole, swap), nil
}

// finished makes the store of a whole dataset in its stored type into what was asked for.
func (c *chooser) finished(whole layout.Store, swap decode.TypeMap) layout.Store {
	elementBytes := int64(c.object.Types.Stored.Size)
	if c.ranges != nil {
		whole = c.env.Selected(layout.Source{Store: whole, From: geometry.Ranged(c.ranges, c.object.Shape, elementBytes)})
	}
	return c.env.Swapped(whole, elementBytes, swap)
}

// converted has a helper convert the dataset's stored elements: to the stored type of target, or
// if that is nil to standard numbers.
func (c *chooser) converted(stored layout.Store, target *hdf5.Ref, to *dtype.Type) layout.Store {
	fromBytes, toBytes := int64(c.object.Types.Stored.Size), int64(to.Size)
	return c.env.Recoded(stored, fromBytes, toBytes, func(ctx context.Context, buffer []byte, count int64) error {
		return c.files.Convert(ctx, c.ref, target, count, buffer[:count*toBytes], buffer[:count*fromBytes])
	})
}

// variable returns the store of a dataset that is not flat.
func (c *chooser) variable(ctx context.Context) (*layout.Variable, error) {
	elements, gate, err := c.selectedElements(ctx)
	if err != nil {
		return nil, err
	}
	return c.measured(elements, c.count(), c.object.Types.Converted, gate), nil
}

func (e *Engine) measured(elements layout.Elements, count int64, t *dtype.Type, gate *schedule.Gate) *layout.Variable {
	var swap decode.TypeMap
	if t.Class == dtype.Sequence && !hdf5.IsJSON(t) && !e.options.StoredTypes {
		swap = swapsOf(t.Base)
	}
	return e.env.Variable(elements, count, t, gate, e.options.StoredTypes, swap)
}

func (c *chooser) selectedElements(ctx context.Context) (layout.Elements, *schedule.Gate, error) {
	elements, gate, err := c.elements(ctx)
	if err != nil {
		return nil, nil, err
	} else if limit := freeElements + elementsPerFileByte*c.ref.File.Info().End(); c.count() > limit {
		return nil, nil, fault.New(fault.Unsupported, fmt.Sprintf("%d variable-length elements are past the limit of %d for a file of this size", c.count(), limit))
	}
	if c.stores++; c.ranges != nil {
		elements = c.env.Selected(layout.Source{Elements: elements, From: geometry.Ranged(c.ranges, c.object.Shape, 1)}).Elements(c.object.Types.Converted)
	}
	return elements, gate, nil
}

// elements returns all the elements of a dataset that is not flat, and the gate for rendering them.
func (c *chooser) elements(ctx context.Context) (layout.Elements, *schedule.Gate, error) {
	storage, mapped, err := c.storageOrMappings(ctx, 1)
	switch {
	case err != nil:
		return nil, nil, err
	case mapped != nil:
		return mapped.Elements(c.object.Types.Stored), c.env.NewHelperGate(c.env.HelperCalls), nil
	case storage.Layout == hdf5.External:
		// libhdf5 would open the files itself, wherever they are.
		return nil, nil, fault.New(fault.Unsupported, "variable-length data in external raw storage is not supported")
	}
	chunkBytes, err := c.chunkBytes(c.object, storage)
	if err != nil {
		return nil, nil, err
	} else if c.followsPointers(c.object, storage) {
		return c.env.PointedElements(c.ref, c.object, storage), c.env.Derived, nil
	}
	calls := c.env.HelperCalls
	if chunkBytes > sharedChunkBytes {
		calls = 1
	}
	return c.env.HeapElements(c.ref, chunkBytes), c.env.NewHelperGate(calls), nil
}

// followsPointers reports whether a dataset's strings or sequences are read without a helper.
func (e *Engine) followsPointers(object *hdf5.Object, storage *hdf5.Storage) bool {
	return storage.Heap != nil && object.Count() > 0 && (e.options.StoredTypes || object.Types.Stored.Standard()) &&
		!slices.ContainsFunc(storage.Filters, func(f hdf5.Filter) bool { return !decode.Supports(f.Filter) })
}

// chunkBytes is the size of a decoded chunk, if that is within the limit.
func (e *Engine) chunkBytes(object *hdf5.Object, storage *hdf5.Storage) (int64, error) {
	size, err := hdf5.Product(int64(object.Types.Stored.Size), storage.Chunk)
	if err == nil && storage.Layout == hdf5.Chunked && size > e.options.MaxChunkBytes {
		err = fault.Advise(fault.New(fault.Unsupported, fmt.Sprintf("a decoded chunk takes %s, past the limit of %s",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(e.options.MaxChunkBytes)))), fault.RaiseMaxChunk, "")
	}
	return size, err
}

// hasChunks reports whether a dataset's bytes are those of its own chunks.
func hasChunks(object *hdf5.Object, storage *hdf5.Storage) bool {
	return storage.Layout == hdf5.Chunked && object.Types.Stored.Flat() && object.Count() > 0
}

func (e *Engine) chunked(ref hdf5.Ref, object *hdf5.Object, storage *hdf5.Storage, swap decode.TypeMap) (*layout.Chunked, error) {
	size, err := e.chunkBytes(object, storage)
	if err != nil {
		return nil, err
	}
	return e.env.Chunked(ref, object, storage, size, swap), nil
}

func swapsOf(t *dtype.Type) decode.TypeMap {
	var swaps []decode.Swap
	t.BigEndianRuns(func(offset, width, count int) {
		swaps = append(swaps, decode.Swap{Offset: offset, Width: width, Count: count})
	})
	return decode.NewTypeMap(t.Size, swaps)
}
