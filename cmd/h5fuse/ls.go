package main

import (
	"bufio"
	"bytes"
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
func (f *lsFlags) describe(ctx context.Context, path string, node tree.Node, summary *describe.Summary, depth uint) (item listed, children *tree.Cursor) {
	item = listed{Path: path}
	var err error
	switch node := node.(type) {
	case tree.Link:
		item.Kind = "link"
		item.Target = node.Target()
	case tree.Dir:
		item.Kind = "group"
		if depth < f.depth {
			children, err = tree.NewCursor(ctx, node)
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

// lister walks a tree for ls.
type lister struct {
	*lsFlags
	out *bufio.Writer
	// rows wait to be aligned.
	rows       [][]string
	separator  string // before the next element of JSON
	unreadable int
}

// branch is a node with its place in the drawing.
type branch struct {
	path          string
	node          tree.Node
	summary       *describe.Summary
	label, indent string
	depth         uint
}

// ls lists what it can, and fails at the end if anything was unreadable.
func (f *lsFlags) ls(ctx context.Context, t target) error {
	l := &lister{lsFlags: f, out: t.out, separator: "["}
	if err := l.visit(ctx, branch{path: t.path, node: t.node, label: t.path}); err != nil {
		return err
	}
	if f.asJSON {
		_, _ = fmt.Fprintln(t.out, "\n]")
	}
	if err := l.flush(); err != nil || l.unreadable == 0 {
		return err
	}
	return fmt.Errorf("%d of the objects cannot be read", l.unreadable)
}

func (l *lister) flush() error {
	rows := l.rows
	l.rows = nil
	return writeTable(l.out, rows)
}

func (l *lister) visit(ctx context.Context, b branch) error {
	item, children := l.describe(ctx, b.path, b.node, b.summary, b.depth)
	if item.Error != "" {
		l.unreadable++
	}
	hasChildren := children != nil && !children.IsDone()
	if l.asJSON {
		if err := item.writeJSON(l.out, l.separator); err != nil {
			return err
		}
		l.separator = ","
	} else {
		l.rows = append(l.rows, item.cells(b.label))
		l.rows = append(l.rows, item.attributeRows(b.indent, hasChildren)...)
	}
	for hasChildren && !children.IsDone() {
		if err := l.visitBatch(ctx, b, children); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) visitBatch(ctx context.Context, parent branch, children *tree.Cursor) error {
	batch, err := children.Next(ctx, summaryBatch)
	if err != nil {
		return fmt.Errorf("%s: %w", parent.path, err)
	}
	summaries := summariesOf(ctx, batch)
	for i, child := range batch {
		twig, trunk := "├── ", "│   "
		if i == len(batch)-1 && children.IsDone() {
			twig, trunk = "└── ", "    "
		}
		path := pathexpr.Join(parent.path, child.Name)
		if err := l.visit(ctx, branch{path, child.Node, summaries[i], parent.indent + twig + child.Name, parent.indent + trunk, parent.depth + 1}); err != nil {
			return err
		}
		batch[i].Node = nil // with all that it has opened
	}
	if children.IsLazy() {
		return l.flush()
	}
	return nil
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
		cells = []string{label, describe.ShapeText(item.Shape), typeText(item.Summary), "size unknown", compressionText(item.Summary, 0)}
	case item.Summary == nil:
		cells = []string{label, bytesText(*item.Size)}
	default:
		cells = []string{label, describe.ShapeText(item.Shape), typeText(item.Summary), bytesText(*item.Size), compressionText(item.Summary, *item.Size)}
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

func typeText(s *describe.Summary) string { return describe.TypeText(s.Dtype, s.Encoding) }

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
