package array

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"h5fuse/internal/attribute"
	"h5fuse/internal/content"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/keep"
	"h5fuse/internal/key"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

var (
	byteType = &dtype.Type{Class: dtype.Integer, Size: 1}
	pairType = &dtype.Type{Class: dtype.Compound, Size: 2, Members: []dtype.Member{{Name: "a", Type: byteType}, {Name: "b", Offset: 1, Type: byteType}}}
)

// plain is the model of an array: its elements in row-major order.
type plain struct {
	shape    []int64
	elements [][]byte
	fill     []byte
}

// take keeps the listed indexes of each axis.
func (p plain) take(indexes [][]int64) plain {
	offsets := []int64{0}
	taken := plain{fill: p.fill, shape: []int64{}}
	for axis, along := range indexes {
		var next []int64
		for _, offset := range offsets {
			for _, index := range along {
				next = append(next, offset*p.shape[axis]+index)
			}
		}
		offsets = next
		taken.shape = append(taken.shape, int64(len(along)))
	}
	for _, offset := range offsets {
		taken.elements = append(taken.elements, p.elements[offset])
	}
	return taken
}

func (p plain) each(change func([]byte) []byte) plain {
	changed := plain{shape: p.shape, fill: change(p.fill)}
	for _, element := range p.elements {
		changed.elements = append(changed.elements, change(element))
	}
	return changed
}

// fakeSource serves pairs of bytes.
type fakeSource struct {
	plain
	env     *Env
	file    source.File
	key     key.Key
	lineage Lineage
}

func (s *fakeSource) Key() key.Key                         { return s.key }
func (s *fakeSource) Lineage() Lineage                     { return s.lineage }
func (s *fakeSource) Name() string                         { return "x" }
func (s *fakeSource) Path() string                         { return "/x" }
func (s *fakeSource) File() source.File                    { return s.file }
func (s *fakeSource) Shape() []int64                       { return s.shape }
func (s *fakeSource) Types() Types                         { return Types{pairType, pairType} }
func (s *fakeSource) Axes(context.Context) ([]Axis, error) { return UnnamedAxes(s.shape), nil }
func (s *fakeSource) Fill(context.Context) ([]byte, error) { return s.fill, nil }
func (s *fakeSource) IsCheapToOpen() bool                  { return false }
func (s *fakeSource) IsIncomplete() bool                   { return false }
func (s *fakeSource) IsHeldBack() bool                     { return false }
func (s *fakeSource) NoteOpening()                         {}
func (s *fakeSource) Footprint() int64                     { return 0 }

func (s *fakeSource) Attributes(context.Context, attribute.Detail) ([]hdf5.Attribute, error) {
	return nil, nil
}

func (s *fakeSource) Open(_ context.Context, part mapper.Part) (*mapper.Dataset, error) {
	indexes := make([][]int64, len(part.Ranges))
	for axis, r := range part.Ranges {
		for i := range r.Count {
			indexes[axis] = append(indexes[axis], r.Start+i*r.Step)
		}
	}
	t, offset := pairType.At(part.Member)
	var data []byte
	for _, element := range s.take(indexes).elements {
		data = append(data, element[offset:][:t.Size]...)
	}
	return s.env.engine.Repeat(data, int64(len(data))), nil
}

// world makes random arrays together with their models.
type world struct {
	*rand.Rand
	env     *Env
	file    *hdf5test.File
	sources []*fakeSource
}

func newWorld(t *testing.T, seed uint64, budget int64) *world {
	file := hdf5test.NewFile()
	engine := mapper.NewEngine(file.Resolver(), mapper.Options{CacheBytes: 1 << 20, Workers: 2, MaxChunkBytes: 1 << 20})
	t.Cleanup(engine.Close)
	return &world{Rand: rand.New(rand.NewPCG(seed, 0)), env: NewEnv(engine, keep.NewBudget(budget)), file: file}
}

const columns = 3

