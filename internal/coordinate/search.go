package coordinate

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"strings"

	"h5fuse/internal/cf"
	"h5fuse/internal/dtype"
	"h5fuse/internal/fault"
	"h5fuse/internal/pathexpr"
	"h5fuse/internal/physical"
)

// search looks for one term among numbers or times.
type search struct {
	selector *Selector
	variable Variable
	numbers  scale
	times    *physical.Times // nil unless the coordinates are times
	// hasOddClock says that the units count from an epoch, but not in a way that gives dates.
	hasOddClock bool
	opened      []*line
}

// target is what a value, or one end of a range, names.
type target struct {
	interval
	isDate bool
	// hasSeconds is true of a date as complete as those that tables print.
	hasSeconds bool
}

func (s *Selector) locateOnLine(ctx context.Context, v Variable, term pathexpr.Coordinate) (pick, error) {
	q, err := s.newSearch(ctx, v)
	if err != nil {
		return pick{}, err
	}
	locate := q.locateValue
	if term.IsRange {
		locate = q.locateRange
	}
	p, err := locate(ctx, term)
	for _, l := range q.opened {
		if l.err != nil {
			err = l.err // whatever was concluded from that read
		}
		l.Close()
	}
	return p, err
}

func (s *Selector) newSearch(ctx context.Context, v Variable) (q *search, err error) {
	q = &search{selector: s, variable: v}
	q.numbers, err = s.numbersOf(ctx, v.Array)
	if err != nil {
		return nil, err
	}
	q.times, err = s.unpacker.Times(ctx, v.Array)
	if err != nil {
		return nil, err
	}
	meaning, err := s.unpacker.Meaning(ctx, v.Array)
	if err != nil {
		return nil, err
	}
	q.hasOddClock = q.times == nil && strings.Contains(meaning.Units(), " since ")
	return q, nil
}

// dateDigits are a year, or a day without dashes.
var dateDigits = regexp.MustCompile(`^(?:\d{4}|\d{8})$`)

func (q *search) parse(text string) (target, error) {
	isNumber := numberText.MatchString(text) && !dateDigits.MatchString(text)
	switch {
	case q.hasOddClock && !isNumber:
		return target{}, fault.Absent("the units or the calendar of these times give no dates; write a number with a decimal point, such as 12.0")
	case q.times == nil || isNumber:
		number, err := parseNumber(text, q.numbers)
		return target{interval: interval{number, number}}, err
	}
	period, err := q.times.Calendar.ParsePeriod(text)
	if err != nil {
		return target{}, fault.Absent("%w", err)
	}
	return target{interval{valueOfMoment(period.First), valueOfMoment(period.Last)}, true, period.HasSeconds}, nil
}

// lineFor opens the coordinates in the form that a target has.
func (q *search) lineFor(ctx context.Context, t target) (*line, error) {
	searched, ordered := q.numbers, q.numbers
	if t.isDate {
		searched = moments{q.times}
		// Floats are in the order of their dates, and much quicker to read.
		if q.variable.Array.ElementType().Class != dtype.Float {
			ordered = searched
		}
	}
	o, err := q.selector.orderOf(ctx, ordered)
	if err != nil {
		return nil, err
	}
	l, err := openLine(ctx, searched, o)
	if err != nil {
		return nil, err
	}
	q.opened = append(q.opened, l)
	return l, nil
}

func (q *search) locateValue(ctx context.Context, term pathexpr.Coordinate) (pick, error) {
	t, err := q.parse(term.From)
	if err != nil {
		return pick{}, withRangeHint(err, term, func(end string) error {
			_, err := q.parse(end)
			return err
		})
	}
	if err := q.checkIsNoDate(ctx, term.From); err != nil {
		return pick{}, err
	}
	l, err := q.lineFor(ctx, t)
	switch {
	case err != nil:
		return pick{}, err
	case l.isBroken && q.times != nil:
		return pick{}, l.disorder(ctx)
	case l.isBroken:
		return l.locateExact(ctx, t.low)
	case t.isDate:
		return l.locatePeriod(ctx, t, term.From)
	}
	return l.locateNearest(ctx, t.low, term.From)
}

// withRangeHint replaces the error about a value that is two of them with a colon between.
func withRangeHint(problem error, term pathexpr.Coordinate, check func(end string) error) error {
	isEnd := func(text string) bool { return text == "" || check(text) == nil }
	for at, c := range term.From {
		from, to := strings.TrimSpace(term.From[:at]), strings.TrimSpace(term.From[at+1:])
		if c == ':' && isEnd(from) && isEnd(to) {
			return fault.Absent("a range of coordinates has two dots; write %s=%s..%s", term.Axis, from, to)
		}
	}
	return problem
}

