package array

import (
	"slices"

	"h5fuse/internal/key"
	"h5fuse/internal/source"
)

// The ways in which an array can fail to be an earlier one with rows added. They all match source.ErrStale.
var (
	ErrGone    = source.Changed{Reason: "the object has been removed or replaced since it was opened"}
	ErrRegrown = source.Changed{Reason: "the dataset has grown along an inner axis, which moves its bytes; read from the start again"}
	ErrShifted = source.Changed{Reason: "a member of the join has been added, removed, replaced or resized, which moves its bytes; read from the start again"}
)

// Lineage is what the versions of one dataset have in common.
type Lineage struct {
	// File changes when the file is replaced or rewritten. Unless the file is followed, any change counts.
	File key.Key
	// Object changes when the dataset's name leads to another dataset in that file.
	Object key.Key
}

func (l Lineage) continues(earlier Lineage) error {
	if l.File != earlier.File {
		return source.ErrReplaced
	}
	if l.Object != earlier.Object {
		return ErrGone
	}
	return nil
}

// Mark records what a whole array was made of. It is small, and keeps no file alive.
type Mark struct {
	isJoin bool
	// runs is the number of members that had rows, and before identifies all of them but the last.
	runs   int
	before key.Key
	last   run
	// rowShape is the shape without the first axis.
	rowShape []int64
}

// run is the rows that come from one source.
type run struct {
	Lineage
	length int64
}

// runs leaves out the members of a join that have no rows, since those move nothing as they come and go.
func (a *Array) runs() (runs []run, sources []Source) {
	members := a.Members()
	if members == nil {
		return []run{{a.FirstSource().Lineage(), a.Length()}}, []Source{a.FirstSource()}
	}
	axis := a.JoinedAxis()
	for _, m := range members {
		if length := m.shape[axis]; length > 0 {
			runs = append(runs, run{m.FirstSource().Lineage(), length})
			sources = append(sources, m.FirstSource())
		}
	}
	return runs, sources
}

func keyOfRuns(runs []run) (k key.Key) {
	for _, r := range runs {
		k = k.And(r.File).And(r.Object).WithNumbers(r.length)
	}
	return k
}

// Mark also returns the source of the last rows, which is nil for a join without any.
func (a *Array) Mark() (Mark, Source) {
	runs, sources := a.runs()
	m := Mark{isJoin: a.Members() != nil, runs: len(runs)}
	if len(a.shape) > 0 {
		m.rowShape = a.shape[1:]
	}
	if len(runs) == 0 {
		return m, nil
	}
	last := len(runs) - 1
	m.before = keyOfRuns(runs[:last])
	m.last = runs[last]
	return m, sources[last]
}

// Continues returns nil if each row that the marked array had, and that a still has, is at its old index.
// The last of the marked sources may also lie in any file that isSameFile accepts, unless that is nil.
func (a *Array) Continues(m Mark, isSameFile func(source.File) bool) error {
	if m.runs == 0 {
		return nil
	}
	runs, sources := a.runs()
	last := m.runs - 1
	if len(runs) < m.runs || keyOfRuns(runs[:last]) != m.before {
		return ErrShifted
	}
	lineage := runs[last].Lineage
	if isSameFile != nil && isSameFile(sources[last].File()) {
		lineage.File = m.last.File
	}
	err := lineage.continues(m.last.Lineage)
	if err != nil && !m.isJoin {
		return err
	}
	othersMoveUp := runs[last].length < m.last.length && len(runs) > m.runs
	if err != nil || othersMoveUp {
		return ErrShifted
	}
	if len(a.shape) > 0 && !slices.Equal(a.shape[1:], m.rowShape) {
		return ErrRegrown
	}
	return nil
}
