package catalog

import (
	"context"

	"h5fuse/internal/attribute"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
)

// batchMembers have their attributes fetched by one call to a helper. It divides PageNames.
const batchMembers = 32

// attributeBatch is by address, and may lack any member.
type attributeBatch map[uint64][]hdf5.Attribute

func (b attributeBatch) footprint() (bytes int64) {
	for _, attributes := range b {
		bytes += 64 + hdf5.AttributesFootprint(attributes)
	}
	return bytes
}

type batchKey struct {
	group  key.Key
	number int
	detail attribute.Detail
}

// attributesAround returns the batch of a member if the group is being walked, and starts on the next ones.
func (g *HDF5Group) attributesAround(ctx context.Context, name string, detail attribute.Detail) (attributeBatch, error) {
	names, i, found := g.indexOf(name)
	if !found {
		return nil, nil
	}
	if detail == attribute.Small {
		g.use.values.advance(i, 0)
	}
	if g.use.values.continues(i) {
		detail = attribute.Small // a tool that has wanted the last values will want these too
	}
	wanted := batchKey{g.key, i / batchMembers, detail}
	_, _, isWalking := g.use.attributes.advance(i, 0)
	if isWalking {
		g.batchesAhead(names, wanted)
	}
	if !isWalking && !g.catalog.batches.Expects(wanted) {
		return nil, nil
	}
	return g.batch(ctx, names, wanted)
}

// batchesAhead gives each helper one of the batches after the present one.
func (g *HDF5Group) batchesAhead(names *names, present batchKey) {
	passed := present
	passed.number -= 2
	g.catalog.batches.Drop(passed) // a long walk would push out all other metadata

	working, _ := g.catalog.files.Concurrency()
	for number := present.number + 1; number <= present.number+working && number*batchMembers < names.links.Len(); number++ {
		next := batchKey{present.group, number, present.detail}
		if !g.catalog.batches.Expects(next) {
			g.catalog.ahead.Go(func(ctx context.Context) { _, _ = g.batch(ctx, names, next) }) // an error is met again in its turn
		}
	}
}

func (g *HDF5Group) batch(ctx context.Context, names *names, wanted batchKey) (attributeBatch, error) {
	return g.catalog.batches.Get(ctx, wanted, func(ctx context.Context) (attributeBatch, error) {
		first := wanted.number * batchMembers
		var addrs []uint64
		for i := first; i < min(first+batchMembers, names.links.Len()); i++ {
			if link := names.links.At(i); link.Kind == hdf5.HardLink {
				addrs = append(addrs, link.Addr)
			}
		}
		return g.catalog.files.BatchAttributes(ctx, g.place.File, addrs, smallQuery(wanted.detail))
	})
}