func (w *world) newSource(rows int64) *fakeSource {
	id := key.Key{w.Uint64()}
	s := &fakeSource{env: w.env, file: w.file, key: id, lineage: Lineage{id, id}}
	s.plain = plain{shape: []int64{rows, columns}, fill: []byte{byte(w.IntN(256)), byte(w.IntN(256))}}
	for range rows * columns {
		s.elements = append(s.elements, []byte{byte(w.IntN(256)), byte(w.IntN(256))})
	}
	return s
}

// stored often uses a source again, and some have no rows.
func (w *world) stored() (*Array, plain) {
	if len(w.sources) < 5 {
		w.sources = append(w.sources, w.newSource(w.Int64N(5)))
	}
	s := w.sources[w.IntN(len(w.sources))]
	return w.env.Stored(s), s.plain
}

func (w *world) padded(a *Array, p plain) (*Array, plain) {
	extra := w.Int64N(3)
	longer := plain{shape: []int64{p.shape[0] + extra, columns}, fill: p.fill, elements: slices.Clone(p.elements)}
	for range extra * columns {
		longer.elements = append(longer.elements, p.fill)
	}
	return a.Pad(0, longer.shape[0]), longer
}

func concatenation(t *testing.T, members ...*Array) *Array {
	t.Helper()
	joined, err := Concatenate(Concatenation{Members: members})
	if err != nil {
		t.Fatal(err)
	}
	return joined
}

// rows makes an array of pairs with the usual columns.
func (w *world) rows(t *testing.T, depth int) (*Array, plain) {
	switch choice := w.IntN(4); {
	case depth == 0 || choice == 0:
		return w.stored()
	case choice == 1:
		return w.padded(w.stored())
	case choice == 2:
		a, p := w.rows(t, depth-1)
		slice, indexes := w.slice(p.shape[0])
		selected, err := a.Index(pathexpr.Index{slice})
		if err != nil {
			t.Fatal(err)
		}
		return selected, p.take([][]int64{indexes, {0, 1, 2}})
	}
	var members []*Array
	joined := plain{shape: []int64{0, columns}}
	for range 1 + w.IntN(4) {
		a, p := w.rows(t, depth-1)
		members = append(members, a)
		joined.shape[0] += p.shape[0]
		joined.elements = append(joined.elements, p.elements...)
	}
	joined.fill = make([]byte, 2)
	return concatenation(t, members...), joined
}

// slice also returns the indexes that Python's own loop would visit.
func (w *world) slice(length int64) (pathexpr.Slice, []int64) {
	step := []int64{1, 1, 2, 3, -1, -2}[w.IntN(6)]
	slice := pathexpr.Slice{Step: step}
	start, stop := int64(0), length
	if step < 0 {
		start, stop = length-1, -1
	}
	if length > 0 && w.IntN(2) == 0 {
		start = w.Int64N(length)
		slice.Start = new(start - length*w.Int64N(2))
	}
	if length > 0 && w.IntN(3) == 0 {
		stop = w.Int64N(length)
		slice.Stop = new(stop - length*w.Int64N(2))
	}
	var indexes []int64
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		indexes = append(indexes, i)
	}
	return slice, indexes
}

func (w *world) indexed(t *testing.T, a *Array, p plain) (*Array, plain) {
	var index pathexpr.Index
	var indexes [][]int64
	shape := []int64{}
	for _, length := range p.shape {
		if length > 0 && w.IntN(4) == 0 {
			i := w.Int64N(length)
			index = append(index, pathexpr.Integer(i-length*w.Int64N(2)))
			indexes = append(indexes, []int64{i})
			continue
		}
		slice, along := w.slice(length)
		index = append(index, slice)
		indexes = append(indexes, along)
		shape = append(shape, int64(len(along)))
	}
	selected, err := a.Index(index)
	if err != nil {
		t.Fatal(err)
	}
	p = p.take(indexes)
	p.shape = shape
	return selected, p
}

