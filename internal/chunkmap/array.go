// Package chunkmap writes where a source's chunks lie, for programs that read it without libhdf5.
package chunkmap

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/tree"
	"h5fuse/mapper"
)

// Options say what to map.
type Options struct {
	Root tree.Dir
	Path string // of what is mapped, from Root
	Node tree.Node
	URL  string // to record in place of the source's own location, if set
	// MaskUnwritten maps a dataset even if xarray would mask the value of its unwritten chunks.
	MaskUnwritten bool
	// Warn is told of what the format cannot express, and Fail of what cannot be read.
	Warn, Fail func(path string, err error)
}

// unmappable is why a sound dataset is left out.
type unmappable struct{ error }

func (u unmappable) Unwrap() error { return u.error }

func (o *Options) leftOut(path string, err error) {
	if errors.As(err, &unmappable{}) {
		o.Warn(path, fmt.Errorf("left out: %w", err))
	} else {
		o.Fail(path, err)
	}
}

// array is a dataset whose elements lie in chunks of one file, or inline.
type array struct {
	*tree.Stored
	url          string
	shape, chunk []int64
	written      iter.Seq2[mapper.Placement, error]
}

// A contiguous dataset is cut into blocks in this range of sizes if it can be, so that many machines can share it.
const minBlockBytes, maxBlockBytes = 1 << 20, 64 << 20

func (o *Options) arrayOf(ctx context.Context, d *tree.Dataset) (*array, error) {
	stored, err := d.Stored(ctx)
	if err != nil {
		return nil, err
	}
	a := &array{Stored: stored, shape: d.Shape(), chunk: slices.Clone(d.Shape()), written: func(func(mapper.Placement, error) bool) {}}
	switch {
	case a.shape == nil:
		return nil, unmappable{errors.New("a null dataset has no shape")}
	case !stored.Type.Flat():
		return nil, unmappable{errors.New("variable-length data and references lie in the heap, not in chunks")}
	case !stored.Type.Standard():
		return nil, unmappable{errors.New("its numbers are of no standard type")}
	case stored.Layout == hdf5.Virtual:
		return nil, unmappable{errors.New("a virtual dataset has no chunks; map its sources")}
	case stored.Layout == hdf5.External:
		return nil, unmappable{errors.New("it is in external raw storage")}
	case stored.Assembled:
		return nil, unmappable{errors.New("its file is split into members, which a chunk may straddle")}
	case stored.Layout == hdf5.Chunked:
		a.chunk, a.written = slices.Clone(stored.Chunk), stored.Placements
	case stored.Offset > 0 && a.bytesOf(a.shape) > 0:
		if err := d.Ref().File.Info().CheckRange(stored.Offset, a.bytesOf(a.shape)); err != nil {
			return nil, err
		}
		a.cutIntoBlocks()
	}
	for i := range a.chunk {
		a.chunk[i] = max(1, a.chunk[i])
	}
	a.url, err = o.urlOf(d.Ref().File.Info().Name)
	return a, err
}

func (a *array) bytesOf(shape []int64) int64 {
	size, _ := hdf5.Product(int64(a.Type.Size), shape) // the helper has refused sizes that overflow
	return size
}

// cutIntoBlocks looks for a divisor of the first axis, since every chunk must be whole.
func (a *array) cutIntoBlocks() {
	if size := a.bytesOf(a.shape); size > maxBlockBytes && len(a.shape) > 0 {
		row := size / a.shape[0]
		for rows := max(1, maxBlockBytes/row); rows*row >= minBlockBytes; rows-- {
			if a.shape[0]%rows == 0 {
				a.chunk[0] = rows
				break
			}
		}
	}
	a.written = func(yield func(mapper.Placement, error) bool) {
		size := a.bytesOf(a.chunk)
		for i := range a.bytesOf(a.shape) / size {
			corner := make([]int64, len(a.shape))
			hdf5.ChunkCorner(corner, a.shape, a.chunk, i)
			if !yield(mapper.Placement{Corner: corner, Offset: a.Offset + i*size, Size: size}, nil) {
				return
			}
		}
	}
}

// urlOf moves a file's location along with the source's.
func (o *Options) urlOf(file string) (string, error) {
	source, url := o.Root.Origin().Name, o.URL
	if url == "" {
		return file, nil
	} else if file == source {
		return url, nil
	}
	if o.Root.Origin().Mode.IsDir() {
		source, url = tree.Join(source, ""), tree.Join(url, "")
	}
	sourceDir, _ := path.Split(source)
	urlDir, _ := path.Split(url)
	if relative, below := strings.CutPrefix(file, sourceDir); below {
		return urlDir + relative, nil
	}
	return "", unmappable{fmt.Errorf("the given location does not tell where %s is", file)}
}

// visitor is told of each directory before what is in it.
type visitor interface {
	group(ctx context.Context, path string, dir tree.Dir, entries []tree.Entry) error
	dataset(ctx context.Context, path string, d *tree.Dataset) error
}

// walk passes on only the errors of the visitor, which are those of writing.
func (o *Options) walk(ctx context.Context, v visitor, path string, node tree.Node) error {
	switch node := node.(type) {
	case tree.Link:
		target, err := tree.Find(ctx, o.Root, path)
		if dataset, ok := target.(*tree.Dataset); ok {
			return v.dataset(ctx, path, dataset)
		} else if err == nil {
			err = fmt.Errorf("it is a link to the group %s", target.Path())
		}
		o.leftOut(path, unmappable{err})
	case *tree.Dataset:
		return v.dataset(ctx, path, node)
	case tree.Dir:
		entries, err := tree.Entries(ctx, node)
		if err != nil {
			o.Fail(path, err)
			return nil
		}
		if err := v.group(ctx, path, node, entries); err != nil {
			return err
		}
		for _, entry := range entries {
			if err := o.walk(ctx, v, tree.Join(path, entry.Name), entry.Node); err != nil {
				return err
			}
		}
	default:
		o.Fail(path, errors.New("a view has no storage of its own"))
	}
	return nil
}
