// Package offer finds slices and views that make sense for a name, so that users need not guess them.
// Each is a name in the same directory, and has been looked up.
package offer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/builtin"
	"h5fuse/internal/catalog"
	"h5fuse/internal/dtype"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/tree"
	"h5fuse/internal/view"
)

// leastSide is that of the smallest array that says more as a picture than as a table.
const leastSide = 16

// Object is a group or a dataset in a directory. The empty name stands for the directory itself.
type Object struct {
	In   tree.Dir
	Name string
	// Array is nil for a group, unless that stores a sparse matrix.
	Array    *array.Array
	IsMatrix bool
}

// Named describes the node that a name leads to.
func Named(ctx context.Context, in tree.Dir, name string, node tree.Node) Object {
	o := Object{In: in, Name: name}
	if group, isGroup := tree.Object(node).(catalog.Group); isGroup && group.Kind() == catalog.InFile {
		if whole := o.Lookup(ctx, "[:]"); whole != nil { // of all groups, only a matrix has slices
			node, o.IsMatrix = whole, true
		}
	}
	o.Array, _ = tree.Object(node).(*array.Array)
	return o
}

// Lookup returns what the object's name means with an ending, or nil.
func (o Object) Lookup(ctx context.Context, ending string) tree.Node {
	node, err := o.In.Lookup(view.Quietly(ctx), o.Name+ending)
	if err != nil {
		return nil
	}
	return node
}

// first returns the object's name with the first of some endings that makes sense, or else nothing.
func (o Object) first(ctx context.Context, endings ...string) string {
	for _, ending := range endings {
		if o.Lookup(ctx, ending) != nil {
			return o.Name + ending
		}
	}
	return ""
}

// Views are those that suit the object. Each is named by its suffix, with the dot.
func (o Object) Views(ctx context.Context) (views []tree.Entry) {
	for _, suffix := range builtin.Suffixes() {
		if suffix == "stack" && !pathexpr.IsPattern(o.Name) {
			continue // a stack of one adds nothing
		}
		if node := o.Lookup(ctx, "."+suffix); node != nil {
			views = append(views, tree.Entry{Name: "." + suffix, Node: node})
		}
	}
	return views
}

// Suffixes are the names of Views.
func (o Object) Suffixes(ctx context.Context) (suffixes []string) {
	for _, found := range o.Views(ctx) {
		suffixes = append(suffixes, found.Name)
	}
	return suffixes
}

// Picture names a preview of the object, or of its first frame. It is empty if there is none worth seeing.
func (o Object) Picture(ctx context.Context) string {
	if o.Array == nil || o.IsMatrix {
		return ""
	}
	shape := o.Array.Shape()
	for dropped := 0; dropped+2 <= len(shape); dropped++ {
		if longSides(shape[dropped:]) < 2 {
			return ""
		}
		if len(shape)-dropped == 3 && shape[dropped] < leastSide && !o.isPlanarPhotograph(ctx, shape[dropped]) {
			continue
		}
		if name := o.first(ctx, o.withMeaning(ctx, firstIndex(dropped)+".png")...); name != "" {
			return name
		}
	}
	return ""
}

// isPlanarPhotograph judges whether a short first axis has colours, and not a few frames.
func (o Object) isPlanarPhotograph(ctx context.Context, planes int64) bool {
	t := o.Array.ElementType()
	return planes == 3 && (t.Size == 1 || t.Class == dtype.Float) && !o.hasDimensions(ctx)
}

func longSides(shape []int64) (count int) {
	for _, length := range shape {
		if length >= leastSide {
			count++
		}
	}
	return count
}

// firstIndex picks the start of some leading axes.
func firstIndex(axes int) string {
	if axes == 0 {
		return ""
	}
	return "[" + strings.Join(slices.Repeat([]string{"0"}, axes), ",") + "]"
}

// withMeaning prefers physical values for a variable that has named dimensions, as netCDF's do.
func (o Object) withMeaning(ctx context.Context, ending string) []string {
	if o.hasDimensions(ctx) && !o.Array.IsMapped() && !o.IsMatrix {
		return []string{".cf" + ending, ending}
	}
	return []string{ending}
}

func (o Object) hasDimensions(ctx context.Context) bool {
	axes, _ := o.Array.Axes(ctx) // without them, the stored values will do
	return slices.ContainsFunc(axes, func(axis array.Axis) bool { return axis.Dimension != "" })
}

// FirstRows names a CSV of no more than so many rows from the start of the object. It is empty if the object is no table.
func (o Object) FirstRows(ctx context.Context, rows int64) string {
	if o.Array == nil {
		return o.first(ctx, fmt.Sprintf("[:%d].csv", rows))
	}
	shape := o.Array.Shape()
	if o.Array.Count() <= rows {
		return o.first(ctx, o.withMeaning(ctx, ".csv")...)
	}
	ranges := make([]string, len(shape))
	for axis, length := range slices.Backward(shape) {
		ranges[axis] = fmt.Sprintf(":%d", min(length, rows))
		rows /= min(length, rows)
	}
	return o.first(ctx, o.withMeaning(ctx, "["+strings.Join(ranges, ",")+"].csv")...)
}
