package tree

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"

	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/hdf5"
)

// Documented is a node that has a .json view.
type Documented interface {
	Document(context.Context) (*Document, error)
}

// Document is the content of a .json view.
type Document struct {
	*Summary                                   // nil for a group
	DimensionNames  []*string                  `json:"dimension_names,omitempty"`
	Sources         []Source                   `json:"sources,omitempty"`
	Attributes      map[string]json.RawMessage `json:"attributes"`
	AttributeTypes  map[string]*dtype.Type     `json:"-"`
	AttributeErrors map[string]string          `json:"attribute_errors,omitempty"`
	Datatypes       map[string]*dtype.Type     `json:"datatypes,omitempty"`
}

// Conventions are the attributes, for a reader of netCDF's and CF's.
func (d *Document) Conventions() cf.Attributes {
	return cf.Attributes{Values: d.Attributes, Types: d.AttributeTypes}
}

// Source is a dataset that a virtual one reads, with the file in which it was found or why it was not.
type Source struct {
	File    string `json:"file"`
	Dataset string `json:"dataset"`
	Found   string `json:"found,omitempty"`
	Error   string `json:"error,omitempty"`
}

// EncodeJSON writes a document for people and programs alike.
func EncodeJSON(document *Document) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return text.Bytes(), err
}

func (a attributed) document(ctx context.Context) (*Document, error) {
	attributes, err := a.all(ctx)
	document := &Document{Attributes: map[string]json.RawMessage{}, AttributeErrors: map[string]string{}}
	document.AttributeTypes = map[string]*dtype.Type{}
	for _, attribute := range attributes {
		key := freeKey(document.Attributes, attribute.Name)
		document.AttributeTypes[key] = attribute.Type
		if document.Attributes[key] = attribute.JSON; attribute.Problem != nil {
			document.AttributeErrors[key] = attribute.Problem.Text
		}
	}
	return document, err
}

// ListAttributes returns those two keys of a node's .json view, without the work for the others.
func ListAttributes(ctx context.Context, node Node) (values map[string]json.RawMessage, problems map[string]string, _ error) {
	object, found, err := attributedOf(ctx, node)
	if !found {
		return nil, nil, err
	}
	document, err := object.document(ctx)
	return document.Attributes, document.AttributeErrors, err
}

// freeKey keeps names apart that differ only in bytes which are not UTF-8, and so not JSON.
func freeKey[V json.RawMessage | *dtype.Type](object map[string]V, name string) string {
	for key := string([]rune(name)); ; key += "~" {
		if _, taken := object[key]; !taken {
			return key
		}
	}
}

// Document implements Documented.
func (g *Group) Document(ctx context.Context) (*Document, error) {
	document, err := g.attributed().document(ctx)
	if err != nil {
		return nil, err
	}
	names, err := g.names(ctx)
	if err != nil {
		return nil, err
	}
	document.Datatypes = map[string]*dtype.Type{}
	for page := range pagesFor(names.links.Len()) {
		members, err := g.pageInOrder(ctx, names, page)
		if err != nil {
			return nil, err
		}
		for i, m := range members.list {
			if link, _ := names.at(page*pageNames + i); m.object.Kind == hdf5.NamedType && link.Kind == hdf5.HardLink {
				document.Datatypes[freeKey(document.Datatypes, link.Name)] = m.object.Types.Stored
			}
		}
	}
	return document, nil
}

// Document implements Documented.
func (d *Dataset) Document(ctx context.Context) (*Document, error) {
	summary, err := d.Summary(ctx)
	if err != nil {
		return nil, err
	}
	document, err := d.attributed().document(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(document.Attributes, func(name string, _ json.RawMessage) bool { return d.hasApplied(name) })
	document.Summary, document.DimensionNames = summary, d.dimensionNames(document.Conventions())
	if summary.Layout == hdf5.Virtual {
		document.Sources, err = d.sources(ctx)
	}
	return document, err
}

func (d *Dataset) sources(ctx context.Context) (sources []Source, _ error) {
	all, err := d.group.tree.files.Sources(d.ref).All(ctx)
	for _, status := range all {
		listed := Source{File: status.File, Dataset: status.Path}
		if status.Err != nil {
			listed.Error = d.group.tree.options.Explain(status.Err)
		} else {
			listed.Found = status.Found.File.Info().Name
		}
		sources = append(sources, listed)
	}
	return sources, err
}

// dimensionNames is nil if no axis has a name.
func (d *Dataset) dimensionNames(attributes cf.Attributes) (names []*string) {
	for i, axis := range d.axesBy(attributes) {
		if axis.name != "" {
			names = append(names, make([]*string, len(d.Shape())-len(names))...)
			names[i] = &axis.name
		}
	}
	return names
}
