package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/describe"
	"h5fuse/internal/dtype"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/text"
	"h5fuse/internal/tree"
)

type lsFlags struct {
	asJSON, attributes bool
	depth              uint
}

func lsCommand() *cobra.Command {
	var f lsFlags
	command := inspecting(&cobra.Command{
		Use:   "ls [flags] SOURCE [PATH]",
		Short: "List groups and datasets as a tree, without mounting",
	}, f.ls)
	command.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&f.attributes, "attributes", false, "list the attributes too")
	command.Flags().UintVar(&f.depth, "depth", 0, "list no more than `N` levels below the path (default all)")
	command.PreRun = func(command *cobra.Command, _ []string) {
		if !command.Flags().Changed("depth") {
			f.depth = math.MaxUint
		}
	}
	return command
}

// listed is an element of the output of ls --json.
type listed struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"`
	Size   *int64 `json:"size,omitempty"`
	Target string `json:"target,omitempty"`
	Error  string `json:"error,omitempty"`
	*describe.Summary
	Attributes      map[string]json.RawMessage `json:"attributes,omitzero"`
	AttributeErrors map[string]string          `json:"attribute_errors,omitempty"`
}

// summaryBatch members are summarised at a time.
const summaryBatch = 128

// describe asks for an array's summary if it is given none.
func (f *lsFlags) describe(ctx context.Context, path string, node tree.Node, summary *describe.Summary, depth uint) (item listed, children []tree.Entry) {
	item = listed{Path: path}
	var err error
	switch node := node.(type) {
	case tree.Link:
		item.Kind = "link"
		item.Target = node.Target()
	case tree.Dir:
		item.Kind = "group"
		if depth < f.depth {
			children, err = tree.Entries(ctx, node)
		}
	case tree.File:
		err = item.describeFile(ctx, node, summary)
	}
	if err == nil && f.attributes {
		err = item.addAttributes(ctx, tree.Object(node))
	}
	if err != nil {
		item.Error = explain(err)
	}
	return item, children
}

func (item *listed) describeFile(ctx context.Context, file tree.File, summary *describe.Summary) error {
	item.Kind = "dataset"
	if file.IsView() {
		item.Kind = "view"
	}
	stat, err := file.Stat(ctx)
	if err != nil {
		return err
	}
	if stat.Unreadable == nil {
		item.Size = &stat.Size
	}
	switch object := tree.Object(file).(type) {
	case *catalog.Unreadable:
		return object.Problem
	case *array.Array:
		item.Summary = summary
		if summary == nil {
			item.Summary, err = describe.Summarise(ctx, object)
		}
	}
	return err
}

// addAttributes leaves out what has none by its nature: a view, a link or a directory.
func (item *listed) addAttributes(ctx context.Context, object catalog.Node) error {
	group, isGroup := object.(catalog.Group)
	if object == nil || item.Kind == "link" || isGroup && group.Kind() == catalog.Directory {
		return nil
	}
	attributes, err := attribute.Load(ctx, object, attribute.All)
	item.Attributes, item.AttributeErrors = attributes.Values, attributes.Problems
	return err
}

// summariesOf has one for each entry, which is nil unless a single call to a helper has covered it.
func summariesOf(ctx context.Context, entries []tree.Entry) []*describe.Summary {
	var arrays []*array.Array
	for _, entry := range entries {
		if a, ok := tree.Object(entry.Node).(*array.Array); ok {
			arrays = append(arrays, a)
		}
	}
	found := describe.SummariseTogether(ctx, arrays)
	summaries := make([]*describe.Summary, len(entries))
	for i, entry := range entries {
		a, _ := tree.Object(entry.Node).(*array.Array)
		summaries[i] = found[a]
	}
	return summaries
}

