package modeltest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A version is one copy of a file of the pool.
type version struct {
	*poolFile
	serial int
}

// A world is the source directory at one moment: its files by their paths, such as m1/run2.h5.
// A directory exists for as long as it has a file.
type world map[string]version

// A query is a path, in its parts.
type query struct {
	base       string // the names and patterns that lead to a dataset or a join
	operations []operation
	suffix     string
}

func (q query) String() string {
	text := q.base
	for _, o := range q.operations {
		text += o.String()
	}
	return text + q.suffix
}

// grows is true of a whole dataset or join, which a follower sees grow.
func (q query) grows() bool { return len(q.operations) == 0 && q.suffix == "" }

// An answer is what a path must give.
type answer struct {
	content []byte
	err     error // errAbsent, errFailed or errUnreadable, if there is no content
	mayFail bool  // a member after the end of a followed join is bad, so errFailed is right too

	members      []string // the datasets that the path is made of, with the versions of their files
	mixedPacking bool
}

// isContent reports whether the path must give these bytes.
func (a answer) isContent(content []byte) bool {
	return a.err == nil && bytes.Equal(withPlainHeader(content), a.content)
}

// extends reports whether nothing has happened since an earlier answer, but that members were appended.
func (a answer) extends(earlier answer) bool {
	if a.members == nil || a.mayFail || a.mixedPacking != earlier.mixedPacking {
		return false
	}
	return len(a.members) >= len(earlier.members) && slices.Equal(a.members[:len(earlier.members)], earlier.members)
}

func (a answer) String() string {
	switch {
	case errors.Is(a.err, errAbsent):
		return "ENOENT"
	case errors.Is(a.err, errFailed):
		return "EIO"
	case a.err != nil:
		return "an error"
	}
	return describe(a.content)
}

// answer evaluates a path from nothing.
func (w world) answer(q query, follow bool) answer {
	names := strings.Split(q.base, "/")
	if file, exists := w[path.Join(names[:2]...)]; exists && file.flaw == emptyFile {
		return answer{err: errUnreadable} // its directory hides it
	}
	matches := w.walk(names)
	var result answer
	var a array
	if strings.Contains(q.base, "*") {
		if follow {
			matches, result.mayFail = arrivedOnly(matches)
		}
		a, result.err = join(matches)
	} else {
		a, result.err = matches[0].alone()
	}
	if result.err != nil {
		return result
	}
	for _, m := range matches {
		result.members = append(result.members, m.identity)
	}
	result.mixedPacking = a.mixedPacking
	for _, o := range q.operations {
		if a, result.err = o.apply(a); result.err != nil {
			return result
		}
	}
	result.content, result.err = render(a, q.suffix)
	return result
}

type matchKind int

const (
	found matchKind = iota
	missing
	damaged
	dangling // a soft link
	toCome   // an external link that dangles
)

// A match is where one way through a path's names and patterns ends.
type match struct {
	kind     matchKind
	depth    int // of the name that is missing
	dataset  array
	identity string
}

func (m match) alone() (array, error) {
	switch m.kind {
	case found:
		return m.dataset, nil
	case missing:
		return array{}, errAbsent
	case damaged:
		return array{}, errFailed
	}
	return array{}, errUnreadable
}

func join(matches []match) (array, error) {
	if len(matches) == 0 { // a followed join whose first member is still to come
		return array{}, errUnreadable
	}
	var members []array
	missingEverywhere := true
	for _, m := range matches {
		if m.kind == found {
			members = append(members, m.dataset)
		}
		if m.kind != missing || m.depth != matches[0].depth {
			missingEverywhere = false
		}
	}
	if missingEverywhere {
		return array{}, errAbsent
	}
	if len(members) < len(matches) {
		return array{}, errFailed
	}
	return concatenate(members)
}

// arrivedOnly stops short of the first member that is still to come, and reports whether one beyond that is bad.
func arrivedOnly(matches []match) (arrived []match, badBeyond bool) {
	isToCome := func(m match) bool { return m.kind == toCome }
	lacksFile := func(m match) bool { return m.kind == missing && m.depth == 1 }
	if last := len(matches) - 1; lacksFile(matches[last]) && !lacksFile(matches[0]) {
		matches[last].kind = toCome // the newest directory has yet to get its file
	}
	end := slices.IndexFunc(matches, isToCome)
	if end < 0 {
		return matches, false
	}
	_, err := join(slices.DeleteFunc(slices.Clone(matches), isToCome))
	return matches[:end], errors.Is(err, errFailed)
}

// walk takes the names of a directory, a file, and then objects.
func (w world) walk(names []string) []match {
	var paths, dirs []string
	for file := range w {
		paths = append(paths, file)
		dirs = append(dirs, path.Dir(file))
	}
	return eachMatching(names[0], 0, dirs, func(dir string) []match {
		return eachMatching(dir+"/"+names[1], 1, paths, func(file string) []match {
			if w[file].flaw == emptyFile || w[file].flaw == damagedFile {
				return []match{{kind: damaged}}
			}
			return w.walkGroup(w[file], "", names[2:], 2)
		})
	})
}

// walkGroup starts at the group whose members' paths have a prefix.
func (w world) walkGroup(file version, prefix string, names []string, depth int) []match {
	objects := map[string]object{}
	var paths []string
	for _, o := range file.objects {
		objects[o.path] = o
		paths = append(paths, o.path)
	}
	return eachMatching(prefix+names[0], depth, paths, func(name string) []match {
		target, exists := objects[cmp.Or(objects[name].hardLink, objects[name].softLink, name)]
		identity := fmt.Sprintf("%d:%s", file.serial, name)
		switch {
		case !exists:
			return []match{{kind: dangling}}
		case target.isGroup:
			return w.walkGroup(file, target.path+"/", names[1:], depth+1)
		case target.part != "":
			return []match{w.linkedTo(target.part, identity)}
		}
		return []match{{dataset: *target.dataset, identity: identity}}
	})
}

func (w world) linkedTo(part, linkIdentity string) match {
	file, exists := w[partsDir+"/"+part]
	if !exists {
		return match{kind: toCome}
	}
	target := w.walkGroup(file, "", []string{"x"}, 0)[0]
	target.identity = linkIdentity + ">" + target.identity
	return target
}

// eachMatching goes on from every path that a name or a pattern matches, in natural order.
func eachMatching(pattern string, depth int, paths []string, next func(string) []match) []match {
	paths = slices.DeleteFunc(slices.Clone(paths), func(candidate string) bool {
		matches, _ := path.Match(pattern, candidate) // no pattern here is malformed
		return !matches
	})
	if len(paths) == 0 {
		return []match{{kind: missing, depth: depth}}
	}
	slices.SortFunc(paths, naturalOrder)
	var all []match
	for _, matched := range slices.Compact(paths) {
		all = append(all, next(matched)...)
	}
	return all
}

// naturalOrder is right for names that differ only in one number.
func naturalOrder(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
