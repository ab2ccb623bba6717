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

// Concatenation describes arrays end to end along one of their axes.
type Concatenation struct {
	// Members are at least one, and agree in all other axes. Unless the result is withheld, they have one type.
	Members    []*Array
	Axis       int
	Name, Path string
	Outlook    Outlook
	// Axes returns the names and coordinates, which only a convention can work out from the members'.
	Axes func(context.Context) ([]Axis, error)
	// Extents, unless nil, says where each dataset of a join lies. It also has those without any rows.
	Extents func() []Extent
	// Siblings is nil if no other arrays are joined from the same members.
	Siblings Siblings
}

// Extent is where one dataset lies along the axis of its join.
type Extent struct {
	Path   string `json:"path"`
	Start  int64  `json:"start"`
	Length int64  `json:"length"`
	// Member is the path that the pattern has matched, which the datasets of one file share.
	Member string `json:"-"`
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
		length += m.shape[c.Axis]
		if length > hdf5.MaxBytes {
			return nil, hdf5.ErrOverflow
		}
	}
	a := concatenate(c)
	// A mapping may widen each byte to sixteen.
	if _, err := hdf5.Product(16*int64(a.types.Converted.Size), a.shape); err != nil {
		return nil, err
	}
	return a, nil
}

func concatenate(c Concatenation) *Array {
	kind := &concatenated{Concatenation: c, starts: make([]int64, len(c.Members)+1), volatile: c.Outlook == Unfinished}
	k := key.Key{uint64(c.Outlook), uint64(c.Axis)}.With("concatenated")
	for i, m := range c.Members {
		k = k.And(m.key)
		kind.starts[i+1] = kind.starts[i] + m.shape[c.Axis]
		kind.volatile = kind.volatile || m.Volatile()
	}
	first := c.Members[0]
	shape := slices.Clone(first.shape)
	shape[c.Axis] = kind.starts[len(c.Members)]
	a := &Array{env: first.env, key: k, shape: shape, types: first.types, kind: kind, siblings: c.Siblings}
	if a.siblings == nil {
		a.siblings = NoSiblings
	}
	return a
}

// Members are those of the join that the array is or is made from, or nil. The list must not be changed.
func (a *Array) Members() []*Array {
	if join, ok := find[*concatenated](a); ok {
		return join.Members
	}
	return nil
}

// MembersRead are Members from the first to the last that the array has elements of. For an array that is no
// join, that is the array itself.
func (a *Array) MembersRead() []*Array {
	join, isJoin := find[*concatenated](a)
	if !isJoin || a.Count() == 0 {
		return []*Array{a}
	}
	whole, selection := a.unselected()
	for kind, ok := whole.kind.(spliced); ok; kind, ok = kind.of.kind.(spliced) {
		if kind.axis == join.Axis {
			return join.Members
		}
	}
	if join.Axis >= len(selection.ranges) { // it runs along the characters of strings
		return join.Members
	}
	from, to := join.membersAround(selection.ranges[join.Axis])
	return join.Members[from : to+1]
}

// JoinedAxis is the axis of that join, or 0.
func (a *Array) JoinedAxis() int {
	if join, ok := find[*concatenated](a); ok {
		return join.Axis
	}
	return 0
}

// Extents are those of that join, or nil.
func (a *Array) Extents() []Extent {
	if join, ok := find[*concatenated](a); ok && join.Extents != nil {
		return join.Extents()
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

// IsUnfinished reports whether the array ends before rows that a writer has begun. What lies past its
// end is not known yet, and must not pass for fill or for the rows of another array.
func (a *Array) IsUnfinished() bool {
	return a.Outlook() == Unfinished || a.FirstSource().IsHeldBack()
}

// open opens no member. Each is opened as it is read, and kept within the budget.
func (c *concatenated) open(_ context.Context, part mapper.Part) (*mapper.Dataset, error) {
	wanted := part.Ranges[c.Axis]
	var pieces []mapper.Piece
	if countOf(part.Ranges) > 0 {
		from, to := c.membersAround(wanted)
		for i := from; i <= to; i++ {
			own := overlap(wanted, c.starts[i], c.starts[i+1])
			if own.Count > 0 {
				pieces = append(pieces, c.Members[i].piece(part, c.Axis, own))
			}
		}
	}
	return c.Members[0].join(pieces, part, c.Axis), nil
}

// membersAround returns the first and the last member that hold any of some indexes.
func (c *concatenated) membersAround(wanted mapper.Range) (from, to int) {
	holderOf := func(index int64) int {
		return sort.Search(len(c.Members), func(i int) bool { return c.starts[i+1] > index })
	}
	first, last := wanted.Start, wanted.Start+(wanted.Count-1)*wanted.Step
	return holderOf(min(first, last)), holderOf(max(first, last))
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
