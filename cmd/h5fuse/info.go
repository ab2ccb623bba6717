package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"h5fuse/internal/catalog"
	"h5fuse/internal/describe"
	"h5fuse/internal/dtype"
	"h5fuse/internal/offer"
	"h5fuse/internal/text"
	"h5fuse/internal/tree"
)

// shownValueBytes of an attribute are printed; --json has the rest.
const shownValueBytes = 200

var decoderTexts = map[string]string{
	"parallel":    "in parallel, by h5fuse itself",
	"helper":      "by libhdf5, in helper processes",
	"sources":     "as each of its sources is",
	"unavailable": "not at all: a filter needs its plugin in HDF5_PLUGIN_PATH",
}

func infoCommand() *cobra.Command {
	var asJSON bool
	command := inspecting(&cobra.Command{
		Use:   "info [flags] SOURCE [PATH]",
		Short: "Describe a dataset or a group, and suggest paths for it",
	}, func(ctx context.Context, t target) error { return info(ctx, t, asJSON) })
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, the same as the .json view")
	return command
}

func info(ctx context.Context, t target, asJSON bool) error {
	object := tree.Object(t.node)
	if object == nil {
		return fmt.Errorf("%s is a view; name its dataset", t.path)
	}
	if group, ok := object.(catalog.Group); ok && group.Kind() == catalog.Directory {
		return fmt.Errorf("%s is a directory; name an HDF5 file in it, as listed by h5fuse ls", t.path)
	}
	document, err := describe.Node(ctx, object, explain)
	if err != nil {
		return fmt.Errorf("%s: %w", t.path, err)
	}
	if asJSON {
		encoded, err := document.JSON()
		if err == nil {
			_, err = t.out.Write(encoded)
		}
		return err
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	row := func(name, value string) {
		if value != "" {
			_, _ = fmt.Fprintf(table, "%s\t%s\n", text.Escape(name), text.Escape(value)) // Flush reports a failure
		}
	}
	row("path", t.path)
	if file, ok := t.node.(tree.File); ok {
		stat, err := file.Stat(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", t.path, err)
		}
		datasetRows(row, document, stat)
	} else if group, ok := t.node.(tree.Dir); ok {
		members, err := tree.Entries(ctx, group)
		if err != nil {
			return fmt.Errorf("%s: %w", t.path, err)
		}
		row("members", strconv.Itoa(len(members)))
	}
	for _, name := range slices.Sorted(maps.Keys(document.Datatypes)) {
		row("datatype "+name, document.Datatypes[name].NumPy())
	}
	for _, name := range slices.Sorted(maps.Keys(document.Attributes)) {
		row("@"+name, shownValue(document.Attributes[name], document.AttributeErrors[name]))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return suggestPaths(ctx, t)
}

// suggestPaths ends the description with paths that suit the object.
func suggestPaths(ctx context.Context, t target) error {
	dirPath, name := path.Split(t.path)
	dir, err := tree.Find(ctx, t.root, dirPath)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, example := range offer.Named(ctx, dir.(tree.Dir), name, t.node).Examples(ctx) {
		suggested := strings.TrimPrefix(dirPath, "/") + example.Name
		if strings.HasPrefix(suggested, "-") { // which would pass for a flag
			suggested = "./" + suggested
		}
		rows = append(rows, []string{"  " + text.Escape(shellWord(suggested)), example.Gives})
	}
	if rows == nil {
		return nil
	}
	if _, err := fmt.Fprint(t.out, "\nPaths to try:\n"); err != nil {
		return err
	}
	return writeTable(t.out, rows)
}

func shownValue(value []byte, problem string) string {
	if len(value) > shownValueBytes {
		value = append(bytes.ToValidUTF8(value[:shownValueBytes], nil), "…"...)
	}
	return cmp.Or(string(value), "unreadable: "+problem)
}

func datasetRows(row func(name, value string), document *describe.Document, stat tree.Stat) {
	s := document.Summary
	row("shape", describe.ShapeText(s.Shape))
	var dimensions []string
	for _, name := range document.DimensionNames {
		dimensions = append(dimensions, *cmp.Or(name, new("?")))
	}
	row("dimensions", strings.Join(dimensions, ", "))
	if s.Encoding == "array" {
		row("type", s.Dtype.NumPy())
	} else {
		row("type", typeText(s))
	}
	stored := ", stored in "
	if s.Joined > 0 {
		stored = fmt.Sprintf(", of %d datasets, the first stored in ", s.Joined)
	} else if s.Sliced {
		stored = ", of a dataset stored in "
	}
	size := bytesText(stat.Size)
	if stat.Unreadable != nil {
		size = "unknown"
	}
	row("size", size+stored+bytesText(s.StoredSize))
	row("layout", string(s.Layout))
	if s.Chunks != nil {
		row("chunks", dtype.Tuple(s.Chunks))
	}
	for _, filter := range s.Filters {
		row("filter", fmt.Sprintf("%s (id %d) %v", filter.Name, filter.ID, filter.Params))
	}
	row("fill value", string(s.FillValue))
	for _, source := range document.Sources {
		row("source", fmt.Sprintf("%s:%s  %s", source.File, source.Dataset, cmp.Or(source.Error, "found in "+source.Found)))
	}
	row("decoded", decoderTexts[s.Decoder])
	if s.SequentialCache > 0 {
		row("cache", fmt.Sprintf("a sequential read wants %s; with less it spills to disk", bytesText(s.SequentialCache)))
	}
}
