package array

import (
	"fmt"

	"h5fuse/internal/dtype"
)

// Project keeps some members of a compound, in the given order. If they are flat, they have no padding between them.
func (a *Array) Project(names []string) *Array {
	subset, _ := a.types.Served.At([]string{dtype.SubsetStep(names)})
	if !subset.Flat() {
		return a.Member([]string{dtype.SubsetStep(names)})
	}
	if !a.IsFlat() {
		return a.Member([]string{dtype.FlatStep}).Project(names)
	}
	return a.Convert(projection{subset, subset.FlatMembers()})
}

// at is Member, or the array itself for an empty path.
func (a *Array) at(path []string) *Array {
	if len(path) == 0 {
		return a
	}
	return a.Member(path)
}

// memberOfSubset is Member for an array that has some of another's members.
func (a *Array) memberOfSubset(whole *Array, path []string) *Array {
	if path[0] != dtype.FlatStep {
		return whole.Member(path)
	}
	var names []string
	for _, member := range a.types.Served.FlatMembers().Members {
		names = append(names, member.Name)
	}
	return whole.Project(names).at(path[1:])
}

// projection packs the members that a subset has in their places.
type projection struct{ subset, packed *dtype.Type }

func (p projection) String() string    { return fmt.Sprint("projection ", p.subset.NumPy()) }
func (p projection) Type() *dtype.Type { return p.packed }

// Apply never overtakes what it reads, since members do not overlap and so take no more room when they are packed.
func (p projection) Apply(buffer []byte, count int64) error {
	element := make([]byte, 0, p.packed.Size)
	for i := range int(count) {
		element = element[:0]
		for _, member := range p.subset.Members {
			element = append(element, buffer[i*p.subset.Size+member.Offset:][:member.Type.Size]...)
		}
		copy(buffer[i*p.packed.Size:], element)
	}
	return nil
}
