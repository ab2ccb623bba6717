// Package catalog is what a source holds under its real names: directories, files, groups, links and
// datasets. It knows no patterns, slices or views.
//
// Nodes are small, and each lookup makes them anew. What is expensive to load is kept by their keys,
// within a budget. Everything inside a file belongs to one version of it, and never changes.
package catalog

import (
	"context"
	"fmt"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
	"h5fuse/mapper"
)

// RecheckAfter is how long anything may be kept that can change without our knowing.
const RecheckAfter = time.Second

// ExpiryOf work that began at a time, and has just ended, is at least a while away. It is also far
// enough for repeating the work to take a tenth of the time at most.
func ExpiryOf(started time.Time, atLeast time.Duration) time.Time {
	return time.Now().Add(max(atLeast, 10*time.Since(started)))
}

// Catalog is what the nodes of one source share.
type Catalog struct {
	files   *hdf5.Resolver
	engine  *mapper.Engine
	arrays  *array.Env
	options Options
	ahead   *task.Group

	roots      *keep.Map[uint64, hdf5.Ref] // by the ID of a file's version
	names      *keep.Map[key.Key, *names]
	members    *keep.Map[membersKey, *members]
	attributes *keep.Map[attributesKey, []hdf5.Attribute]
	batches    *keep.Map[batchKey, attributeBatch]
	lookups    *keep.Map[key.Key, bucketLookup]
	parsed     *keep.Map[key.Key, any] // each a keep.Weak
}

// Options configure a Catalog.
type Options struct {
	// Report is told of problems that no call returns, such as why a link dangles.
	Report func(path string, err error)
	// Axes names a dataset's axes, and finds their coordinates.
	Axes func(context.Context, *Dataset) ([]array.Axis, error)
}

// New returns a catalog that must be closed.
func New(files *hdf5.Resolver, engine *mapper.Engine, arrays *array.Env, options Options) *Catalog {
	return &Catalog{
		files:      files,
		engine:     engine,
		arrays:     arrays,
		options:    options,
		ahead:      task.NewGroup(),
		roots:      keep.NewMap[uint64](files.Budget, func(hdf5.Ref) int64 { return fileBytes }),
		names:      keep.NewMap[key.Key](files.Budget, (*names).footprint),
		members:    keep.NewMap[membersKey](files.Budget, (*members).footprint),
		attributes: keep.NewMap[attributesKey](files.Budget, hdf5.AttributesFootprint),
		batches:    keep.NewMap[batchKey](files.Budget, attributeBatch.footprint),
		parsed:     keep.NewMap[key.Key](files.Budget, func(any) int64 { return nodeBytes }),
		lookups:    keep.NewMap[key.Key](files.Budget, func(bucketLookup) int64 { return nodeBytes }),
	}
}

// Close ends the work that is done ahead of walks.
func (c *Catalog) Close() { c.ahead.Close() }

// OpenFile returns the root group of an HDF5 file.
func (c *Catalog) OpenFile(ctx context.Context, file source.File) (*HDF5Group, error) {
	return c.openFile(ctx, file, rootLocation(file.Info()))
}

func (c *Catalog) openFile(ctx context.Context, file source.File, at location) (*HDF5Group, error) {
	root, err := c.roots.Get(ctx, file.Info().ID, func(ctx context.Context) (hdf5.Ref, error) {
		root, declaredSize, err := c.files.Root(ctx, file)
		if err != nil {
			return root, err
		}
		info := root.File.Info()
		if info.End() < declaredSize && !info.IsBusy() {
			c.options.Report(at.Path(), fmt.Errorf("the file is truncated: it has %d of %d bytes, and what lay past the cut cannot be read", info.End(), declaredSize))
		}
		return root, nil
	})
	if err != nil {
		return nil, err
	}
	return &HDF5Group{location: at, catalog: c, place: hdf5.Place{Ref: root}, use: &groupUse{}}, nil
}
