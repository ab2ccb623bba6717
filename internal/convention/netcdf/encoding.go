package netcdf

import (
	"context"

	"golang.org/x/text/encoding/charmap"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/text"
)

// utf8Growth is the most bytes that a character of a code page takes in UTF-8.
const utf8Growth = 3

// inUTF8 decodes strings of a fixed length as their attribute _Encoding says.
func inUTF8(ctx context.Context, strings *array.Array) (*array.Array, error) {
	attributes, err := attribute.Load(ctx, strings, attribute.Small)
	if err != nil {
		return nil, err
	}
	encoding := attributes.Text("_Encoding")
	page, isKnown := text.CodePage(encoding)
	if !isKnown {
		return nil, fault.Absent("the text of %s is in the encoding %s, which h5fuse does not read", strings.Name(), encoding)
	}
	if page == nil {
		return strings, nil
	}
	return strings.Convert(decoding{page, strings.ElementType().Size}), nil
}

// decoding is an array.Mapping of strings of one size.
type decoding struct {
	page *charmap.Charmap
	size int
}

func (d decoding) String() string { return "from " + d.page.String() }

func (d decoding) Type() *dtype.Type {
	return &dtype.Type{Class: dtype.String, Size: utf8Growth * d.size}
}

// Apply goes backwards, so that no result overwrites a string that is still to come.
func (d decoding) Apply(buffer []byte, count int64) error {
	decoder := d.page.NewDecoder()
	for i := int(count) - 1; i >= 0; i-- {
		decoded, err := decoder.Bytes(buffer[i*d.size:][:d.size])
		if err != nil {
			return err
		}
		result := buffer[i*utf8Growth*d.size:][:utf8Growth*d.size]
		clear(result[copy(result, decoded):])
	}
	return nil
}
