// Package gadget is the convention of Gadget's snapshots, which AREPO, GIZMO and SWIFT share.
package gadget

import (
	"context"
	"strconv"
	"strings"

	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/convention"
	"h5fuse/internal/fault"
)

// Convention lets a file of a snapshot leave out a type of particle that it has none of.
var Convention = convention.Convention{DeclaresEmpty: hasNoParticles}

// hasNoParticles is asked about the group of a type of particle, or about a name in it.
func hasNoParticles(ctx context.Context, group *catalog.HDF5Group, name string) (bool, error) {
	root := group
	if _, isParticles := particleType(name); !isParticles && group.Parent() != nil {
		root, name = group.Parent(), group.Name()
	}
	number, isParticles := particleType(name)
	if !isParticles {
		return false, nil
	}
	header, err := root.Child(ctx, "Header")
	if fault.IsAbsent(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	attributes, err := attribute.Load(ctx, header, attribute.Small)
	if err != nil {
		return false, err
	}
	counts := attributes.Numbers("NumPart_ThisFile")
	return number < len(counts) && counts[number].Float == 0, nil
}

func particleType(name string) (int, bool) {
	digits, found := strings.CutPrefix(name, "PartType")
	number, err := strconv.Atoi(digits)
	return number, found && err == nil && number >= 0
}