// spliced keeps two random runs of the last axis, unless None has added that.
func (w *world) spliced(a *Array, p plain) (*Array, plain) {
	_, current := a.unselected()
	axis := len(p.shape) - 1
	if axis < 0 || current.axes[axis] == newAxis {
		return a, p
	}
	indexes := make([][]int64, len(p.shape))
	for i, length := range p.shape[:axis] {
		for index := range length {
			indexes[i] = append(indexes[i], index)
		}
	}
	var runs []mapper.Range
	for range 2 {
		slice, picked := w.slice(p.shape[axis])
		runs = append(runs, sliceRange(slice, p.shape[axis]))
		indexes[axis] = append(indexes[axis], picked...)
	}
	return a.Splice(axis, runs, a), p.take(indexes)
}

// adding is a Mapping from a byte to two.
type adding byte

func (a adding) String() string    { return fmt.Sprint("adding ", byte(a)) }
func (a adding) Type() *dtype.Type { return &dtype.Type{Class: dtype.Integer, Size: 2} }

func (a adding) Apply(buffer []byte, count int64) error {
	for i := count - 1; i >= 0; i-- {
		buffer[2*i], buffer[2*i+1] = buffer[i]+byte(a), byte(a)
	}
	return nil
}

func (w *world) random(t *testing.T) (*Array, plain) {
	a, p := w.rows(t, 3)
	for range w.IntN(5) {
		switch {
		case w.IntN(2) == 0:
			a, p = w.indexed(t, a, p)
		case w.IntN(3) == 0:
			a, p = w.spliced(a, p)
		case a.ElementType() == pairType:
			member := pairType.Members[w.IntN(2)]
			a = a.Member([]string{member.Name})
			p = p.each(func(element []byte) []byte { return element[member.Offset:][:1] })
		case a.ElementType() == byteType:
			mapping := adding(w.IntN(3))
			a = a.ReplaceParts(func(part *Array) *Array { return part.Map(mapping, Restatement{}) })
			p = p.each(func(element []byte) []byte { return []byte{element[0] + byte(mapping), byte(mapping)} })
		}
	}
	return a, p
}

func read(ctx context.Context, a *Array) ([]byte, error) {
	opened, err := a.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data := make([]byte, opened.Size())
	return data, content.ReadFull(ctx, opened, data, 0)
}

// All arrays of a world share what is kept by key, so a key that two of them had wrongly would show as wrong bytes.
func TestEveryCompositionHasTheBytesOfAPlainModel(t *testing.T) {
	for seed := range uint64(20) {
		w := newWorld(t, seed, 64<<20)
		for i := range 300 {
			a, p := w.random(t)
			got, err := read(t.Context(), a)
			if want := slices.Concat(p.elements...); err != nil || !bytes.Equal(got, want) || !slices.Equal(a.Shape(), p.shape) {
				t.Fatalf("seed %d, array %d: got %v in %v (%v), want %v in %v", seed, i, got, a.Shape(), err, want, p.shape)
			}
		}
	}
}

func TestARenewedArrayKeepsItsShapeAndShowsWhatWasWritten(t *testing.T) {
	w := newWorld(t, 1, 64<<20)
	old := w.newSource(2)
	last, err := concatenation(t, w.env.Stored(old), w.env.Stored(old)).Index(pathexpr.Index{pathexpr.Integer(-1)})
	if err != nil {
		t.Fatal(err)
	}
	renewWith := func(later *fakeSource) ([]byte, error) {
		renewed, err := last.Renew(func(Source) (Source, error) { return later, nil })
		if err != nil {
			return nil, err
		}
		return read(t.Context(), renewed)
	}

	longer := w.newSource(5)
	if _, err := renewWith(longer); !errors.Is(err, source.ErrReplaced) {
		t.Errorf("another file gives %v", err)
	}
	longer.lineage = old.lineage
	want := slices.Concat(longer.elements[columns : 2*columns]...)
	if got, err := renewWith(longer); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	shorter := w.newSource(1)
	shorter.lineage = old.lineage
	if _, err := renewWith(shorter); !errors.Is(err, ErrCutOff) {
		t.Errorf("a row that is gone gives %v", err)
	}
}

