package tabulate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/table"
)

// keepAligned leaves out the further datasets whose rows come from other members of a join than those of a model do.
func (g *groupTable) keepAligned(model namedArray) {
	if len(g.plain) == 0 {
		return // then they all must fit
	}
	g.further = slices.DeleteFunc(g.further, func(d namedArray) bool {
		isAligned := (d.Members() == nil || d.JoinedAxis() == 0) && checkAligned([]namedArray{model, d}) == nil
		if !isAligned {
			g.builder.LeaveOut(d.name, "it is not joined as "+model.name+" is")
		}
		return !isAligned
	})
}

// addFurther adds the columns of a dataset, or notes why the table leaves it out.
func (g *groupTable) addFurther(ctx context.Context, d namedArray) error {
	reason, err := g.whyNotAlongside(ctx, d)
	if err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	if reason != "" {
		g.builder.LeaveOut(d.name, reason)
		return nil
	}
	columns, err := g.furtherColumns(ctx, d)
	switch {
	case errors.Is(err, table.ErrTooWide) || err == nil && !g.builder.HasRoomFor(len(columns)):
		g.builder.LeaveOut(d.name, fmt.Sprintf("it would take the table past %d columns", table.MaxColumns))
	case fault.IsAbsent(err) && len(g.plain) > 0:
		g.builder.LeaveOut(d.name, err.Error())
	case err != nil:
		return err
	case len(columns) == 0:
		g.builder.LeaveOut(d.name, "its rows are empty")
	default:
		g.builder.Add(columns...)
	}
	return nil
}

func (g *groupTable) furtherColumns(ctx context.Context, d namedArray) ([]table.Column, error) {
	if len(d.Shape()) == 1 {
		return g.columnsOf(ctx, d.Array, d.name)
	}
	if !g.isPhysical {
		return g.builder.WideColumnsOf(d.Array, d.name)
	}
	return eachColumn(d.Array, d.name, func(a *array.Array, name string) ([]table.Column, error) { return g.columnsOf(ctx, a, name) })
}

// whyNotAlongside is empty if a dataset's first axis is the table's rows. An equal length does not show that
// if the two are different dimensions.
func (g *groupTable) whyNotAlongside(ctx context.Context, d namedArray) (reason string, _ error) {
	model := slices.Concat(g.plain[:min(1, len(g.plain))], g.further[:1])[0]
	if d.Length() != model.Length() {
		return fmt.Sprintf("its length is %d, and not %d", d.Length(), model.Length()), nil
	}
	own, err := d.Axes(ctx)
	if err != nil || own[0].DimensionPath == "" {
		return "", err
	}
	wanted, err := model.Axes(ctx)
	if err != nil || wanted[0].DimensionPath == "" || wanted[0].DimensionPath == own[0].DimensionPath {
		return "", err
	}
	return fmt.Sprintf("its first axis is %s, and not %s", own[0].Dimension, wanted[0].Dimension), nil
}
