package coordinate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"h5fuse/internal/array"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

const (
	fullTurn = 360
	// maxLongitudes are held in memory. A grid round the Earth with a point every 10 m has fewer.
	maxLongitudes = 4 << 20
	// maxDegrees east or west is more than any longitude that a person would write.
	maxDegrees = 100 * fullTurn
)

// circle is an axis of longitudes that go one way round, though they may start anywhere and pass the seam.
type circle struct {
	variable Variable
	floats
	degrees         []float64
	least, greatest float64
}

// openCircle returns nil for longitudes that make none, as those of stations or of a ship do.
func (s *Selector) openCircle(ctx context.Context, v Variable) (*circle, error) {
	if v.Array.Count() > maxLongitudes {
		return nil, fault.Absent("the axis is past the limit of %d longitudes; give positions instead", maxLongitudes)
	}
	values, err := s.unpacker.Values(ctx, v.Array)
	if err != nil {
		return nil, err
	}
	degrees := make([]float64, 0, values.Count())
	err = physical.EachNumber(ctx, values, func(longitude float64) error {
		degrees = append(degrees, longitude)
		return nil
	})
	if err != nil || !goesOneWay(degrees) {
		return nil, err
	}
	c := &circle{v, floats{values}, degrees, slices.Min(degrees), slices.Max(degrees)}
	if v.IsAuxiliary && c.jumps() {
		return nil, nil // as a few stations in no order may seem to
	}
	return c, nil
}

// jumps reports whether the axis goes back at the seam.
func (c *circle) jumps() bool {
	first, last := c.degrees[0], c.degrees[len(c.degrees)-1]
	return min(first, last) != c.least || max(first, last) != c.greatest
}

// spansGlobe reports whether one more step would close the circle, or the last has closed it.
func (c *circle) spansGlobe() bool {
	gap, step := fullTurn-(c.greatest-c.least), c.stepAt(0)
	return math.Abs(gap) < step/100 || math.Abs(gap-step) < step/100
}

// goesOneWay allows one jump back at the seam, and points of a halo past a full turn.
func goesOneWay(degrees []float64) bool {
	if !(slices.Max(degrees)-slices.Min(degrees) < 2*fullTurn) || math.Abs(degrees[0]) > maxDegrees { // or NaN
		return false
	}
	var rises, falls int
	for i := 1; i < len(degrees); i++ {
		switch cmp.Compare(degrees[i], degrees[i-1]) {
		case 0:
			return false
		case 1:
			rises++
		default:
			falls++
		}
	}
	first, last := degrees[0], degrees[len(degrees)-1]
	return rises == 0 || falls == 0 || falls == 1 && last <= first || rises == 1 && last >= first
}

func (c *circle) parse(text string) (float64, error) {
	typed, err := parseNumber(text, nil) // at full precision, which is lost only after it has been turned
	if err == nil && math.Abs(typed.major) > maxDegrees {
		return 0, fault.Absent("%s is no longitude", text)
	}
	return typed.major, err
}

// stored is how the axis would hold a longitude that is so many turns east of its own.
func (c *circle) stored(longitude float64, turns int) float64 {
	turned := turn(longitude, 64, -turns)
	if c.bits() == 32 {
		return float64(float32(turned))
	}
	return turned
}

// turnsTo has, in rising order, all the turns that may bring any of the axis near some degrees.
func (c *circle) turnsTo(west, east float64) (all []int) {
	for turns := math.Floor((west - c.greatest) / fullTurn); turns <= math.Ceil((east-c.least)/fullTurn); turns++ {
		all = append(all, int(turns))
	}
	return all
}

func (c *circle) extent() string {
	return "from " + formatFloat(c.degrees[0], c.bits()) + " to " + formatFloat(c.degrees[len(c.degrees)-1], c.bits())
}

func (c *circle) locate(term pathexpr.Coordinate) (pick, error) {
	if term.IsRange {
		return c.locateRange(term)
	}
	wanted, err := c.parse(term.From)
	if err != nil {
		return pick{}, withRangeHint(err, term, func(end string) error {
			_, err := c.parse(end)
			return err
		})
	}
	index, distance := c.nearest(wanted)
	if distance > c.stepAt(index) {
		return pick{}, fault.Absent("%s lies beyond the axis, which runs %s", term.From, c.extent())
	}
	return pickOne(int64(index)), nil
}

// nearest takes the eastern of two that are equally near, and of two at one place the one that needs no turn.
func (c *circle) nearest(wanted float64) (index int, distance float64) {
	best := math.Inf(1) // how far east of what is wanted
	for _, turns := range c.turnsTo(wanted, wanted) {
		stored := c.stored(wanted, turns)
		for i, longitude := range c.degrees {
			offset := longitude - stored
			if math.Abs(offset) < math.Abs(best) || offset == -best && offset > 0 || offset == best && turns == 0 {
				index, best = i, offset
			}
		}
	}
	return index, math.Abs(best)
}

