package coordinate

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"h5fuse/internal/dtype"
	"h5fuse/mapper"
)

// turn adds full turns to a float's shortest decimal, so that 359.9 becomes -0.1 and not -0.1000061.
func turn(longitude float64, bits, turns int) float64 {
	decimal, isFinite := new(big.Rat).SetString(strconv.FormatFloat(longitude, 'g', -1, bits))
	if !isFinite {
		return longitude
	}
	turned, _ := decimal.Add(decimal, big.NewRat(int64(turns)*fullTurn, 1)).Float64()
	return turned
}

// turning adds full turns to floats.
type turning struct {
	float *dtype.Type
	turns int
}

func (t turning) String() string    { return fmt.Sprint("turning ", t.turns) }
func (t turning) Type() *dtype.Type { return t.float }

func (t turning) Apply(buffer []byte, count int64) error {
	if t.turns == 0 {
		return nil
	}
	for element := range slices.Chunk(buffer[:count*int64(t.float.Size)], t.float.Size) {
		longitude, _ := dtype.FloatOf(element)
		turned := turn(longitude, 8*len(element), t.turns)
		if len(element) == 4 {
			binary.LittleEndian.PutUint32(element, math.Float32bits(float32(turned)))
		} else {
			binary.LittleEndian.PutUint64(element, math.Float64bits(turned))
		}
	}
	return nil
}

// window holds the stored longitudes that lie in a range once so many turns are added to them.
type window struct {
	west, east float64
	turns      int
}

// arc is neighbours on an axis, from west to east, with the turns that bring them into a range.
type arc struct {
	mapper.Range
	turns int
}

func (a arc) last() int64 { return a.Start + (a.Count-1)*a.Step }

// arcsOf puts each longitude in the first window that holds it. The result runs east, and has no place twice.
func arcsOf(degrees []float64, windows []window, bits int) []arc {
	var arcs []arc
	for i, longitude := range degrees {
		w := slices.IndexFunc(windows, func(w window) bool { return longitude >= w.west && longitude <= w.east })
		if w < 0 {
			continue
		}
		if len(arcs) == 0 || !arcs[len(arcs)-1].extend(degrees, int64(i), windows[w].turns) {
			arcs = append(arcs, arc{mapper.Range{Start: int64(i), Step: 1, Count: 1}, windows[w].turns})
		}
	}
	turned := func(a arc, index int64) float64 { return turn(degrees[index], bits, a.turns) }
	slices.SortStableFunc(arcs, func(a, b arc) int { return cmp.Compare(turned(a, a.Start), turned(b, b.Start)) })

	tolerance := smallestStep(degrees) / 100 // a point that the axis repeats may have been rounded otherwise
	var kept []arc
	for _, a := range arcs {
		for len(kept) > 0 && a.Count > 0 {
			before := kept[len(kept)-1]
			if turned(a, a.Start) > turned(before, before.last())+tolerance {
				break
			}
			a.Start += a.Step
			a.Count--
		}
		if a.Count > 0 {
			kept = append(kept, a)
		}
	}
	return kept
}

func smallestStep(degrees []float64) float64 {
	least := float64(fullTurn)
	for i := 1; i < len(degrees); i++ {
		least = min(least, math.Abs(degrees[i]-degrees[i-1]))
	}
	return least
}

// extend takes the next index of the axis, if it continues the arc at either end. A jump at the seam does not.
func (a *arc) extend(degrees []float64, index int64, turns int) bool {
	if turns != a.turns || max(a.Start, a.last()) != index-1 {
		return false
	}
	step := degrees[index] - degrees[index-1]
	switch {
	case math.Abs(step) > fullTurn/2:
		return false
	case step > 0 && a.Step > 0:
		a.Count++
	case step < 0 && (a.Step < 0 || a.Count == 1):
		a.Range = mapper.Range{Start: index, Step: -1, Count: a.Count + 1}
	default:
		return false
	}
	return true
}
