package coordinate

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"h5fuse/internal/array"
	"h5fuse/internal/content"
	"h5fuse/internal/fault"
	"h5fuse/internal/physical"
	"h5fuse/mapper"
)

// order is what one pass through some coordinates has found. Neighbours may be equal.
type order struct {
	falls bool
	// isBroken says that the coordinate at brokenAt is missing, or runs against those before it.
	isBroken bool
	brokenAt int64
}

var errOrderBroken = errors.New("the order is broken")

func (s *Selector) orderOf(ctx context.Context, sc scale) (order, error) {
	return s.orders.Get(ctx, sc.elements().Key(), func(ctx context.Context) (order, error) { return readOrder(ctx, sc) })
}

func readOrder(ctx context.Context, sc scale) (order, error) {
	var previous value
	var index int64
	direction := 0
	err := physical.EachElement(ctx, sc.elements(), func(element []byte) error {
		v := sc.decode(element)
		step := 0
		if index > 0 {
			step = v.compare(previous)
		}
		if v.isMissing() || step*direction < 0 {
			return errOrderBroken
		}
		if step != 0 {
			direction = step
		}
		previous = v
		index++
		return nil
	})
	if errors.Is(err, errOrderBroken) {
		return order{isBroken: true, brokenAt: index}, nil
	}
	return order{falls: direction < 0}, err
}

// line is coordinates that can be searched. A rank counts them from the least. It must be closed.
type line struct {
	scale
	order
	data  content.Content
	count int64
	// err is the first that a read has met. The value of such a read is missing.
	err error
}

func openLine(ctx context.Context, sc scale, o order) (*line, error) {
	data, err := sc.elements().Open(ctx)
	if err != nil {
		return nil, err
	}
	return &line{scale: sc, order: o, data: data, count: sc.elements().Count()}, nil
}

func (l *line) Close() error { return l.data.Close() }

func (l *line) indexOf(rank int64) int64 {
	if l.falls {
		return l.count - 1 - rank
	}
	return rank
}

func (l *line) atIndex(ctx context.Context, index int64) value {
	element := make([]byte, l.elements().ElementType().Size)
	if l.err == nil {
		l.err = content.ReadFull(ctx, l.data, element, index*int64(len(element)))
	}
	if l.err != nil {
		return missing
	}
	return l.decode(element)
}

func (l *line) at(ctx context.Context, rank int64) value { return l.atIndex(ctx, l.indexOf(rank)) }

// span is the ranks from start to before end. If it is empty, that is still the place where they would be.
type span struct{ start, end int64 }

func (s span) length() int64 { return s.end - s.start }

func (l *line) find(ctx context.Context, wanted interval) span {
	start := sort.Search(int(l.count), func(rank int) bool { return l.at(ctx, int64(rank)).compare(wanted.low) >= 0 })
	end := sort.Search(int(l.count), func(rank int) bool { return l.at(ctx, int64(rank)).compare(wanted.high) > 0 })
	return span{int64(start), int64(end)}
}

// run has a span's indexes in the order of the axis.
func (l *line) run(s span) mapper.Range {
	return mapper.Range{Start: min(l.indexOf(s.start), l.indexOf(s.end-1)), Step: 1, Count: s.length()}
}

// extent is the first and the last coordinate, for a message.
func (l *line) extent(ctx context.Context) string {
	return fmt.Sprintf("from %s to %s", l.format(l.atIndex(ctx, 0)), l.format(l.atIndex(ctx, l.count-1)))
}

// neighbours ends a message about an empty span.
func (l *line) neighbours(ctx context.Context, s span) string {
	if s.start == 0 || s.start == l.count {
		return "the axis runs " + l.extent(ctx)
	}
	return fmt.Sprintf("the nearest are %s and %s", l.format(l.at(ctx, s.start-1)), l.format(l.at(ctx, s.start)))
}

// disorder says where the order is broken.
func (l *line) disorder(ctx context.Context) error {
	at := l.brokenAt
	v := l.atIndex(ctx, at)
	if v.isMissing() {
		return fault.Absent("the coordinate %s is missing; give positions instead", placeOf(l.elements(), at))
	}
	const reason = "the coordinates neither rise nor fall throughout: %s is followed by %s, %s"
	return fault.Absent(reason, l.format(l.atIndex(ctx, at-1)), l.format(v), placesOf(l.elements(), at-1, at))
}

// memberAt is the path of the dataset that holds an index of a join, or else empty.
func memberAt(coordinates *array.Array, index int64) string {
	if coordinates.Members() == nil {
		return ""
	}
	return coordinates.Box(mapper.Range{Start: index, Step: 1, Count: 1}).MembersRead()[0].Path()
}

func placeOf(coordinates *array.Array, index int64) string {
	if member := memberAt(coordinates, index); member != "" {
		return fmt.Sprintf("at position %d, in %s,", index, member)
	}
	return fmt.Sprintf("at position %d", index)
}

func placesOf(coordinates *array.Array, first, second int64) string {
	positions := fmt.Sprintf("at positions %d and %d", first, second)
	member, other := memberAt(coordinates, first), memberAt(coordinates, second)
	switch {
	case member != other:
		return fmt.Sprintf("in %s and %s, %s", member, other, positions)
	case member != "":
		return fmt.Sprintf("in %s, %s", member, positions)
	}
	return positions
}
