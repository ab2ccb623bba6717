package hdf5

import (
	"context"

	"h5fuse/internal/source"
)

// Metadata is what libhdf5 is asked. A Problem in an answer is never transient: such an error fails
// the whole call, so that any answer may be kept.
type Metadata interface {
	// Concurrency is the number of calls that make progress at once, and the most that are under
	// way, stalled ones included.
	Concurrency() (working, most int)

	// Root returns a file's root group, and the size that the file should have.
	Root(ctx context.Context, file source.File) (root Ref, declaredSize int64, err error)
	// Links returns all the links of a group, or nil if they are more than limit.
	Links(ctx context.Context, group Ref, limit int64) (*Links, error)
	// Link returns one link of a group, or nil if there is none of that name.
	Link(ctx context.Context, group Ref, name string) (*Link, error)
	// Objects describes a batch of objects. One that cannot be read spoils no other.
	Objects(ctx context.Context, file source.File, addrs []uint64) ([]Object, error)
	// Attributes returns an object's, sorted by name.
	Attributes(ctx context.Context, object Ref, query AttributeQuery) ([]Attribute, error)
	// BatchAttributes is Attributes for as many of the objects as is quick and works, by their addresses.
	BatchAttributes(ctx context.Context, file source.File, addrs []uint64, query AttributeQuery) (map[uint64][]Attribute, error)

	// Storage says how a dataset is stored.
	Storage(ctx context.Context, dataset Ref) (*Storage, error)
	// StoredSize is the space that a dataset's own storage takes in the file.
	StoredSize(ctx context.Context, dataset Ref) (int64, error)
	// BatchStorage is Storage, and if asked StoredSize, for as many of the datasets as is quick and works, by their addresses.
	BatchStorage(ctx context.Context, file source.File, addrs []uint64, withSizes bool) (map[uint64]SizedStorage, error)
	// Naming finds the names of other files in a batch of objects. It fails if any cannot be read.
	Naming(ctx context.Context, file source.File, addrs []uint64) (Naming, error)
	// Locate says where count chunks lie, from the one numbered first on.
	Locate(ctx context.Context, dataset Ref, first, count int64) ([]Chunk, error)
	// Written lists written chunks from the one numbered first on, at the cost of those alone.
	Written(ctx context.Context, dataset Ref, first int64) (*Written, error)

	// ReadChunk has libhdf5 decode a chunk, into elements of the stored type.
	ReadChunk(ctx context.Context, dataset Ref, number int64, dst []byte) error
	// Convert turns count elements of a dataset's stored type into the stored type of another
	// dataset, or if that is nil into its own converted type. The buffers may overlap.
	Convert(ctx context.Context, dataset Ref, to *Ref, count int64, dst, src []byte) error
	// Elements renders count elements of a dataset whose type is not flat, and gives the size of
	// each. The expected size, if known, raises the limits on the work.
	Elements(ctx context.Context, dataset Ref, first, count int64, format Format, expected int64) (rendered []byte, sizes []int64, err error)
}
