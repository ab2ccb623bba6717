// Package builtin lists the views and the conventions that h5fuse comes with, and puts a namespace together
// from them.
package builtin

import (
	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/coordinate"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/join"
	"h5fuse/internal/live"
	"h5fuse/internal/physical"
	"h5fuse/internal/source"
	"h5fuse/internal/tabulate"
	"h5fuse/internal/tree"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// Options configure a Namespace.
type Options struct {
	// Show are the suffixes of the views that listings include.
	Show []string
	// Follow says that the files are followed, and IsDirectory that they may come and go.
	Follow, IsDirectory bool
	// Report is told of problems that no call returns, such as why a link dangles.
	Report func(path string, err error)
	// Explain words an error that becomes part of a view.
	Explain func(error) string
}

// Namespace opens a source in its Catalog, and shows that through its Tree. The Catalog must be closed.
type Namespace struct {
	Catalog *catalog.Catalog
	Tree    *tree.Tree
}

// NewNamespace has every view and every convention.
func NewNamespace(files *hdf5.Resolver, engine *mapper.Engine, options Options) Namespace {
	arrays := array.NewEnv(engine, files.Budget)
	// With the second for which the kernel keeps a name, a new file shows in a join soon after it does alone.
	recheckJoinsAfter := catalog.RecheckAfter / 2
	if options.Follow {
		arrays.OpenFlat = live.OpenFixed
		recheckJoinsAfter = source.PollInterval
	}
	unpacker := physical.NewUnpacker(conventions, files.Budget)
	env := &view.Env{
		Engine:    engine,
		Arrays:    arrays,
		Tabulator: tabulate.Tabulator{Conventions: conventions, Unpacker: unpacker},
		Budget:    files.Budget,
		MayChange: options.Follow || options.IsDirectory,
		Report:    options.Report,
		Explain:   options.Explain,
	}
	known := formatsOf(Views())
	joiner := join.New(join.Options{
		Arrays:       arrays,
		Conventions:  conventions,
		Unpacker:     unpacker,
		Budget:       files.Budget,
		Reserve:      engine.Reserve,
		RecheckAfter: recheckJoinsAfter,
		IsView:       func(suffix string) bool { return view.Named(known, suffix) != nil },
		Report:       options.Report,
	})
	selector := coordinate.NewSelector(unpacker, files.Budget)
	return Namespace{
		Catalog: catalog.New(files, engine, arrays, catalog.Options{Report: options.Report, Axes: conventions.Axes}),
		Tree:    tree.New(tree.Options{Env: env, Views: formatsOf(table(env, joiner)), Show: options.Show, Joiner: joiner, Selector: selector}),
	}
}
