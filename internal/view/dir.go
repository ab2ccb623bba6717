package view

import (
	"context"

	"h5fuse/internal/catalog"
	"h5fuse/internal/key"
)

// Dir is a view that is a directory, or a directory in one.
type Dir interface {
	// Version differs for directories of one path that hold different things.
	Version() key.Key
	// Volatile reports whether the directory's name, or a name in it, may come to mean something else.
	Volatile() bool
	// Lookup returns a fault.ErrAbsent if there is no such name.
	Lookup(ctx context.Context, name string) (Entry, error)
	List(context.Context) (Listing, error)
}

// Entry is a name in a Dir. It is a directory if Dir is set, and otherwise a file.
type Entry struct {
	Name string
	// Shows is the group or the array that the entry is made from, or nil for that of its directory.
	Shows catalog.Node
	Dir   Dir

	File   File
	IsText bool
	// Version differs for files of one name and directory that hold different bytes.
	Version key.Key
}

// Listing makes each entry when it is asked for.
type Listing struct {
	Count int
	Entry func(ctx context.Context, i int) (Entry, error)
	// IsSorted says that the entries come in the order of their names.
	IsSorted bool
}