// ls lists what it can, and fails at the end if anything was unreadable.
func (f *lsFlags) ls(ctx context.Context, t target) error {
	var rows [][]string
	separator, unreadable := "[", 0
	var visit func(path string, node tree.Node, summary *describe.Summary, label, indent string, depth uint) error
	visit = func(path string, node tree.Node, summary *describe.Summary, label, indent string, depth uint) error {
		item, children := f.describe(ctx, path, node, summary, depth)
		if item.Error != "" {
			unreadable++
		}
		if !f.asJSON {
			rows = append(append(rows, item.cells(label)), item.attributeRows(indent, len(children) > 0)...)
		} else if err := item.writeJSON(t.out, separator); err != nil {
			return err
		}
		separator = ","
		var summaries []*describe.Summary
		for i, child := range children {
			if i%summaryBatch == 0 {
				summaries = summariesOf(ctx, children[i:min(i+summaryBatch, len(children))])
			}
			branch, trunk := "├── ", "│   "
			if i == len(children)-1 {
				branch, trunk = "└── ", "    "
			}
			if err := visit(pathexpr.Join(path, child.Name), child.Node, summaries[i%summaryBatch], indent+branch+child.Name, indent+trunk, depth+1); err != nil {
				return err
			}
			children[i].Node = nil // with all that it has opened
		}
		return nil
	}
	if err := visit(t.path, t.node, nil, t.path, "", 0); err != nil {
		return err
	}
	if f.asJSON {
		_, _ = fmt.Fprintln(t.out, "\n]")
	}
	if err := writeTable(t.out, rows); err != nil || unreadable == 0 {
		return err
	}
	return fmt.Errorf("%d of the objects cannot be read", unreadable)
}

func (item listed) writeJSON(out io.Writer, separator string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // type codes begin with < or >
	if err := encoder.Encode(item); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%s\n%s", separator, bytes.TrimSpace(encoded.Bytes()))
	return err
}

func (item listed) cells(label string) (cells []string) {
	switch {
	case item.Error != "":
		cells = []string{label + "  unreadable: " + item.Error}
	case item.Kind == "link":
		cells = []string{label + " -> " + item.Target}
	case item.Kind == "group":
		cells = []string{strings.TrimSuffix(label, "/") + "/"}
	case item.Size == nil && item.Summary == nil:
		cells = []string{label, "size unknown"}
	case item.Size == nil:
		cells = []string{label, shapeText(item.Shape), typeText(item.Summary), "size unknown", compressionText(item.Summary, 0)}
	case item.Summary == nil:
		cells = []string{label, bytesText(*item.Size)}
	default:
		cells = []string{label, shapeText(item.Shape), typeText(item.Summary), bytesText(*item.Size), compressionText(item.Summary, *item.Size)}
	}
	for i := range cells {
		cells[i] = text.Escape(cells[i])
	}
	return cells
}

func (item listed) attributeRows(indent string, hasChildren bool) (rows [][]string) {
	if hasChildren {
		indent += "│ "
	} else {
		indent += "  "
	}
	for _, name := range slices.Sorted(maps.Keys(item.Attributes)) {
		rows = append(rows, []string{indent + text.Escape("@"+name+" = "+shownValue(item.Attributes[name], item.AttributeErrors[name]))})
	}
	return rows
}

// writeTable aligns all but the last cell of each row. A tabwriter would start its columns afresh
// after each short row.
func writeTable(out io.Writer, rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			row[i] = fmt.Sprintf("%-*s", widths[i], cell)
		}
		if _, err := fmt.Fprintln(out, strings.Join(row, "  ")); err != nil {
			return err
		}
	}
	return nil
}

func shapeText(shape []int64) string {
	if shape == nil {
		return "null"
	} else if len(shape) == 0 {
		return "scalar"
	}
	return dtype.Tuple(shape)
}

func typeText(s *describe.Summary) string {
	code := s.Dtype.NumPy()
	if code[0] == '{' {
		code = "compound"
	}
	return cmp.Or(map[string]string{"lines": "string", "json_lines": "JSON", "sequences": "vlen " + code}[s.Encoding], code)
}

func compressionText(s *describe.Summary, size int64) string {
	names := make([]string, len(s.Filters))
	for i, filter := range s.Filters {
		names[i] = filter.Name
	}
	if len(names) == 0 {
		return string(s.Layout)
	} else if s.StoredSize == 0 || s.Encoding != "array" || s.Sliced || s.Joined > 0 {
		return strings.Join(names, "+")
	}
	return fmt.Sprintf("%s %.1f×", strings.Join(names, "+"), float64(size)/float64(s.StoredSize))
}
