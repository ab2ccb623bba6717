package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/keep"
	"h5fuse/internal/source"
	"h5fuse/internal/task"
	"h5fuse/internal/view"
	"h5fuse/mapper"
)

// ErrNoEntry means that a directory has no such name.
var ErrNoEntry error = noEntry{}

type noEntry struct{}

func (noEntry) Error() string        { return "no such group or dataset" }
func (noEntry) Is(target error) bool { return target == fs.ErrNotExist }

// reasonedAbsence is why a name makes no sense. To a reader it is a missing name.
type reasonedAbsence struct{ error }

func (r reasonedAbsence) Unwrap() []error { return []error{ErrNoEntry, r.error} }

// senseless makes a missing name of an error, unless that is a failure to read.
func senseless(err error) error {
	if fault.IsTransient(err) || errors.As(err, new(*fault.Error)) || errors.Is(err, source.ErrTruncated) {
		return err
	}
	return reasonedAbsence{err}
}

// HasReason is false of a bare ErrNoEntry, and true of an error that is worth telling the user.
func HasReason(err error) bool {
	return !errors.Is(err, ErrNoEntry) || errors.As(err, &reasonedAbsence{})
}

// Tree is what the nodes of one namespace share.
type Tree struct {
	files   *hdf5.Resolver
	engine  *mapper.Engine
	options Options
	ahead   *task.Group

	names      *keep.Map[ID, *names]
	members    *keep.Map[membersKey, *members]
	attributes *keep.Map[attributesKey, []hdf5.Attribute]
	batches    *keep.Map[batchKey, attributeBatch]
	datasets   *keep.Map[ID, *mapper.Dataset]
	joins      *keep.Map[ID, joined]
	stores     *keep.Map[ID, *zarrContents]
	sightings  *keep.Map[ID, sighting]
}

// Options configure a Tree.
type Options struct {
	// Report is told of problems that no call returns, such as why a link dangles.
	Report func(path string, err error)
	// Explain words an error that becomes part of a view.
	Explain func(error) string
	// Show are the views that listings include.
	Show []*view.Format
}

// New returns a tree with no root yet. It must be closed.
func New(files *hdf5.Resolver, engine *mapper.Engine, options Options) *Tree {
	return &Tree{
		files: files, engine: engine, options: options, ahead: task.NewGroup(),
		names: keep.NewMap[ID](files.Budget, (*names).footprint), members: keep.NewMap[membersKey](files.Budget, (*members).footprint),
		attributes: keep.NewMap[attributesKey](files.Budget, hdf5.AttributesFootprint), batches: keep.NewMap[batchKey](files.Budget, attributeBatch.footprint),
		datasets: keep.NewMap[ID](files.Budget, (*mapper.Dataset).Footprint), joins: keep.NewMap[ID](files.Budget, joined.Footprint),
		stores: keep.NewMap[ID](files.Budget, (*zarrContents).footprint), sightings: keep.NewMap[ID](files.Budget, sighting.footprint),
	}
}

// current makes an ID differ once a source has arrived for which fill was served.
func (t *Tree) current(id ID) ID {
	if arrivals := t.engine.Arrivals(); arrivals > 0 {
		return id.child("", ID{arrivals})
	}
	return id
}

// Close ends the work that is done ahead of walks.
func (t *Tree) Close() { t.ahead.Close() }

// OpenFile returns the root group of an HDF5 file.
func (t *Tree) OpenFile(ctx context.Context, file source.File) (*Group, error) {
	return t.openFile(ctx, file, rootName(file.Info()))
}

// FollowFile returns the root group of a file that may change, in a scope that follows.
func (t *Tree) FollowFile(ctx context.Context, file *source.Local) (Dir, error) {
	root := &fileRoot{name: rootName(file.Info()), tree: t, file: file, follower: file.Follow()}
	_, err := root.group(ctx, 0)
	return root, err
}

func (t *Tree) openFile(ctx context.Context, file source.File, at name) (*Group, error) {
	root, declared, err := t.files.Root(ctx, file)
	if err != nil {
		return nil, err
	}
	group := &Group{name: at, tree: t, place: hdf5.Place{Ref: root}, use: &groupUse{}}
	if size := root.File.Info().End(); size < declared && !root.File.Info().IsBusy() {
		t.options.Report(group.Path(), fmt.Errorf("the file is truncated: it has %d of %d bytes, and what lay past the cut cannot be read", size, declared))
	}
	return group, nil
}
