package view

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/describe"
	"h5fuse/internal/geo"
	"h5fuse/internal/keep"
	"h5fuse/internal/matrix"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
	"h5fuse/internal/tabulate"
	"h5fuse/mapper"
)

// Env is what the views of one source share.
type Env struct {
	Engine    *mapper.Engine
	Arrays    *array.Env
	Tabulator tabulate.Tabulator
	// Budget is for the metadata that views keep.
	Budget *keep.Budget
	// MayChange is false if a path means the same for as long as the source is open.
	MayChange bool
	// Report is told of problems that no call returns.
	Report func(path string, err error)
	// Explain words an error that becomes part of a view.
	Explain func(error) string
}

// Subject takes a group or an array.
func (e *Env) Subject(node catalog.Node) Subject {
	s := Subject{Node: node, Engine: e.Engine}
	s.Document = func(ctx context.Context) ([]byte, error) {
		document, err := describe.Node(ctx, node, e.Explain)
		if err != nil {
			return nil, err
		}
		return document.JSON()
	}
	switch node := node.(type) {
	case *array.Array:
		s.Dataset = tabulate.Dataset(node)
		s.Table = func(ctx context.Context) (*table.Table, error) { return e.Tabulator.OfArray(ctx, node) }
		s.Decoded = func(ctx context.Context) (table.Dataset, error) {
			decoded, err := e.Tabulator.Conventions.Decoded(ctx, node)
			return tabulate.Dataset(decoded), err
		}
		s.Map = func(ctx context.Context) (*geo.Map, error) { return geo.MapOf(ctx, e.Tabulator.Unpacker, node) }
	case catalog.Group:
		s.Table = e.Rows(node, nil).Table
	}
	return s
}

type quiet struct{}

// Quietly is for lookups that nobody has asked for, and that should cause no warning.
func Quietly(ctx context.Context) context.Context { return context.WithValue(ctx, quiet{}, true) }

// Rows is some of a group's, which only a table can show.
func (e *Env) Rows(group catalog.Group, rows pathexpr.Index) Subject {
	return Subject{Engine: e.Engine, Table: func(ctx context.Context) (*table.Table, error) {
		t, err := e.Tabulator.OfGroup(ctx, group, rows)
		if err == nil && t.LeftOut != nil && ctx.Value(quiet{}) == nil {
			e.Report(group.Path(), omissions(t.LeftOut))
		}
		return t, err
	}}
}

// Matrix is the array that a sparse matrix stands for, with its entries.
func (e *Env) Matrix(m *matrix.Sparse) Subject {
	s := e.Subject(m.Array())
	s.Entries = func(ctx context.Context) (*table.Table, error) {
		entries, err := m.Entries(ctx)
		if err != nil {
			return nil, err
		}
		columns, err := table.Columns(tabulate.Dataset(entries), "")
		return &table.Table{Rows: entries.Count(), Columns: columns}, err
	}
	return s
}
