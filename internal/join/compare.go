package join

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/dtype"
	"h5fuse/internal/physical"
)

// reference is the member that the others must fit.
type reference struct {
	member *member
	array  *array.Array
	axes   []array.Axis
	// scales has the coordinates of each axis, or nil. values has the array itself.
	scales  []*physical.Comparer
	values  *physical.Comparer
	legend  *convention.Legend
	legends []*physical.Comparer
	// hasStrings says that the last axis runs along the characters of netCDF's strings, which have any width.
	hasStrings bool
}

func (s *surveyor) newReference(ctx context.Context, m *member, axes []array.Axis) (*reference, error) {
	unpacker, a := s.joiner.Unpacker, m.variable.array
	r := &reference{member: m, array: a, axes: axes, values: unpacker.NewComparer(a), scales: make([]*physical.Comparer, len(axes))}
	for i, axis := range axes {
		scale, err := scaleOf(ctx, axis)
		if err != nil {
			return nil, err
		}
		if scale != nil {
			r.scales[i] = unpacker.NewCoordinateComparer(scale)
		}
	}
	last := len(axes) - 1
	r.hasStrings = s.rules.HasDimensions && a.HoldsCharacters() && last != s.plan.axis && r.scales[last] == nil
	var err error
	r.legend, err = s.joiner.Conventions.Legend(ctx, catalog.FirstDataset(a))
	if r.legend == nil {
		return r, err
	}
	for _, legend := range r.legend.Arrays {
		r.legends = append(r.legends, unpacker.NewComparer(legend))
	}
	return r, nil
}

// scaleOf an axis has its coordinates or labels, whatever their shape. It is nil if there are none.
func scaleOf(ctx context.Context, axis array.Axis) (*array.Array, error) {
	find := axis.AllCoordinates
	if find == nil && axis.Scale == nil {
		return nil, nil
	}
	if find == nil { // the array is itself a scale of several axes, as labels in characters are
		find = axis.Scale
	}
	return find(ctx)
}

// compare says why an array cannot be joined to the reference.
func (s *surveyor) compare(ctx context.Context, a *array.Array, axes []array.Axis) error {
	r := s.reference
	isPlaceholder, err := s.joiner.Conventions.IsPlaceholder(ctx, a)
	switch {
	case err != nil || isPlaceholder && s.plan.isPlaceholder:
		return err
	case isPlaceholder:
		return errors.New("it is a dimension without coordinates, and the other has them")
	case s.plan.isPlaceholder:
		return errors.New("it has coordinates, and the other is a dimension without any")
	}
	mayWiden, err := r.mayWiden(ctx, a)
	if err != nil {
		return err
	}
	if err := s.compareShapes(a, axes, mayWiden); err != nil {
		return err
	}
	if err := checkTypes(a.Types(), r.array.Types()); err != nil {
		return err
	}
	for i, axis := range axes {
		isOwnValues := i == 0 && s.plan.isCoordinates && !s.plan.servesOnce
		if i == s.plan.axis || isOwnValues {
			continue
		}
		if err := compareCoordinates(ctx, axis, r.scales[i]); err != nil {
			return err
		}
	}
	if err := s.compareLegends(ctx, a); err != nil {
		return err
	}
	return s.noteDifference(ctx, a, axes)
}

// widthName is what xarray calls the last axis of strings of each width.
var widthName = regexp.MustCompile(`^string\d+$`)

// mayWiden is true of strings that may have another width than the reference's. Padding them must add no characters.
func (r *reference) mayWiden(ctx context.Context, a *array.Array) (bool, error) {
	if !r.hasStrings || !a.HoldsCharacters() {
		return false, nil
	}
	for _, strings := range []*array.Array{a, r.array} {
		fill, err := strings.Fill(ctx)
		if err != nil || len(fill) > 0 && fill[0] != 0 {
			return false, err
		}
	}
	return true, nil
}