// stepAt is the longer of those to an index's neighbours.
func (c *circle) stepAt(index int) (step float64) {
	for _, neighbour := range []int{max(0, index-1), min(index+1, len(c.degrees)-1)} {
		step = max(step, math.Abs(math.Remainder(c.degrees[neighbour]-c.degrees[index], fullTurn)))
	}
	return step
}

func (c *circle) locateRange(term pathexpr.Coordinate) (pick, error) {
	west, east, err := c.parseRange(term)
	if err != nil {
		return pick{}, err
	}
	arcs := arcsOf(c.degrees, c.windows(west, east), c.bits())
	switch {
	case len(arcs) == 0:
		return pick{}, fault.Absent("no longitude is in %s; the axis runs %s", term.Value(), c.extent())
	case len(arcs) == 1 && (arcs[0].turns == 0 || c.variable.IsAuxiliary):
		return pickRun(arcs[0].Range), nil
	case c.variable.IsAuxiliary:
		return pick{}, fault.Absent("%s crosses the seam, which only an axis's own coordinates can; select each side by itself", term.Value())
	}
	return spliceArcs(c.Array, c.variable.Name, arcs)
}

// parseRange gives an east that is no less than west. An open end is that of the axis, on the turn of the other end.
func (c *circle) parseRange(term pathexpr.Coordinate) (west, east float64, err error) {
	ends := []float64{math.Inf(-1), math.Inf(1)}
	for i, text := range []string{term.From, term.To} {
		if text == "" {
			continue
		}
		if ends[i], err = c.parse(text); err != nil {
			return 0, 0, err
		}
	}
	west, east = ends[0], ends[1]
	westEdge, eastEdge := c.edges()
	switch {
	case term.From == "" && term.To == "":
		return westEdge, eastEdge, nil
	case term.From == "":
		return min(east, turn(westEdge, 64, c.turnsHolding(east))), east, nil
	case term.To == "":
		return west, max(west, turn(eastEdge, 64, c.turnsHolding(west))), nil
	case east < west:
		return west, turn(east, 64, int(math.Ceil((west-east)/fullTurn))), nil
	}
	return west, east, nil
}

// edges are the ends of the axis. If it jumps back at the seam, the eastern one is a turn further on.
func (c *circle) edges() (west, east float64) {
	first, last := c.degrees[0], c.degrees[len(c.degrees)-1]
	if !c.jumps() {
		return turn(c.least, c.bits(), 0), turn(c.greatest, c.bits(), 0)
	}
	return turn(max(first, last), c.bits(), 0), turn(min(first, last), c.bits(), 1)
}

// turnsHolding are those that bring the axis over a longitude. They are 0 if it is there already, or if none do.
func (c *circle) turnsHolding(longitude float64) int {
	west, east := c.edges()
	for _, turns := range []int{0, int(math.Floor((longitude - west) / fullTurn))} {
		if turned := turn(longitude, 64, -turns); turned >= west && turned <= east {
			return turns
		}
	}
	return 0
}

// windows turn nothing if the range lies within the axis, or the axis within the range. The result is then xarray's,
// with any point that the axis repeats.
func (c *circle) windows(west, east float64) (windows []window) {
	own := window{c.stored(west, 0), c.stored(east, 0), 0}
	isWithin := own.west >= c.least && own.east <= c.greatest
	if isWithin || own.west <= c.least && own.east >= c.greatest {
		return []window{own}
	}
	for _, turns := range c.turnsTo(west, east) {
		windows = append(windows, window{c.stored(west, turns), c.stored(east, turns), turns})
	}
	return windows
}

// spliceArcs gives the result coordinates that keep rising.
func spliceArcs(longitudes *array.Array, name string, arcs []arc) (pick, error) {
	var p pick
	c := array.Concatenation{Name: name, Path: longitudes.Path()}
	axis := array.Axis{Name: name, Dimension: name, IsSelfDescribing: true, Indexes: mapper.Range{Step: 1}}
	for _, a := range arcs {
		p.runs = append(p.runs, a.Range)
		c.Members = append(c.Members, longitudes.Box(a.Range).Map(turning{longitudes.ElementType(), a.turns}, array.Restatement{}))
		axis.Indexes.Count += a.Count
	}
	var joined *array.Array
	axis.AllCoordinates = func(context.Context) (*array.Array, error) { return joined, nil }
	c.Axes = func(context.Context) ([]array.Axis, error) { return []array.Axis{axis}, nil }
	joined, err := array.Concatenate(c)
	p.coordinates = joined
	return p, err
}
