package array

// Parts are the whole arrays whose values each have one meaning: the members of a join, or else the
// array itself.
func (a *Array) Parts() (parts []*Array) {
	a.ReplaceParts(func(part *Array) *Array {
		parts = append(parts, part)
		return part
	})
	return parts
}

// ReplaceParts builds the array again from others of the same shapes and of one type, which replace returns
// for each of Parts in turn. The result is not withheld.
func (a *Array) ReplaceParts(replace func(part *Array) *Array) *Array {
	switch kind := a.kind.(type) {
	case withheld:
		return kind.of.ReplaceParts(replace)
	case member:
		return kind.of.ReplaceParts(func(part *Array) *Array { return replace(part.Member(kind.path)) })
	case selected, spliced, *concatenated:
		var inputs []*Array
		for _, input := range a.inputs() {
			inputs = append(inputs, input.ReplaceParts(replace))
		}
		return kind.(derivation).over(inputs)
	}
	return replace(a)
}

// Renew builds the array again from later versions of its sources. It keeps its shape and its meaning,
// whatever has become of theirs. If no source has changed, the result is a itself.
func (a *Array) Renew(later func(Source) (Source, error)) (*Array, error) {
	if kind, ok := a.kind.(stored); ok {
		return a.renewStored(kind.source, later)
	}
	var inputs []*Array
	changed := false
	for _, input := range a.inputs() {
		renewed, err := input.Renew(later)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, renewed)
		changed = changed || renewed != input
	}
	if !changed {
		return a, nil
	}
	return a.kind.(derivation).over(inputs), nil
}

func (a *Array) renewStored(old Source, later func(Source) (Source, error)) (*Array, error) {
	source, err := later(old)
	if err != nil {
		return nil, err
	}
	if source.Key() == old.Key() {
		return a, nil
	}
	if err := source.Lineage().continues(old.Lineage()); err != nil {
		return nil, err
	}
	k := source.Key().With("renewed").WithNumbers(a.shape...)
	return &Array{env: a.env, key: k, shape: a.shape, types: a.types, kind: stored{source}}, nil
}
