package catalog

import (
	"context"
	"math"
	"slices"

	"h5fuse/internal/attribute"
	"h5fuse/internal/hdf5"
)

type attributesKey struct {
	hdf5.Ref
	detail attribute.Detail
}

func smallQuery(detail attribute.Detail) hdf5.AttributeQuery {
	return hdf5.AttributeQuery{Limit: attribute.SmallBytes, NamesOnly: detail == attribute.NamesOnly}
}

func hasOmitted(attributes []hdf5.Attribute) bool {
	return slices.ContainsFunc(attributes, func(a hdf5.Attribute) bool { return a.Omitted })
}

// attributesOf a member come in a batch with those of its neighbours, if the group is being walked.
func (g *HDF5Group) attributesOf(ctx context.Context, name string, object hdf5.Ref, detail attribute.Detail) ([]hdf5.Attribute, error) {
	if object.File != g.place.File {
		return g.catalog.attributesOf(ctx, object, detail)
	}
	batched := detail
	if detail == attribute.All {
		batched = attribute.Small
	}
	batch, err := g.attributesAround(ctx, name, batched)
	if err != nil {
		return nil, err
	}
	attributes, found := batch[object.Addr]
	if !found {
		return g.catalog.attributesOf(ctx, object, detail)
	}
	if detail == attribute.All && hasOmitted(attributes) {
		return g.catalog.allAttributes(ctx, object)
	}
	return attributes, nil
}

// attributesOf keeps the small ones, for a tool that lists an object's and then gets them one by one.
func (c *Catalog) attributesOf(ctx context.Context, object hdf5.Ref, detail attribute.Detail) ([]hdf5.Attribute, error) {
	if detail == attribute.All {
		small, err := c.attributesOf(ctx, object, attribute.Small)
		if hasOmitted(small) {
			return c.allAttributes(ctx, object)
		}
		return small, err
	}
	if withValues, kept := c.attributes.Loaded(attributesKey{object, attribute.Small}); kept {
		return withValues, nil
	}
	return c.attributes.Get(ctx, attributesKey{object, detail}, func(ctx context.Context) ([]hdf5.Attribute, error) {
		return c.files.Attributes(ctx, object, smallQuery(detail))
	})
}

func (c *Catalog) allAttributes(ctx context.Context, object hdf5.Ref) ([]hdf5.Attribute, error) {
	return c.files.Attributes(ctx, object, hdf5.AttributeQuery{Limit: math.MaxInt64})
}
