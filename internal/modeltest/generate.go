package modeltest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// partsDir has the files that external links name.
const partsDir = "parts"

// These are in natural order.
var (
	partNames = []string{"p1.h5", "p2.h5", "p3.h5"}
	dirNames  = []string{"m1", "m2", "m10"}
	fileNames = []string{"run1.h5", "run2.h5", "run3.h5", "run10.h5"}
)

// A change puts a file in place, or removes it.
type change struct {
	path string
	file version // zero to remove it
}

func (c change) String() string {
	if c.file.poolFile == nil {
		return "remove " + c.path
	}
	return fmt.Sprintf("put %v at %s", c.file.poolFile, c.path)
}

func (w world) after(c change) world {
	next := world{}
	maps.Copy(next, w)
	if c.file.poolFile == nil {
		delete(next, c.path)
	} else {
		next[c.path] = c.file
	}
	return next
}

// A generator makes every choice of a run.
type generator struct {
	random   *rand.Rand
	pool     *Pool
	versions int
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func (g *generator) put(path string, kind flaw) change {
	g.versions++
	return change{path: path, file: version{poolFile: pick(g.random, g.pool.files[kind]...), serial: g.versions}}
}

// putAny chooses a file that spoils its joins with a chance of badPercent.
func (g *generator) putAny(path string, badPercent int) change {
	isBad := g.chance(badPercent)
	switch {
	case isBad && strings.HasPrefix(path, partsDir):
		return g.put(path, pick(g.random, otherShape, otherType))
	case isBad:
		return g.put(path, pick(g.random, otherShape, otherType, lacksNames, danglingLink, emptyFile, damagedFile))
	case g.chance(12):
		return g.put(path, otherPacking)
	}
	return g.put(path, flawless)
}

// firstFiles leave room for others before, between and after them.
func (g *generator) firstFiles() []change {
	var changes []change
	for _, dir := range dirNames[:2] {
		for _, i := range g.random.Perm(len(fileNames) - 1)[:1+g.random.IntN(2)] {
			changes = append(changes, g.putAny(dir+"/"+fileNames[i], 3))
		}
	}
	for _, part := range partNames[:1+g.random.IntN(len(partNames))] {
		changes = append(changes, g.putAny(partsDir+"/"+part, 3))
	}
	return changes
}

// nextChange soon mends a bad file, which would keep most paths from giving any bytes.
func (g *generator) nextChange(w world) change {
	present := slices.Sorted(maps.Keys(w))
	for _, path := range present {
		if kind := w[path].flaw; kind != flawless && kind != otherPacking && g.chance(70) {
			return pick(g.random, change{path: path}, g.put(path, flawless))
		}
	}
	dir := pick(g.random, partsDir, dirNames[0], dirNames[1], dirNames[1], dirNames[2])
	names := fileNames
	if dir == partsDir {
		names = partNames
	}
	next := 0
	for i, name := range names {
		if _, exists := w[dir+"/"+name]; exists {
			next = i + 1
		}
	}
	switch {
	case next < len(names) && g.chance(50):
		return g.putAny(dir+"/"+names[next], 20)
	case len(present) > 1 && g.chance(30):
		return change{path: pick(g.random, present...)}
	}
	return g.putAny(dir+"/"+pick(g.random, names...), 30)
}

// query makes a path that mostly makes sense in a world.
func (g *generator) query(w world) query {
	q := query{base: g.files(w) + "/" + g.objects()}
	if g.chance(25) {
		return q
	}
	// Operations are chosen for the first member, whose type and axes are those of a join.
	sample := array{elementType: int16Type, axes: []axis{{length: 0}, {length: 3}}}
	if first := w.walk(strings.Split(q.base, "/"))[0]; first.kind == found {
		sample = first.dataset
	}
	if len(sample.axes) == 0 && strings.Contains(q.base, "*") {
		sample, _ = concatenate([]array{sample}) // one member always fits
	}
	for range g.random.IntN(4) {
		o := g.operation(sample)
		q.operations = append(q.operations, o)
		next, err := o.apply(sample)
		if err != nil {
			return q
		}
		sample = next
	}
	if !sample.elementType.isCompound() && g.chance(25) {
		q.operations = append(q.operations, physical{})
	}
	q.suffix = pick(g.random, "", "", ".npy", ".txt")
	if sample.elementType.isCompound() && g.chance(40) {
		q.suffix = ".csv"
	}
	if g.chance(2) {
		q.suffix = ".offsets"
	}
	return q
}

func (g *generator) files(w world) string {
	var present []string
	for _, path := range slices.Sorted(maps.Keys(w)) {
		if !strings.HasPrefix(path, partsDir) {
			present = append(present, path)
		}
	}
	switch g.random.IntN(12) {
	case 0, 1, 2:
		return pick(g.random, present...)
	case 3:
		return pick(g.random, slices.Concat(dirNames, []string{"m*"})...) + "/" + pick(g.random, fileNames...)
	case 4, 5, 6:
		return "m*/*.h5"
	}
	return pick(g.random, dirNames[0], dirNames[0], dirNames[1], dirNames[1], dirNames[2]) + "/" + pick(g.random, "*.h5", "run*")
}

func (g *generator) objects() string {
	if g.chance(3) {
		return pick(g.random, "nothing", "nothing*", "g_*/nothing")
	}
	return pick(g.random, "x", "x", "x", "rec", "rec", "rec", "d_*", "d_*", "d_*", "d_1*", "d_2",
		"g_*/v", "g_*/s", "g_1/v", "g_2/s", "e_*", "e_*", "e_2")
}

func (g *generator) operation(a array) operation {
	suits := !g.chance(4)
	if g.chance(60) {
		return g.slice(a, suits)
	}
	switch {
	case a.elementType.isCompound() && suits:
		return compoundMember(pick(g.random, a.elementType.members...).name)
	case suits:
		return physical{}
	}
	return pick[operation](g.random, physical{}, compoundMember("nothing"))
}

// slice has too many terms unless it suits.
func (g *generator) slice(a array, suits bool) slice {
	count := min(len(a.axes), 1+g.random.IntN(2))
	if !suits {
		count = len(a.axes) + 1
	}
	var terms slice
	for range count {
		terms = append(terms, g.term())
	}
	if g.chance(20) {
		terms = slices.Insert(terms, g.random.IntN(len(terms)+1), term{kind: newAxisTerm})
	}
	if g.chance(10) {
		terms = slices.Insert(terms, g.random.IntN(len(terms)+1), term{kind: ellipsisTerm})
	}
	return terms
}

func (g *generator) term() term {
	if g.chance(25) {
		return term{kind: indexTerm, index: pick(g.random, 0, 0, -1, -1, 1, -2, 2, 6)}
	}
	t := term{kind: rangeTerm, step: pick(g.random, 1, 1, 1, 2, 3, -1, -1, -2)}
	if g.chance(40) {
		t.start = new(pick(g.random, 0, 1, 1, 2, 3, -2, -4, -30))
	}
	if g.chance(30) {
		t.stop = new(pick(g.random, -1, -1, -2, 2, 4, 7, 30))
	}
	if t.step < 0 {
		t.start, t.stop = t.stop, t.start
	}
	return t
}