// bound is one end of a range, with its place among the coordinates.
type bound struct {
	target
	span
	line *line
}

// findEnd returns nil for one that is open.
func (q *search) findEnd(ctx context.Context, text string) (*bound, error) {
	if text == "" {
		return nil, nil
	}
	t, err := q.parse(text)
	if err != nil {
		return nil, err
	}
	if err := q.checkIsNoDate(ctx, text); err != nil {
		return nil, err
	}
	l, err := q.lineFor(ctx, t)
	if err != nil {
		return nil, err
	}
	if l.isBroken {
		return nil, l.disorder(ctx)
	}
	return &bound{t, l.find(ctx, t.interval), l}, nil
}

// locateRange takes its ends in either order.
func (q *search) locateRange(ctx context.Context, term pathexpr.Coordinate) (pick, error) {
	if err := checkEndsAgree(term.From, term.To); err != nil && q.times != nil {
		return pick{}, err
	}
	from, err := q.findEnd(ctx, term.From)
	if err != nil {
		return pick{}, err
	}
	to, err := q.findEnd(ctx, term.To)
	if err != nil {
		return pick{}, err
	}
	if from == nil && to == nil {
		return pick{term: pathexpr.Slice{}}, nil
	}
	l := cmp.Or(from, to).line
	if from != nil && to != nil && from.isDate == to.isDate && to.high.compare(from.low) < 0 {
		if !l.falls && cf.RoleNamed(q.variable.Name) == cf.Longitude {
			return pick{}, fault.Absent("%s would cross the seam, but the axis is not a ring of degrees east; select each side by itself", term.Value())
		}
		from, to = to, from
	}
	found := span{0, l.count}
	if from != nil {
		found.start = from.start
	}
	if to != nil {
		found.end = to.end
	}
	if found.length() <= 0 {
		return pick{}, fault.Absent("no coordinate is in %s; %s", term.Value(), l.neighbours(ctx, found))
	}
	return pickRun(l.run(found)), nil
}

// locatePeriod lets a date that a table has printed pick its own row, though others share its second.
func (l *line) locatePeriod(ctx context.Context, t target, text string) (pick, error) {
	found := l.find(ctx, t.interval)
	if t.hasSeconds && found.length() > 1 {
		if exact := l.find(ctx, interval{t.low, t.low}); exact.length() > 0 {
			found = exact
		}
	}
	switch found.length() {
	case 0:
		return pick{}, fault.Absent("no time is in %s; %s", text, l.neighbours(ctx, found))
	case 1:
		return pickOne(l.indexOf(found.start)), nil
	}
	return pickRun(l.run(found)), nil
}

func distance(low, high value) float64 { return high.major - low.major + float64(high.minor-low.minor) }

// locateNearest allows one step past either end. Of two that are equally near it takes the greater, as xarray does.
func (l *line) locateNearest(ctx context.Context, wanted value, text string) (pick, error) {
	rank := l.find(ctx, interval{wanted, wanted}).start
	if rank == l.count || rank > 0 && distance(l.at(ctx, rank-1), wanted) < distance(wanted, l.at(ctx, rank)) {
		rank--
	}
	nearest := l.at(ctx, rank)
	isOutside := rank == 0 && wanted.compare(nearest) < 0 || rank == l.count-1 && wanted.compare(nearest) > 0
	if isOutside {
		inner := l.at(ctx, max(0, min(max(rank-1, 1-rank), l.count-1)))
		if math.Abs(distance(nearest, wanted)) > math.Abs(distance(nearest, inner)) {
			return pick{}, fault.Absent("%s lies beyond the axis, which runs %s", text, l.extent(ctx))
		}
	}
	if same := l.find(ctx, interval{nearest, nearest}); same.length() > 1 {
		first := l.run(same).Start
		return pick{}, l.twice(nearest, first, first+1)
	}
	return pickOne(l.indexOf(rank)), nil
}

func (l *line) twice(v value, first, second int64) error {
	return fault.Absent("the coordinate %s occurs twice, %s", l.format(v), placesOf(l.elements(), first, second))
}

// locateExact is for numbers in no order, such as those of stations, where the nearest would mean nothing.
func (l *line) locateExact(ctx context.Context, wanted value) (pick, error) {
	found, index := int64(-1), int64(-1)
	err := physical.EachElement(ctx, l.elements(), func(element []byte) error {
		index++
		if l.decode(element) != wanted {
			return nil
		}
		if found >= 0 {
			return l.twice(wanted, found, index)
		}
		found = index
		return nil
	})
	if err != nil {
		return pick{}, err
	}
	if found < 0 {
		return pick{}, fault.Absent("no coordinate is exactly %s, and %w", l.format(wanted), l.disorder(ctx))
	}
	return pickOne(found), nil
}