func (s *surveyor) compareShapes(a *array.Array, axes []array.Axis, mayWiden bool) error {
	r := s.reference
	shape, wanted := a.Shape(), r.array.Shape()
	names, wantedNames := array.NamesOf(axes), array.NamesOf(r.axes)
	if s.isPattern && s.plan.isCoordinates && len(names) > 0 {
		names[0] = wantedNames[0] // each is named after itself
	}
	if len(shape) != len(wanted) {
		return fmt.Errorf("its shape is %s, and not like %s", dtype.Tuple(shape), dtype.Tuple(wanted))
	}
	if mayWiden {
		last := len(shape) - 1
		shape = shape[:last]
		if widthName.MatchString(names[last]) && widthName.MatchString(wantedNames[last]) {
			names[last] = wantedNames[last]
		}
	}
	if !slices.Equal(names, wantedNames) {
		return fmt.Errorf("its axes are %s, and not %s", namesText(names), namesText(wantedNames))
	}
	for i := range shape {
		if i == s.plan.axis || shape[i] == wanted[i] {
			continue
		}
		if names[i] == "" {
			return fmt.Errorf("its shape is %s, and not like %s", dtype.Tuple(shape), dtype.Tuple(wanted))
		}
		return fmt.Errorf("its axis %s has the length %d, and not %d", names[i], shape[i], wanted[i])
	}
	return nil
}

func namesText(names []string) string {
	text := "("
	for i, name := range names {
		if i > 0 {
			text += ", "
		}
		if name == "" {
			name = "unnamed"
		}
		text += name
	}
	return text + ")"
}

func compareCoordinates(ctx context.Context, axis array.Axis, wanted *physical.Comparer) error {
	scale, err := scaleOf(ctx, axis)
	switch {
	case err != nil:
		return fmt.Errorf("the coordinates of %s: %w", axis.Name, err)
	case scale == nil && wanted == nil:
		return nil
	case scale == nil:
		return fmt.Errorf("its axis %s has no coordinates", axis.Name)
	case wanted == nil:
		return fmt.Errorf("only its axis %s has coordinates", axis.Name)
	}
	difference, err := wanted.Difference(ctx, scale)
	if err != nil {
		return fmt.Errorf("the coordinates of %s: %w", axis.Name, err)
	}
	if difference != "" {
		return fmt.Errorf("its axis %s has other coordinates: %s", axis.Name, difference)
	}
	return nil
}

// compareLegends keeps codes and pointers from being joined unless they mean the same.
func (s *surveyor) compareLegends(ctx context.Context, a *array.Array) error {
	r := s.reference
	legend, err := s.joiner.Conventions.Legend(ctx, catalog.FirstDataset(a))
	if err != nil || legend == nil && r.legend == nil {
		return err
	}
	if legend == nil {
		return unsupported("only the first holds %s", r.legend.Of)
	}
	if r.legend == nil {
		return unsupported("it holds %s, and the first does not", legend.Of)
	}
	if legend.IsLocal || r.legend.IsLocal {
		return unsupported("they hold %s, which mean something else in each member", legend.Of)
	}
	if legend.Text != r.legend.Text || len(legend.Arrays) != len(r.legends) {
		return unsupported("they hold %s, and describe those differently", legend.Of)
	}
	for i, other := range legend.Arrays {
		difference, err := r.legends[i].Difference(ctx, other)
		if err != nil {
			return fmt.Errorf("%s: %w", other.Path(), err)
		}
		if difference != "" {
			return unsupported("they hold %s, and %s differs: %s", legend.Of, other.Path(), difference)
		}
	}
	return nil
}

// noteDifference compares what decides how the members are put together, until any of them differs. That is
// the values of an array without a joined axis, or the coordinates of an axis that is only a guess.
func (s *surveyor) noteDifference(ctx context.Context, a *array.Array, axes []array.Axis) (err error) {
	if s.differs.Load() {
		return nil
	}
	var wanted *physical.Comparer
	switch {
	case s.plan.servesOnce && !s.plan.isCoordinates:
		wanted = s.reference.values
	case s.plan.isGuess && s.reference.scales[0] != nil:
		wanted = s.reference.scales[0]
		a, err = scaleOf(ctx, axes[0])
	default:
		return nil
	}
	if err != nil {
		return err
	}
	if a == nil {
		s.differs.Store(true)
		return nil
	}
	difference, err := wanted.Difference(ctx, a)
	if difference != "" {
		s.differs.Store(true)
	}
	return err
}
