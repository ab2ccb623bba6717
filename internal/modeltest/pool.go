package modeltest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

//go:embed write_pool.py
var writePool string

// A flaw is how a file of the pool differs from most.
type flaw string

const (
	flawless     flaw = "plain"
	otherPacking flaw = "with other scale factors"
	otherShape   flaw = "with wider rows"
	otherType    flaw = "with wider integers"
	lacksNames   flaw = "with names missing"
	danglingLink flaw = "with a dangling soft link"
	emptyFile    flaw = "empty"
	damagedFile  flaw = "damaged"
)

// An object has one path in a file, and one of the other fields.
type object struct {
	path     string
	isGroup  bool
	dataset  *array
	hardLink string // a path in the same file
	softLink string
	part     string // the file in partsDir, to whose x it is an external link
}

// A poolFile is what h5py writes once, and runs copy into place.
type poolFile struct {
	name    string
	flaw    flaw
	objects []object // each after what it links to
	content []byte
}

func (f *poolFile) String() string { return fmt.Sprintf("%s (%s)", f.name, f.flaw) }

// A Pool is the files that runs draw from. It is the same every time, and safe for concurrent use.
type Pool struct {
	files map[flaw][]*poolFile
}

// NewPool has python run a script with one argument. The script needs h5py.
func NewPool(t testing.TB, python func(script, argument string)) *Pool {
	t.Helper()
	pool := &Pool{files: map[flaw][]*poolFile{}}
	var all []*poolFile
	flaws := []flaw{otherPacking, otherPacking, otherPacking, otherPacking, otherShape, otherType, lacksNames, danglingLink, emptyFile, damagedFile}
	for number := range 40 {
		kind := flawless
		if number < len(flaws) {
			kind = flaws[number]
		}
		file := newPoolFile(number, kind)
		all = append(all, file)
		pool.files[kind] = append(pool.files[kind], file)
	}

	dir := t.TempDir()
	plan := filepath.Join(dir, "plan.json")
	text, err := json.Marshal(planOf(all))
	must(t, err)
	must(t, os.WriteFile(plan, text, 0o644))
	python(writePool, plan)
	for _, file := range all {
		file.content, err = os.ReadFile(filepath.Join(dir, file.name))
		must(t, err)
	}
	pool.files[emptyFile][0].content = nil
	clear(pool.files[damagedFile][0].content[len("\x89HDF\r\n\x1a\n"):])
	return pool
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// planOf is the input of write_pool.py.
func planOf(files []*poolFile) map[string][]map[string]any {
	plan := map[string][]map[string]any{}
	for _, file := range files {
		for _, o := range file.objects {
			entry := map[string]any{"path": o.path}
			switch {
			case o.dataset != nil:
				entry["dtype"] = o.dataset.elementType.descr()
				entry["shape"] = o.dataset.shape()
				entry["bytes"] = fmt.Sprintf("%x", rawBytes(*o.dataset))
				entry["scale"] = o.dataset.scale
			case o.hardLink != "":
				entry["hard"] = o.hardLink
			case o.softLink != "":
				entry["soft"] = o.softLink
			case o.part != "":
				entry["external"] = "../" + partsDir + "/" + o.part
			}
			plan[file.name] = append(plan[file.name], entry)
		}
	}
	return plan
}

// A fileBuilder gives every element of the pool its own number, so that none can pass for another.
type fileBuilder struct {
	*poolFile
	random *rand.Rand
	next   float64
}

// newPoolFile makes these objects:
//
//	x                   rows of three integers
//	rec                 compounds
//	d_1, d_2, d_3, d_10 like x, or hard or soft links to an earlier one
//	g_1, g_2, g_3       groups with v, like x, and s, a scalar; the last may be a link to the first
//	e_1, e_2, e_3       external links to the x of a part; the first may be like x instead
func newPoolFile(number int, kind flaw) *poolFile {
	file := &poolFile{name: fmt.Sprintf("pool%d.h5", number), flaw: kind}
	b := fileBuilder{poolFile: file, random: rand.New(rand.NewPCG(uint64(number), 0)), next: float64(1 + 500*number)}
	if kind != lacksNames {
		b.addRows("x")
		b.addDataset("rec", recordType, 0, b.random.IntN(4))
		b.addSeries()
	}
	b.addGroups()
	for i, part := range partNames {
		path := fmt.Sprintf("e_%d", i+1)
		if i == 0 && b.random.IntN(2) == 0 {
			b.addRows(path)
			continue
		}
		if b.random.IntN(5) == 0 {
			part = partNames[0]
		}
		b.add(object{path: path, part: part})
	}
	return file
}

func (b *fileBuilder) add(o object) { b.objects = append(b.objects, o) }

func (b *fileBuilder) addDataset(path string, t elementType, scale float64, shape ...int) {
	dataset := &array{elementType: t, scale: scale}
	count := 1
	for _, length := range shape {
		dataset.axes = append(dataset.axes, axis{length: length})
		count *= length
	}
	for range count {
		e := element{scale: scale}
		for range t.columns() {
			e.numbers = append(e.numbers, b.next)
			b.next++
		}
		dataset.elements = append(dataset.elements, e)
	}
	b.add(object{path: path, dataset: dataset})
}

func (b *fileBuilder) addRows(path string) {
	t, scale, width := int16Type, 0.5, 3
	switch b.flaw {
	case otherPacking:
		scale = pick(b.random, 0, 0.25, 2, 10)
	case otherShape:
		width = 4
	case otherType:
		t = int32Type
	}
	b.addDataset(path, t, scale, b.random.IntN(6), width)
}

func (b *fileBuilder) addSeries() {
	stored := []string{"x"}
	for _, path := range []string{"d_1", "d_2", "d_3", "d_10"} {
		switch b.random.IntN(5) {
		case 0:
			b.add(object{path: path, hardLink: pick(b.random, stored...)})
		case 1:
			b.add(object{path: path, softLink: pick(b.random, stored...)})
		default:
			b.addRows(path)
			stored = append(stored, path)
		}
	}
	if b.flaw == danglingLink {
		b.add(object{path: "d_4", softLink: "gone"})
	}
}

func (b *fileBuilder) addGroups() {
	for _, path := range []string{"g_1", "g_2"} {
		b.add(object{path: path, isGroup: true})
		b.addRows(path + "/v")
		if b.flaw != lacksNames || path == "g_1" {
			b.addDataset(path+"/s", int16Type, 0)
		}
	}
	switch b.random.IntN(3) {
	case 0:
		b.add(object{path: "g_3", hardLink: "g_1"})
	case 1:
		b.add(object{path: "g_3", softLink: "g_1"})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