func TestOnlyRowsAtTheEndContinueAJoin(t *testing.T) {
	w := newWorld(t, 1, 64<<20)
	a, b, c, empty := w.newSource(2), w.newSource(2), w.newSource(2), w.newSource(0)
	resized := func(s *fakeSource, rows int64) *fakeSource {
		later := w.newSource(rows)
		later.lineage = s.lineage
		return later
	}
	join := func(sources ...*fakeSource) *Array {
		var members []*Array
		for _, s := range sources {
			members = append(members, w.env.Stored(s))
		}
		return concatenation(t, members...)
	}
	mark, _ := join(a, b).Mark()
	for name, test := range map[string]struct {
		later *Array
		want  error
	}{
		"a further member":              {join(a, b, c), nil},
		"more rows in the last":         {join(a, resized(b, 3), c), nil},
		"an earlier member without any": {join(empty, a, b), nil},
		"an earlier member":             {join(c, a, b), ErrShifted},
		"more rows in the first":        {join(resized(a, 3), b), ErrShifted},
		"fewer rows before another":     {join(a, resized(b, 1), c), ErrShifted},
		"the last replaced":             {join(a, c), ErrShifted},
		"the last removed":              {join(a), ErrShifted},
	} {
		if err := test.later.Continues(mark, nil); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestWithheldBytesReachNoDerivedArray(t *testing.T) {
	w := newWorld(t, 1, 64<<20)
	reason := fault.Absent("they differ")
	withheld := concatenation(t, w.env.Stored(w.newSource(2))).Withhold(reason)
	derived := withheld.Head(1).Member([]string{"a"})
	if _, err := read(t.Context(), derived); !errors.Is(err, reason) || derived.Withheld() == nil {
		t.Errorf("got %v", err)
	}
	mapped := derived.ReplaceParts(func(part *Array) *Array { return part.Map(adding(1), Restatement{}) })
	if _, err := read(t.Context(), mapped); err != nil || mapped.Withheld() != nil {
		t.Errorf("once its parts are mapped: %v", err)
	}
}

func TestEndlessSlicesAreLetGoWithinTheBudget(t *testing.T) {
	const budget, rows = 64 << 10, 2000
	w := newWorld(t, 1, budget)
	whole := w.env.Stored(w.newSource(rows))
	var keys []key.Key
	for row := range int64(rows) {
		slice := whole.Head(row+1).Box(mapper.Range{Start: row, Step: 1, Count: 1}, mapper.Range{Step: 1, Count: 1})
		if _, err := read(t.Context(), slice); err != nil {
			t.Fatal(err)
		}
		keys = append(keys, slice.Key())
	}
	if first, last := w.env.opened.Expects(keys[0]), w.env.opened.Expects(keys[rows-1]); first || !last {
		t.Errorf("the first is kept: %v; the last is kept: %v", first, last)
	}
}

// FuzzIndex checks that chained indexes stay inside the array and agree with their shape.
func FuzzIndex(f *testing.F) {
	f.Add("1", "::2", uint32(5))
	f.Add("None, ..., -1", "0,::-3,", uint32(0))
	f.Add("::-9223372036854775808,4:1:-1", "()", uint32(1<<31))
	f.Add("-99999999999999999999:99999999999999999999", "::-99999999999999999999", uint32(6))
	f.Fuzz(func(t *testing.T, first, second string, length uint32) {
		shape := []int64{7, int64(length), 3}
		s := everything(shape)
		for _, text := range []string{first, second} {
			index, err := pathexpr.Brackets(text).Index()
			if err == nil {
				s, err = s.index(index)
			}
			if err != nil {
				return
			}
			checkSelection(t, s, shape)
		}
	})
}

func checkSelection(t *testing.T, s selection, shape []int64) {
	counts := []int64{1, 1, 1}
	for i, length := range s.shape {
		if s.axes[i] != newAxis {
			counts[s.axes[i]] = length
			continue
		}
		if length != 1 {
			t.Fatalf("a new axis has length %d", length)
		}
	}
	for axis, r := range s.ranges {
		last := r.Start + (r.Count-1)*r.Step
		isInside := r.Count == 0 || min(r.Start, last) >= 0 && max(r.Start, last) < shape[axis]
		if r.Count != counts[axis] || r.Count < 0 || r.Step == 0 || !isInside {
			t.Fatalf("axis %d of %v: %+v", axis, shape, s)
		}
	}
}
