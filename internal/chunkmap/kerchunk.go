package chunkmap

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"h5fuse/internal/tree"
)

// kerchunkWriter streams references. Its buffer keeps the first error of writing, for Flush to return.
type kerchunkWriter struct {
	*Options
	out        *bufio.Writer
	separator  string
	dimensions map[string]*dimensions // by the path of a group
}

// WriteKerchunk writes version 1 of kerchunk's references, in which the source is a Zarr store.
func WriteKerchunk(out io.Writer, options Options) error {
	w := &kerchunkWriter{Options: &options, out: bufio.NewWriter(out), dimensions: map[string]*dimensions{}}
	_, _ = w.out.WriteString(`{"version":1,"refs":{`)
	above := "/"
	for name := range strings.SplitSeq(options.Path[1:], "/") {
		if name == "" {
			break
		}
		node, err := tree.Find(options.Root, above)
		if err != nil {
			return err
		}
		entries, err := node.(tree.Dir).List()
		if err != nil {
			return err
		}
		if err := w.group(above, node.(tree.Dir), entries); err != nil {
			return err
		}
		above = tree.Join(above, name)
	}
	if err := options.walk(w, options.Path, options.Node); err != nil {
		return err
	}
	_, _ = w.out.WriteString("\n}}\n")
	return w.out.Flush()
}

// checkKey refuses a path that Zarr would change, or take for one of its own files.
func checkKey(at string) error {
	reserved := []string{".zarray", ".zgroup", ".zattrs", ".zmetadata", "zarr.json"}
	if !utf8.ValidString(at) || strings.Contains(at, `\`) || slices.ContainsFunc(strings.Split(at, "/"), func(name string) bool { return slices.Contains(reserved, name) }) {
		return unmappable{errors.New("its path is no valid Zarr key")}
	}
	return nil
}

func quoted(s string) []byte {
	encoded, _ := json.Marshal(s) // a string always encodes
	return encoded
}

func (w *kerchunkWriter) entry(at, name string, value []byte) error {
	_, err := fmt.Fprintf(w.out, "%s\n%s:%s", w.separator, quoted(tree.Join(at, name)[1:]), value)
	w.separator = ","
	return err
}

func (w *kerchunkWriter) attributes(at string, all attributes) error {
	var members []string // by hand, because encoding/json refuses the NaN that Zarr expects
	for _, name := range slices.Sorted(maps.Keys(all)) {
		members = append(members, fmt.Sprintf("%s:%s", quoted(name), withBareNonFinite(name, all[name])))
	}
	return w.entry(at, ".zattrs", quoted("{"+strings.Join(members, ",")+"}"))
}

// readable returns the attributes that the map shows, and warns of those that cannot be read.
func (w *kerchunkWriter) readable(at string, document *tree.Document) attributes {
	for _, name := range slices.Sorted(maps.Keys(document.AttributeErrors)) {
		w.Warn(at, fmt.Errorf("attribute %s: %s", name, document.AttributeErrors[name]))
	}
	return shown(document.Attributes)
}

func (w *kerchunkWriter) group(at string, dir tree.Dir, entries []tree.Entry) error {
	w.dimensions[at] = newDimensions(w.dimensions[path.Dir(at)], entries)
	if err := checkKey(at); err != nil {
		w.leftOut(at, err)
		return nil
	}
	if documented, ok := dir.(tree.Documented); ok {
		if document, err := documented.Document(); err != nil {
			w.Fail(at, err)
		} else if err := w.attributes(at, w.readable(at, document)); err != nil {
			return err
		}
	}
	return w.entry(at, ".zgroup", quoted(`{"zarr_format":2}`))
}

func (w *kerchunkWriter) dataset(at string, d *tree.Dataset) error {
	a, z, attrs, err := w.describe(at, d)
	if err != nil {
		w.leftOut(at, err)
		return nil
	}
	metadata, err := json.Marshal(z)
	if err != nil {
		return err
	}
	if err := errors.Join(w.entry(at, ".zarray", quoted(string(metadata))), w.attributes(at, attrs)); err != nil {
		return err
	}
	if len(a.Compact) > 0 {
		return w.entry(at, chunkKey(nil, z.Chunks), quoted("base64:"+base64.StdEncoding.EncodeToString(a.Compact)))
	}
	url := quoted(a.url)
	for chunk, err := range a.written {
		if err == nil {
			err = w.entry(at, chunkKey(chunk.Corner, z.Chunks), fmt.Appendf(nil, "[%s,%d,%d]", url, chunk.Offset, chunk.Size))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *kerchunkWriter) describe(at string, d *tree.Dataset) (*array, *zarray, attributes, error) {
	if err := checkKey(at); err != nil {
		return nil, nil, nil, err
	}
	a, err := w.arrayOf(d)
	if err != nil {
		return nil, nil, nil, err
	}
	document, err := d.Document()
	if err != nil {
		return nil, nil, nil, err
	} else if onlyADimension(document.Attributes) {
		return nil, nil, nil, unmappable{errors.New("it is a netCDF dimension without values")}
	}
	found, err := a.survey()
	if err != nil {
		return nil, nil, nil, err
	}
	z, err := a.zarray(found)
	if err == nil {
		err = checkStrings(d)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	attrs := w.readable(at, document)
	// xarray masks whatever equals Zarr's fill value. So that is netCDF's _FillValue, or none,
	// unless unwritten chunks need it to be HDF5's.
	if !found.complete {
		z.FillValue, err = zarrFill(a.Type, a.Storage)
	} else if fitsFill(a, attrs["_FillValue"]) {
		z.FillValue = attrs["_FillValue"]
	}
	if z.FillValue != nil && sameNumber(z.FillValue, attrs["_FillValue"]) {
		delete(attrs, "_FillValue")
	} else if fitsFill(a, z.FillValue) && string(z.FillValue) != `"NaN"` {
		w.Warn(at, fmt.Errorf("unwritten chunks make %s its fill value, which xarray masks unless mask_and_scale=False", z.FillValue))
	}
	if err == nil {
		attrs["_ARRAY_DIMENSIONS"], err = json.Marshal(w.dimensions[path.Dir(at)].name(z.Shape, document))
	}
	return a, z, attrs, err
}

// sameNumber also holds for two spellings of zero.
func sameNumber(a, b json.RawMessage) bool {
	return strings.TrimSuffix(string(a), ".0") == strings.TrimSuffix(string(b), ".0")
}

// fitsFill reports whether an attribute is a number of the array's type.
func fitsFill(a *array, value json.RawMessage) bool {
	var err error
	switch text := string(value); a.Type.Code()[1] {
	case 'f':
		_, err = strconv.ParseFloat(strings.Trim(text, `"`), 64)
		return err == nil && (text[0] != '"' || slices.Contains(nonFinite, text))
	case 'i':
		_, err = strconv.ParseInt(text, 10, 8*a.Type.Size)
	case 'u':
		_, err = strconv.ParseUint(text, 10, 8*a.Type.Size)
	default:
		return false
	}
	return err == nil
}

// chunkKey counts in chunks. Axes past the corner's are those of an array type, with one chunk each.
func chunkKey(corner, chunks []int64) string {
	indices := slices.Repeat([]string{"0"}, max(1, len(chunks)))
	for axis, start := range corner {
		indices[axis] = strconv.FormatInt(start/chunks[axis], 10)
	}
	return strings.Join(indices, ".")
}
