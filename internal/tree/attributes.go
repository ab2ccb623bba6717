package tree

import (
	"errors"

	"h5fuse/internal/hdf5"
)

// keptAttributeObjects have their attributes cached: enough for a tool that lists an object's
// attributes and then gets them one by one, without keeping those of every object ever seen.
const keptAttributeObjects = 64

func (t *Tree) attributesOf(ref hdf5.Ref) ([]hdf5.Attribute, error) {
	if known, found := t.attributes.Get(ref); found {
		return known, nil
	}
	attributes, err := t.helpers.Attributes(ref)
	if err == nil {
		t.attributes.Add(ref, attributes)
	}
	return attributes, err
}

func (t *Tree) xattrs(ref hdf5.Ref) ([]Xattr, error) {
	attributes, err := t.attributesOf(ref)
	xattrs := make([]Xattr, len(attributes))
	for i, attribute := range attributes {
		xattrs[i] = Xattr{Name: "user." + attribute.Name, Value: attribute.JSON}
		if attribute.IsText {
			xattrs[i].Value = attribute.Text
		} else if attribute.Problem != "" {
			xattrs[i].Err = errors.New(attribute.Problem)
		}
	}
	return xattrs, err
}
