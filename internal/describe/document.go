// Package describe gathers the metadata of groups and arrays, for the .json view, ls and info.
package describe

import (
	"bytes"
	"context"
	"encoding/json"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/join"
)

// Document is the content of a .json view.
type Document struct {
	*Summary                                   // nil for a group
	DimensionNames  []*string                  `json:"dimension_names,omitempty"`
	Members         []array.Extent             `json:"members,omitempty"`
	Sources         []Source                   `json:"sources,omitempty"`
	Attributes      map[string]json.RawMessage `json:"attributes"`
	AttributeErrors map[string]string          `json:"attribute_errors,omitempty"`
	Datatypes       map[string]*dtype.Type     `json:"datatypes,omitempty"`
}

// Source is a dataset that a virtual one reads, with the file in which it was found or why it was not.
type Source struct {
	File    string `json:"file"`
	Dataset string `json:"dataset"`
	Found   string `json:"found,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Node describes anything but a link. Explain words the errors that become part of the document.
func Node(ctx context.Context, node catalog.Node, explain func(error) string) (*Document, error) {
	if derived, ok := node.(catalog.DerivedGroup); ok {
		node = derived.Source()
	}
	if joined, ok := node.(*join.Group); ok {
		node = joined.First()
	}
	attributes, err := attribute.Load(ctx, node, attribute.All)
	if err != nil {
		return nil, err
	}
	document := &Document{Attributes: attributes.Values, AttributeErrors: attributes.Problems}
	if a, ok := node.(*array.Array); ok {
		return document, document.addArray(ctx, a, explain)
	}
	group, err := catalog.AsHDF5Group(ctx, node)
	if group == nil {
		return document, err
	}
	document.Datatypes, err = group.Datatypes(ctx)
	return document, err
}

func (d *Document) addArray(ctx context.Context, a *array.Array, explain func(error) string) (err error) {
	d.Summary, err = Summarise(ctx, a)
	if err != nil {
		return err
	}
	axes, err := a.Axes(ctx)
	if err != nil {
		return err
	}
	d.DimensionNames = dimensionNames(axes)
	d.Members = a.Extents()
	if d.Layout != hdf5.Virtual {
		return nil
	}
	statuses, err := catalog.FirstDataset(a).VirtualSources(ctx)
	for _, status := range statuses {
		source := Source{File: status.File, Dataset: status.Path}
		if status.Err != nil {
			source.Error = explain(status.Err)
		} else {
			source.Found = status.Found.File.Info().Name
		}
		d.Sources = append(d.Sources, source)
	}
	return err
}

// dimensionNames is nil if no axis has a name.
func dimensionNames(axes []array.Axis) []*string {
	var names []*string
	for i, axis := range axes {
		if axis.Name == "" {
			continue
		}
		if names == nil {
			names = make([]*string, len(axes))
		}
		names[i] = &axis.Name
	}
	return names
}

// JSON is the document for people and programs alike.
func (d *Document) JSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(d)
	return text.Bytes(), err
}
