package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"h5fuse/internal/dtype"
	"h5fuse/internal/text"
	"h5fuse/internal/tree"
)

func lsCommand() *cobra.Command {
	var asJSON bool
	command := inspecting(&cobra.Command{
		Use:   "ls [flags] SOURCE [PATH]",
		Short: "List groups and datasets as a tree, without mounting",
	}, func(t target) error { return ls(t, asJSON) })
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// listed is an element of the output of ls --json.
type listed struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"`
	Size   *int64 `json:"size,omitempty"`
	Target string `json:"target,omitempty"`
	Error  string `json:"error,omitempty"`
	*tree.Summary
}

func describeNode(path string, node tree.Node) (item listed, children []tree.Entry) {
	item = listed{Path: path}
	var err error
	switch node := node.(type) {
	case *tree.Symlink:
		item.Kind, item.Target = "link", node.Target
	case tree.Dir:
		item.Kind = "group"
		children, err = node.List()
	case tree.File:
		size, _ := node.Size()
		item.Kind, item.Size = "view", &size
		if dataset, ok := node.(*tree.Dataset); ok {
			item.Kind = "dataset"
			item.Summary, err = dataset.Summary()
		}
	}
	if err != nil {
		item.Error = err.Error()
	}
	return item, children
}

// ls lists what it can, and fails at the end if anything was unreadable.
func ls(t target, asJSON bool) error {
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	separator, unreadable := "[", 0
	var visit func(path string, node tree.Node, label, indent string) error
	visit = func(path string, node tree.Node, label, indent string) error {
		item, children := describeNode(path, node)
		if item.Error != "" {
			unreadable++
		}
		if !asJSON {
			item.writeRow(table, label)
		} else if encoded, err := json.Marshal(item); err != nil {
			return err
		} else if _, err := fmt.Fprintf(t.out, "%s\n%s", separator, encoded); err != nil {
			return err
		}
		separator = ","
		for i, child := range children {
			branch, trunk := "├── ", "│   "
			if i == len(children)-1 {
				branch, trunk = "└── ", "    "
			}
			if err := visit(tree.Join(path, child.Name), child.Node, indent+branch+child.Name, indent+trunk); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit(t.path, t.node, t.path, ""); err != nil {
		return err
	}
	if asJSON {
		_, _ = fmt.Fprintln(t.out, "\n]")
	}
	if err := table.Flush(); err != nil || unreadable == 0 {
		return err
	}
	return fmt.Errorf("%d of the objects cannot be read", unreadable)
}

func (item listed) writeRow(table io.Writer, label string) {
	var cells [5]string
	switch cells[0] = label; {
	case item.Error != "":
		cells[4] = "unreadable: " + item.Error
	case item.Kind == "link":
		cells[4] = "-> " + item.Target
	case item.Kind == "group":
		cells[0] = strings.TrimSuffix(label, "/") + "/"
	case item.Summary == nil:
		cells[3] = bytesText(*item.Size)
	default:
		cells = [...]string{label, shapeText(item.Shape), typeText(item.Summary), bytesText(*item.Size), compressionText(item.Summary, *item.Size)}
	}
	for i := range cells {
		cells[i] = text.Escape(cells[i])
	}
	_, _ = fmt.Fprintln(table, strings.Join(cells[:], "\t")) // Flush reports a failure
}

func shapeText(shape []int64) string {
	if shape == nil {
		return "null"
	} else if len(shape) == 0 {
		return "scalar"
	}
	return dtype.Tuple(shape)
}

func typeText(s *tree.Summary) string {
	code := s.Dtype.NumPy()
	if code[0] == '{' {
		code = "compound"
	}
	return cmp.Or(map[string]string{"lines": "string", "json_lines": "JSON", "sequences": "vlen " + code}[s.Encoding], code)
}

func compressionText(s *tree.Summary, size int64) string {
	names := make([]string, len(s.Filters))
	for i, filter := range s.Filters {
		names[i] = filter.Name
	}
	if len(names) == 0 {
		return string(s.Layout)
	} else if s.StoredSize == 0 || s.Encoding != "array" || s.Sliced {
		return strings.Join(names, "+")
	}
	return fmt.Sprintf("%s %.1f×", strings.Join(names, "+"), float64(size)/float64(s.StoredSize))
}
