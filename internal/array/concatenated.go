package array

import (
	"context"
	"slices"
	"sort"

	"h5fuse/internal/attribute"
	"h5fuse/internal/hdf5"
	"h5fuse/internal/key"
	"h5fuse/mapper"
)

// MemberBytes is about what a join holds for each member, and for the file that it lies in.
const MemberBytes = 1 << 10

// Outlook says whether a join may come to have more members.
type Outlook uint8

// The outlooks, from the most settled to the least.
const (
	// Complete joins get more members only if a file that they lie in changes.
	Complete Outlook = iota
	// Expandable joins lie in a directory, where a file may always arrive.
	Expandable
	// Unfinished joins stop short of a member that is still to come.
	Unfinished
)

// Concatenation describes arrays end to end along their first axis.
type Concatenation struct {
	// Members are at least one. They agree in their type and in all axes but the first.
	Members    []*Array
	Name, Path string
	Outlook    Outlook
	// Axes returns the names and coordinates, which only a convention can work out from the members'.
	Axes func(context.Context) ([]Axis, error)
}

type concatenated struct {
	Concatenation
	starts   []int64 // of each member, and then the end
	volatile bool
}

// Concatenate fails only if the result is too large.
func Concatenate(c Concatenation) (*Array, error) {
	var length int64
	for _, m := range c.Members {
		length += m.Length()
		if length > hdf5.MaxBytes {
			return nil, hdf5.ErrOverflow
		}
	}
	a := concatenate(c)
	// A mapping may widen each byte to a float64.
	if _, err := hdf5.Product(8*int64(a.types.Converted.Size), a.shape); err != nil {
		return nil, err
	}
	return a, nil
}

func concatenate(c Concatenation) *Array {
	kind := &concatenated{Concatenation: c, starts: make([]int64, len(c.Members)+1), volatile: c.Outlook == Unfinished}
	k := key.Key{uint64(c.Outlook)}.With("concatenated")
	for i, m := range c.Members {
		k = k.And(m.key)
		kind.starts[i+1] = kind.starts[i] + m.Length()
		kind.volatile = kind.volatile || m.Volatile()
	}
	first := c.Members[0]
	shape := slices.Clone(first.shape)
	shape[0] = kind.starts[len(c.Members)]
	return &Array{env: first.env, key: k, shape: shape, types: first.types, kind: kind}
}

// Members are those of the join that the array is or is made from, or nil. The list must not be changed.
func (a *Array) Members() []*Array {
	if join, ok := find[*concatenated](a); ok {
		return join.Members
	}
	return nil
}

// Outlook is Complete for an array that is no join.
func (a *Array) Outlook() Outlook {
	if join, ok := find[*concatenated](a); ok {
		return join.Outlook
	}
	return Complete
}

// IsUnfinished reports whether the first axis ends before rows that a writer has begun. What lies past its
// end is not known yet, and must not pass for fill or for the rows of another array.
func (a *Array) IsUnfinished() bool {
	return a.Outlook() == Unfinished || a.FirstSource().IsHeldBack()
}

// open opens no member. Each is opened as it is read, and kept within the budget.
func (c *concatenated) open(_ context.Context, part mapper.Part) (*mapper.Dataset, error) {
	rows := part.Ranges[0]
	var pieces []mapper.Piece
	if countOf(part.Ranges) > 0 {
		from, to := c.membersAround(rows)
		for i := from; i <= to; i++ {
			own := overlap(rows, c.starts[i], c.starts[i+1])
			if own.Count > 0 {
				pieces = append(pieces, c.Members[i].piece(own, part))
			}
		}
	}
	if rows.Step < 0 {
		slices.Reverse(pieces)
	}
	first := c.Members[0]
	types := first.types.at(part.Member)
	if types.Served.Flat() {
		return first.env.engine.Join(pieces, types.Served), nil
	}
	return first.env.engine.Join(pieces, types.Converted), nil
}

// membersAround returns the first and the last member that hold any of some rows.
func (c *concatenated) membersAround(rows mapper.Range) (from, to int) {
	holderOf := func(row int64) int {
		return sort.Search(len(c.Members), func(i int) bool { return c.starts[i+1] > row })
	}
	first, last := rows.Start, rows.Start+(rows.Count-1)*rows.Step
	return holderOf(min(first, last)), holderOf(max(first, last))
}

// piece is a part of the array with other rows.
func (a *Array) piece(rows mapper.Range, part mapper.Part) mapper.Piece {
	ranges := slices.Clone(part.Ranges)
	ranges[0] = rows
	return mapper.Piece{Name: a.Path(), Count: countOf(ranges), Open: func(ctx context.Context) (*mapper.Dataset, error) {
		piece := a.Box(ranges...)
		if part.Member != nil {
			piece = piece.Member(part.Member)
		}
		return piece.sharedData(ctx)
	}}
}

// overlap returns the indexes of a range that lie from start to before end, counted from start.
func overlap(r mapper.Range, start, end int64) mapper.Range {
	// stepsTo counts the range's indexes that come before it crosses a boundary.
	stepsTo := func(boundary int64) int64 {
		distance, stride := boundary-r.Start, r.Step
		if stride < 0 {
			distance, stride = 1-distance, -stride
		}
		return min(r.Count, (max(0, distance)+stride-1)/stride)
	}
	entry, exit := stepsTo(start), stepsTo(end)
	if r.Step < 0 {
		entry, exit = exit, entry
	}
	return mapper.Range{Start: r.Start + entry*r.Step - start, Step: r.Step, Count: exit - entry}
}

func (c *concatenated) name() string     { return c.Name }
func (c *concatenated) first() *Array    { return c.Members[0] }
func (c *concatenated) inputs() []*Array { return c.Members }

func (c *concatenated) axes(ctx context.Context) ([]Axis, error) { return c.Axes(ctx) }
func (c *concatenated) fill(ctx context.Context) ([]byte, error) { return c.Members[0].Fill(ctx) }

func (c *concatenated) attributes(ctx context.Context, detail attribute.Detail) ([]hdf5.Attribute, error) {
	return c.Members[0].Attributes(ctx, detail)
}

func (c *concatenated) over(inputs []*Array) *Array {
	other := c.Concatenation
	other.Members = inputs
	return concatenate(other)
}
