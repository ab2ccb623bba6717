package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"h5fuse/internal/fault"
)

// A match is a file that was found by the tail of a name.
type match struct {
	name, tail string
	file       File
}

// namesakeError means that a name is not found, and that its tail leads to a file which another
// name leads to as well.
type namesakeError struct {
	match
	rival string
	owned bool // the rival finds the file without dropping any part, so the name is simply missing
}

func (e namesakeError) Error() string {
	return fmt.Sprintf("%s is not found, and %s cannot stand in for both it and %s", e.name, e.file.Info().Name, e.rival)
}

func (e namesakeError) Is(target error) bool { return e.owned && target == fs.ErrNotExist }

func (m match) contested(rival string, owned bool) error {
	return fault.Advise(namesakeError{m, rival, owned}, fault.Remap, "")
}

// checkNamesakes fails if another name in the holder, which means another file, leads to the match too.
func (f *Finder) checkNamesakes(ctx context.Context, holder File, m match, others NamesFunc) error {
	names, err := others(ctx)
	if fault.IsTransient(err) {
		return err
	}
	if err != nil {
		// The cause is only quoted, so that it cannot pass for the absence of the file.
		const unknown = "%s is not found, and %s cannot stand in for it, since the other names in %s cannot be read: %v"
		return fault.Advise(fmt.Errorf(unknown, m.name, m.file.Info().Name, holder.Info().Name, err), fault.Remap, "")
	}
	// A moved file may well name itself by its old absolute path, but hardly in two ways.
	whole, _ := m.file.Info().derived.whole.Loaded()
	isHolder := m.file == holder || whole == holder
	if isHolder && (!path.IsAbs(normalized(m.name)) || names.hasOwnFile) {
		return m.contested("itself", true)
	}
	for _, rival := range names.sharingTail(m.name, m.tail) {
		if f.meanOnePlace(holder.Info(), m.name, rival.Text) {
			continue
		}
		other, otherTail, err := f.search(ctx, holder.Info(), rival.Use, rival.Text)
		if fault.IsTransient(err) || IsRefused(err) { // the rival may be lost too
			return err
		}
		if other == m.file {
			return m.contested(rival.Text, otherTail == "")
		}
	}
	return nil
}

// meanOnePlace reports whether two names are spellings of one path, whether or not a file is there.
func (f *Finder) meanOnePlace(holder *Info, a, b string) bool {
	if normalized(a) == normalized(b) {
		return true
	}
	if holder.Remote {
		return false
	}
	resolve := func(name string) (string, error) {
		if path.IsAbs(name) {
			return f.scope.resolve(name)
		}
		return f.scope.resolve(path.Dir(holder.locations[0]) + "/" + name)
	}
	placeA, errA := resolve(a)
	placeB, errB := resolve(b)
	return errA == nil && errB == nil && placeA == placeB
}

// FindInSeries is Find for the source of a block of a virtual dataset's %b series. Its error is
// fs.ErrNotExist only if the series has no such file.
//
// The files of a series move together. A contested file that lies as the first one does may well be
// the next, and ending the series there would shorten the dataset. Any other is a stranger's.
func (f *Finder) FindInSeries(ctx context.Context, holder File, pattern string, block int64, others NamesFunc) (File, error) {
	name := ExpandSeries(pattern, block)
	file, err := f.Find(ctx, holder, VirtualSource, name, others)
	namesake, isContested := errors.AsType[namesakeError](err)
	if !isContested {
		return file, err
	}
	_, firstTail, err := f.search(ctx, holder.Info(), VirtualSource, ExpandSeries(pattern, 0))
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	if firstTail != "" && strings.Count(firstTail, "/") == strings.Count(namesake.tail, "/") {
		return nil, namesake.contested(namesake.rival, false)
	}
	return nil, notFound{name: name}
}
