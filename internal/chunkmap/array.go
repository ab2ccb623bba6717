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

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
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

// mappable is a dataset whose elements lie in chunks of one file, or inline.
type mappable struct {
	*hdf5.Storage
	Type         *dtype.Type // as it is stored
	Offset       int64       // of written contiguous storage, or else 0
	url          string
	shape, chunk []int64
	written      iter.Seq2[mapper.Placement, error]
}

// A contiguous dataset is cut into blocks in this range of sizes if it can be, so that many machines can share it.
const minBlockBytes, maxBlockBytes = 1 << 20, 64 << 20

func (o *Options) mappableOf(ctx context.Context, whole *array.Array) (*mappable, error) {
	d := catalog.AsDataset(whole)
	if d == nil {
		return nil, errors.New("a slice, a join or physical values have no storage of their own")
	}
	storage, err := d.Storage(ctx)
	if err != nil {
		return nil, err
	}
	a := &mappable{Storage: storage, Type: d.Object().Types.Stored, Offset: d.Object().Offset, shape: d.Shape()}
	if storage.Allocated && storage.Layout == hdf5.Contiguous && a.Offset == 0 && whole.Count() > 0 && a.Type.Flat() {
		return nil, hdf5.ErrShortStorage
	}
	if reason := a.obstacle(d.File()); reason != "" {
		return nil, unmappable{errors.New(reason)}
	}

	a.chunk = slices.Clone(a.shape)
	a.written = func(func(mapper.Placement, error) bool) {}
	switch {
	case storage.Layout == hdf5.Chunked:
		a.chunk = slices.Clone(storage.Chunk)
		a.written = d.Placements(ctx, storage)
	case a.Offset > 0 && a.bytesOf(a.shape) > 0:
		if err := d.File().Info().CheckRange(a.Offset, a.bytesOf(a.shape)); err != nil {
			return nil, err
		}
		a.cutIntoBlocks()
	}
	for i := range a.chunk {
		a.chunk[i] = max(1, a.chunk[i])
	}
	a.url, err = o.urlOf(d.File().Info().Name)
	return a, err
}

// obstacle is why no map can describe the dataset, or empty.
func (a *mappable) obstacle(file source.File) string {
	_, isAssembled := file.(*source.Assembled)
	switch {
	case a.shape == nil:
		return "a null dataset has no shape"
	case !a.Type.Flat():
		return "variable-length data and references lie in the heap, not in chunks"
	case !a.Type.Standard():
		return "its numbers are of no standard type"
	case a.Layout == hdf5.Virtual:
		return "a virtual dataset has no chunks; map its sources"
	case a.Layout == hdf5.External:
		return "it is in external raw storage"
	case isAssembled:
		return "its file is split into members, which a chunk may straddle"
	}
	return ""
}

func (a *mappable) bytesOf(shape []int64) int64 {
	size, _ := hdf5.Product(int64(a.Type.Size), shape) // the helper has refused sizes that overflow
	return size
}

// cutIntoBlocks looks for a divisor of the first axis, since every chunk must be whole.
func (a *mappable) cutIntoBlocks() {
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
		source, url = pathexpr.Join(source, ""), pathexpr.Join(url, "")
	}
	sourceDir, _ := path.Split(source)
	urlDir, _ := path.Split(url)
	if relative, below := strings.CutPrefix(file, sourceDir); below {
		return urlDir + relative, nil
	}
	return "", unmappable{fmt.Errorf("the given location does not tell where %s is", file)}
}
