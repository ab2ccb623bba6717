package join

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"h5fuse/internal/array"
	"h5fuse/internal/catalog"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
)

// matches has, in a join, all the matches of one member and then those of the next.
func (s *surveyor) matches(ctx context.Context, pattern pathexpr.Pattern) (members, error) {
	joined, isJoined := s.in.(*Group)
	if !isJoined {
		return s.matchesIn(ctx, s.in, nil, pattern)
	}
	isMatched, err := joined.mayMatch(ctx, pattern)
	if err != nil {
		return members{}, err
	}
	if !isMatched {
		return members{}, fault.ErrAbsent
	}
	return s.inEachMember(ctx, joined, string(pattern), func(parent *member) (members, error) {
		return s.matchesIn(ctx, parent.group(), parent, pattern)
	})
}

// matchesIn takes the member that the group is, or nil.
func (s *surveyor) matchesIn(ctx context.Context, in catalog.Group, parent *member, pattern pathexpr.Pattern) (members, error) {
	names, err := in.Names(ctx, pattern.Prefix())
	if err != nil {
		return members{}, err
	}
	names = pattern.Filter(names)
	if in.Kind() == catalog.Directory {
		names = slices.DeleteFunc(slices.Clone(names), isAppleDouble)
	}
	notHDF5 := make([]*catalog.NotHDF5Error, len(names))
	found, err := s.gather(in, len(names), func(i int) (members, error) {
		node, err := lookUp(ctx, in, names[i])
		if reason, ok := errors.AsType[catalog.NotHDF5Error](err); ok {
			notHDF5[i] = &reason
		}
		if isUnknown(err) {
			return members{}, nil // a named datatype does not count, and a file that is not HDF5 is judged below
		}
		if err != nil {
			return members{}, failureOf(in, names[i], err)
		}
		m := &member{node: node, parent: parent, label: pathexpr.Join(in.Path(), names[i])[1:]}
		return only(m), s.survey(ctx, m)
	})
	if err != nil {
		return members{}, err
	}
	return checkSkipped(in, names, notHDF5, found)
}

// checkSkipped fails on a file that is not HDF5, but is named like a member. It has been emptied or damaged.
func checkSkipped(in catalog.Group, names []string, notHDF5 []*catalog.NotHDF5Error, found members) (members, error) {
	if !slices.ContainsFunc(notHDF5, func(reason *catalog.NotHDF5Error) bool { return reason != nil }) {
		return found, nil
	}
	suffixes := map[string]bool{}
	for _, m := range found.list {
		if _, isFile := m.node.(*catalog.File); isFile {
			suffixes[suffixOf(m.label)] = true
		}
	}
	before := 0 // the members so far
	for i, name := range names {
		if before < len(found.list) && path.Base(found.list[before].label) == name {
			before++
		}
		suffix := suffixOf(name)
		// Having no suffix says less than sharing one, so a log beside such members must be no error.
		if notHDF5[i] == nil || !suffixes[suffix] || suffix == "" && !notHDF5[i].IsEmpty {
			continue
		}
		if notHDF5[i].IsBusy && before == 0 {
			return members{}, errStillToCome
		}
		if notHDF5[i].IsBusy {
			return members{found.list[:before], array.Unfinished}, nil
		}
		if notHDF5[i].IsEmpty {
			return members{}, failureOf(in, name, errors.New("it is named like the other members, but is empty"))
		}
		return members{}, failureOf(in, name, errors.New("it is named like the other members, but has no HDF5 signature"))
	}
	return found, nil
}

// suffixOf takes all numbers for one suffix, as in snap.0 and snap.1.
func suffixOf(name string) string {
	suffix := strings.ToLower(path.Ext(name))
	if len(suffix) > 1 && strings.Trim(suffix[1:], "0123456789") == "" {
		return ".0"
	}
	return suffix
}

// isAppleDouble is true of the file in which macOS keeps another's attributes on a foreign disk, or in an archive.
func isAppleDouble(name string) bool { return strings.HasPrefix(name, "._") }
