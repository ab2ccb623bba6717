package offer

import (
	"context"
	"io"
	"regexp"
	"strconv"
	"strings"

	"h5fuse/internal/content"
	"h5fuse/internal/tree"
)

// exampleRows are enough to see what a table holds.
const exampleRows = 10

// Example is a name that suits an object, and what it gives.
type Example struct{ Name, Gives string }

// Examples are the few names that a user is most likely to want next.
func (o Object) Examples(ctx context.Context) (examples []Example) {
	add := func(name, gives string) {
		if name != "" {
			examples = append(examples, Example{name, gives})
		}
	}
	picture, table := o.Picture(ctx), o.table(ctx)
	add(picture, "a preview")
	if picture == "" {
		add(o.FirstRows(ctx, exampleRows), "some rows, as text")
		add(table, "a table, for DuckDB or pandas")
	}
	if o.IsMatrix {
		add(o.first(ctx, ".mtx"), "the sparse matrix, in Matrix Market format")
		add(o.first(ctx, "[:10].npy"), "its first rows, for NumPy")
		return examples
	}
	if o.Array == nil && table == "" {
		add(o.first(ctx, ".zarr"), "a Zarr store for xarray, in a mount")
	}
	if o.Array == nil {
		return examples
	}
	if members := o.Array.ElementType().Members; len(members) > 0 {
		add(o.first(ctx, memberBrackets(members[0].Name)+".npy"), "one member")
	}
	isStack := strings.HasSuffix(picture, "[0].png")
	if isStack && len(o.Array.Shape()) == 3 {
		add(o.first(ctx, o.withMeaning(ctx, o.firstPlace(ctx)+".csv")...), "the series at one point")
	}
	if isStack && o.first(ctx, "[0].tif") != "" {
		add(o.first(ctx, o.withMeaning(ctx, ".frames")...)+"/tif/", "a TIFF for each frame, in a mount")
	}
	add(o.first(ctx, o.withMeaning(ctx, ".npy")...), "all values, for NumPy")
	return examples
}

// firstPlace selects the first point of every frame, by its coordinates if it has any.
func (o Object) firstPlace(ctx context.Context) string {
	const byIndex = "[:,0,0]"
	axes, err := o.Array.Axes(ctx)
	if err != nil {
		return byIndex
	}
	var terms []string
	for _, axis := range axes[1:] {
		terms = append(terms, axis.Name+"="+o.firstCoordinate(ctx, axis.Name))
	}
	if brackets := "[" + strings.Join(terms, ",") + "]"; o.first(ctx, brackets) != "" {
		return brackets
	}
	return byIndex
}

// firstCoordinate is empty unless the object has a numeric neighbour with the name of an axis.
func (o Object) firstCoordinate(ctx context.Context, axis string) string {
	node, _ := o.In.Lookup(ctx, axis+".cf[0].txt")
	file, isFile := node.(tree.File)
	if !isFile {
		return ""
	}
	opened, err := file.Open(ctx)
	if err != nil {
		return ""
	}
	defer opened.Close()
	const longestNumber = 32
	line, _ := io.ReadAll(io.LimitReader(content.Reader(ctx, opened), longestNumber)) // the selection is looked up afterwards
	return strings.TrimSpace(string(line))
}

func (o Object) table(ctx context.Context) string {
	if o.Array == nil {
		return o.first(ctx, ".parquet")
	}
	if len(o.Array.Shape()) == 0 || o.IsMatrix {
		return ""
	}
	return o.first(ctx, o.withMeaning(ctx, ".parquet")...)
}

var plainMember = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func memberBrackets(name string) string {
	if plainMember.MatchString(name) && name != "None" {
		return "[" + name + "]"
	}
	return "[" + strings.ReplaceAll(strconv.Quote(name), "/", `\x2f`) + "]"
}
