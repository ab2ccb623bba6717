package tree

import (
	"context"

	"h5fuse/internal/attribute"
)

// MaxXattrBytes is the kernel's limit on a value, and on a list of names.
const MaxXattrBytes = attribute.SmallBytes

// Xattr is an extended attribute, or the reason why it has no value.
type Xattr struct {
	Name     string
	Value    []byte
	TooLarge bool // for MaxXattrBytes
	Err      error
}

func xattrsOf(ctx context.Context, holder attribute.Holder, detail attribute.Detail) ([]Xattr, error) {
	attributes, err := holder.Attributes(ctx, detail)
	if err != nil {
		return nil, err
	}
	xattrs := make([]Xattr, len(attributes))
	for i, a := range attributes {
		xattrs[i] = Xattr{Name: "user." + a.Name, Value: a.JSON, TooLarge: a.Omitted}
		switch {
		case a.IsText:
			xattrs[i].Value = a.Text
		case a.Problem != nil:
			xattrs[i].Err = a.Problem
		}
	}
	return xattrs, nil
}
