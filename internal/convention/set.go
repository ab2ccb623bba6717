package convention

import (
	"context"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/matrix"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/table"
)

// Set is conventions that are asked in turn. Each method is the hook of that name, for all of them.
type Set []Convention

// Axes has one for each of a dataset's.
func (s Set) Axes(ctx context.Context, d *catalog.Dataset) ([]array.Axis, error) {
	attributes, err := attribute.Load(ctx, d, attribute.Small)
	if err != nil {
		return nil, err
	}
	axes := array.UnnamedAxes(d.Shape())
	for _, c := range s {
		if c.Axes != nil {
			c.Axes(d, attributes, axes)
		}
	}
	for i := range axes {
		axes[i].IsSelfDescribing = axes[i].IsSelfDescribing && !s.isPlaceholder(attributes)
		if find := axes[i].AllCoordinates; find != nil {
			axes[i].AllCoordinates = func(ctx context.Context) (*array.Array, error) { return s.unlessPlaceholder(ctx, find) }
		}
	}
	return axes, nil
}

func (s Set) unlessPlaceholder(ctx context.Context, find func(context.Context) (*array.Array, error)) (*array.Array, error) {
	a, err := find(ctx)
	if a == nil || err != nil {
		return nil, err
	}
	isPlaceholder, err := s.IsPlaceholder(ctx, a)
	if isPlaceholder || err != nil {
		return nil, err
	}
	return a, nil
}

// IsPlaceholder is true if any convention says so.
func (s Set) IsPlaceholder(ctx context.Context, a *array.Array) (bool, error) {
	if catalog.FirstDataset(a).Object().Offset > 0 {
		return false, nil // a placeholder is never written
	}
	attributes, err := attribute.Load(ctx, a, attribute.Small)
	return s.isPlaceholder(attributes), err
}

func (s Set) isPlaceholder(attributes attribute.Set) bool {
	for _, c := range s {
		if c.IsPlaceholder != nil && c.IsPlaceholder(attributes) {
			return true
		}
	}
	return false
}

// Length is the greatest that any convention gives, and at least the scale's own.
func (s Set) Length(ctx context.Context, scale *catalog.Dataset) (int64, error) {
	longest := scale.Array().Length()
	for _, c := range s {
		if c.Length == nil {
			continue
		}
		length, err := c.Length(ctx, scale)
		if err != nil {
			return 0, err
		}
		longest = max(longest, length)
	}
	return longest, nil
}

// Meaning starts from the attributes as they are stored.
func (s Set) Meaning(ctx context.Context, d *catalog.Dataset) (*Meaning, error) {
	attributes, err := attribute.Load(ctx, d, attribute.Small)
	if err != nil {
		return nil, err
	}
	meaning := &Meaning{Set: attributes}
	for _, c := range s {
		if c.Meaning == nil {
			continue
		}
		if err := c.Meaning(ctx, d, meaning); err != nil {
			return nil, err
		}
	}
	return meaning, nil
}

// Table is that of the first convention that knows the group, or nil.
func (s Set) Table(ctx context.Context, group *catalog.HDF5Group, rows pathexpr.Index) (*table.Table, error) {
	attributes, err := attribute.Load(ctx, group, attribute.Small)
	if err != nil {
		return nil, err
	}
	for _, c := range s {
		if c.Table == nil {
			continue
		}
		if t, err := c.Table(ctx, group, attributes, rows); t != nil || err != nil {
			return t, err
		}
	}
	return nil, nil
}

// Columns changes the list in place.
func (s Set) Columns(ctx context.Context, a *array.Array, columns []table.Column) error {
	for _, c := range s {
		if c.Columns == nil {
			continue
		}
		if err := c.Columns(ctx, a, columns); err != nil {
			return err
		}
	}
	return nil
}

// Matrix is that of the first convention that knows the group, or nil.
func (s Set) Matrix(ctx context.Context, group *catalog.HDF5Group) (*matrix.Sparse, error) {
	attributes, err := attribute.Load(ctx, group, attribute.Small)
	if err != nil {
		return nil, err
	}
	for _, c := range s {
		if c.Matrix == nil {
			continue
		}
		if m, err := c.Matrix(ctx, group, attributes); m != nil || err != nil {
			return m, err
		}
	}
	return nil, nil
}

// Labels are those of the first convention that has any, or nil.
func (s Set) Labels(ctx context.Context, d *catalog.Dataset) ([]array.Axis, error) {
	for _, c := range s {
		if c.Labels == nil {
			continue
		}
		if axes, err := c.Labels(ctx, d); axes != nil || err != nil {
			return axes, err
		}
	}
	return nil, nil
}

// Decoded is what the first convention makes of the array, or else the array itself.
func (s Set) Decoded(ctx context.Context, a *array.Array) (*array.Array, error) {
	return s.restated(ctx, a, func(c *Convention) restatement { return c.Decoded })
}

// InZarr returns the array itself unless a convention has another form for it.
func (s Set) InZarr(ctx context.Context, a *array.Array) (*array.Array, error) {
	return s.restated(ctx, a, func(c *Convention) restatement { return c.InZarr })
}

// restatement is a hook that returns another form of an array, or nil.
type restatement = func(context.Context, *array.Array) (*array.Array, error)

func (s Set) restated(ctx context.Context, a *array.Array, hookOf func(*Convention) restatement) (*array.Array, error) {
	for _, c := range s {
		hook := hookOf(&c)
		if hook == nil {
			continue
		}
		if other, err := hook(ctx, a); other != nil || err != nil {
			return other, err
		}
	}
	return a, nil
}

// Joining takes that of the joined group above.
func (s Set) Joining(ctx context.Context, group *catalog.HDF5Group, known Joining) (Joining, error) {
	for _, c := range s {
		if c.Joining == nil {
			continue
		}
		var err error
		known, err = c.Joining(ctx, group, known)
		if err != nil {
			return Joining{}, err
		}
	}
	return known, nil
}

// Legend is that of the first convention that has one, or nil.
func (s Set) Legend(ctx context.Context, d *catalog.Dataset) (*Legend, error) {
	attributes, err := attribute.Load(ctx, d, attribute.Small)
	if err != nil {
		return nil, err
	}
	for _, c := range s {
		if c.Legend == nil {
			continue
		}
		if legend, err := c.Legend(ctx, d, attributes); legend != nil || err != nil {
			return legend, err
		}
	}
	return nil, nil
}

// DeclaresEmpty is true if any convention says so.
func (s Set) DeclaresEmpty(ctx context.Context, group *catalog.HDF5Group, name string) (bool, error) {
	for _, c := range s {
		if c.DeclaresEmpty == nil {
			continue
		}
		if isEmpty, err := c.DeclaresEmpty(ctx, group, name); isEmpty || err != nil {
			return isEmpty, err
		}
	}
	return false, nil
}
