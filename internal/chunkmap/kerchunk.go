package chunkmap

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/tree"
	"h5fuse/internal/zarr"
)

// kerchunkWriter streams references. Its buffer keeps the first error of writing, for Flush to return.
type kerchunkWriter struct {
	*Options
	out        *bufio.Writer
	separator  string
	scopes     map[string]*zarr.Scope // by the path of a group
	blankBytes int64                  // taken by the unwritten chunks that the map carries
}

// zarrArray is an array with all that a map says of it.
type zarrArray struct {
	*mappable
	metadata  *zarr.Array
	attrs     zarr.Attributes
	blank     []byte // the reference of each unwritten chunk, or nil to leave them to the fill value
	unwritten int64
}

// WriteKerchunk writes version 1 of kerchunk's references, in which the source is a Zarr store.
func WriteKerchunk(ctx context.Context, out io.Writer, options Options) error {
	w := &kerchunkWriter{Options: &options, out: bufio.NewWriter(out), scopes: map[string]*zarr.Scope{}}
	_, _ = w.out.WriteString(`{"version":1,"refs":{`)
	above := "/"
	for name := range strings.SplitSeq(options.Path[1:], "/") {
		if name == "" {
			break
		}
		node, err := tree.Find(ctx, options.Root, above)
		if err != nil {
			return err
		}
		entries, err := tree.Entries(ctx, node.(tree.Dir))
		if err != nil {
			return err
		}
		if err := w.group(ctx, above, node.(tree.Dir), entries); err != nil {
			return err
		}
		above = pathexpr.Join(above, name)
	}
	if err := options.walk(ctx, w, options.Path, options.Node); err != nil {
		return err
	}
	_, _ = w.out.WriteString("\n}}\n")
	return w.out.Flush()
}

func checkKey(at string) error {
	if err := zarr.CheckKey(at); err != nil {
		return unmappable{err}
	}
	return nil
}

func (w *kerchunkWriter) entry(at, name string, value []byte) error {
	_, err := fmt.Fprintf(w.out, "%s\n%s:%s", w.separator, zarr.Quoted(pathexpr.Join(at, name)[1:]), value)
	w.separator = ","
	return err
}

func (w *kerchunkWriter) attributes(at string, all zarr.Attributes) error {
	return w.entry(at, ".zattrs", zarr.Quoted(string(all.Encode())))
}

// readable returns the attributes that the map shows, and warns of those that cannot be read.
func (w *kerchunkWriter) readable(at string, attributes attribute.Set) zarr.Attributes {
	for _, name := range slices.Sorted(maps.Keys(attributes.Problems)) {
		w.Warn(at, fmt.Errorf("attribute %s: %s", name, attributes.Problems[name]))
	}
	return zarr.Shown(attributes)
}

func (w *kerchunkWriter) group(ctx context.Context, at string, dir tree.Dir, entries []tree.Entry) error {
	w.scopes[at] = scopeOf(ctx, w.scopes[path.Dir(at)], entries)
	if err := checkKey(at); err != nil {
		w.leftOut(at, err)
		return nil
	}
	if group, ok := tree.Object(dir).(catalog.Group); ok && group.Kind() != catalog.Directory {
		if err := w.groupAttributes(ctx, at, group); err != nil {
			return err
		}
	}
	return w.entry(at, ".zgroup", zarr.Quoted(zarr.Group))
}

func (w *kerchunkWriter) groupAttributes(ctx context.Context, at string, group catalog.Group) error {
	attributes, err := attribute.Load(ctx, group, attribute.All)
	if err != nil {
		w.Fail(at, err)
		return nil
	}
	return w.attributes(at, w.readable(at, attributes))
}

func (w *kerchunkWriter) dataset(ctx context.Context, at string, d *array.Array) error {
	dir, name := path.Split(at)
	key := dir + w.scopes[path.Dir(at)].ArrayName(name)
	z, err := w.describe(ctx, at, key, d)
	if err != nil {
		w.leftOut(at, err)
		return nil
	}
	metadata, err := json.Marshal(z.metadata)
	if err != nil {
		return err
	}
	if err := errors.Join(w.entry(key, ".zarray", zarr.Quoted(string(metadata))), w.attributes(key, z.attrs)); err != nil {
		return err
	}
	if len(z.Compact) > 0 {
		return w.entry(key, z.metadata.ChunkKey(nil), inline(z.Compact))
	}
	return w.chunks(key, z)
}

func (w *kerchunkWriter) chunks(key string, z *zarrArray) error {
	url, corner := zarr.Quoted(z.url), make([]int64, len(z.shape))
	var number int64
	// blanksBefore writes the unwritten chunks up to the next written one, or all that remain.
	blanksBefore := func(written []int64) error {
		for z.blank != nil && z.unwritten > 0 {
			hdf5.ChunkCorner(corner, z.shape, z.chunk, number)
			if number++; written != nil && slices.Equal(corner, written) {
				break
			}
			z.unwritten--
			if err := w.entry(key, z.metadata.ChunkKey(corner), z.blank); err != nil {
				return err
			}
		}
		return nil
	}
	for chunk, err := range z.written {
		if err == nil {
			err = blanksBefore(chunk.Corner)
		}
		if err == nil {
			err = w.entry(key, z.metadata.ChunkKey(chunk.Corner), fmt.Appendf(nil, "[%s,%d,%d]", url, chunk.Offset, chunk.Size))
		}
		if err != nil {
			return err
		}
	}
	return blanksBefore(nil)
}

func (w *kerchunkWriter) describe(ctx context.Context, at, key string, d *array.Array) (*zarrArray, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	a, err := w.mappableOf(ctx, d)
	if err != nil {
		return nil, err
	}
	attributes, err := attribute.Load(ctx, d, attribute.All)
	if err != nil {
		return nil, err
	}
	if cf.IsBareDimension(attributes) {
		return nil, unmappable{errors.New("it is a netCDF dimension without values")}
	}
	found, err := a.survey()
	if err != nil {
		return nil, err
	}
	z := &zarrArray{mappable: a, unwritten: found.unwritten}
	if z.metadata, err = a.zarray(found); err != nil {
		return nil, err
	}
	if err := checkStrings(ctx, d); err != nil {
		return nil, err
	}
	z.attrs = w.readable(at, attributes)
	if err := w.chooseFill(at, z); err != nil {
		return nil, err
	}
	axes, err := d.Axes(ctx)
	if err != nil {
		return nil, err
	}
	z.attrs["_ARRAY_DIMENSIONS"] = w.scopes[path.Dir(at)].Dimensions(z.metadata.Shape, array.NamesOf(axes), attributes)
	return z, nil
}
