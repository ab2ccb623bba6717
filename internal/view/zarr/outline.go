package zarr

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"h5fuse/internal/array"
	"h5fuse/internal/attribute"
	"h5fuse/internal/catalog"
	"h5fuse/internal/cf"
	"h5fuse/internal/fault"
	"h5fuse/internal/key"
	"h5fuse/internal/zarr"
)

// outline is what only a pass through all of a group can tell. It holds little for each array.
type outline struct {
	version    key.Key
	expires    time.Time // zero unless the group's names may change
	attributes []byte
	groups     map[string]catalog.Group
	arrays     map[string]*outlined
	scope      *zarr.Scope
	growth     groupGrowth
}

// outlined is an array of a group, with what the others decide of it.
type outlined struct {
	storedName string
	// array is nil if the group would give the same one again. A wide group's would take much memory.
	array      *array.Array
	shape      []int64
	dimensions json.RawMessage
}

// entryBytes is about what an outline holds for each name.
const entryBytes = 256

func (o *outline) footprint() int64 {
	bytes := int64(len(o.attributes) + entryBytes*(len(o.groups)+len(o.arrays)))
	for _, a := range o.arrays {
		if a.array != nil {
			bytes += a.array.Footprint()
		}
	}
	return bytes
}

func (o *outline) isFresh() bool { return o.expires.IsZero() || time.Now().Before(o.expires) }

func (d *groupDir) outline(ctx context.Context) (*outline, error) {
	o, err := d.outlines.Fresh(ctx, d.Version().With(d.at.path), (*outline).isFresh, d.readOutline)
	return o, fault.Required(err) // whatever is missing, the store is not
}

// sketch is what is kept of a variable until all of its group have been seen.
type sketch struct {
	outlined
	// naming has the attributes that name dimensions.
	naming attribute.Set
	axes   []sketchedAxis
	// elementShape has the axes of an array type, which follow the others in Zarr.
	elementShape []int64
	isBare       bool
	// unfit says why Zarr cannot have the variable, or is nil.
	unfit error
}

type sketchedAxis struct{ name, dimension string }

func (d *groupDir) readOutline(ctx context.Context) (*outline, error) {
	started := time.Now()
	attributes, err := attribute.Load(ctx, d.group, attribute.All)
	if err != nil {
		return nil, err
	}
	o := &outline{version: d.Version(), attributes: zarr.Shown(attributes).Encode(), groups: map[string]catalog.Group{}, arrays: map[string]*outlined{}}
	lengths := d.newLengths()
	var sketches []*sketch
	err = catalog.EachEntry(ctx, d.group, func(entry catalog.Entry) error {
		node, err := d.member(ctx, entry)
		switch node := node.(type) {
		case catalog.Group:
			o.groups[entry.Name] = node
		case *array.Array:
			v, err := d.describe(ctx, entry.Name, node, lengths)
			if err != nil {
				return err
			}
			o.growth.add(v.array)
			sketches = append(sketches, d.sketchOf(v))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, s := range sketches {
		for i, axis := range s.axes {
			s.shape[i] = lengths.finishedPart(axis.dimension, s.shape[i])
		}
	}
	d.addArrays(o, sketches)
	if d.Volatile() {
		o.expires = catalog.ExpiryOf(started, catalog.RecheckAfter/2)
	}
	return o, nil
}

func (d *groupDir) sketchOf(v *variable) *sketch {
	s := &sketch{
		outlined: outlined{storedName: v.name, shape: v.shape},
		naming:   zarr.Naming(v.attributes),
		isBare:   cf.IsBareDimension(v.attributes),
		unfit:    v.checkFits(),
	}
	if !d.isFixed() {
		s.array = v.array
	}
	_, s.elementShape = v.array.ElementType().Element()
	for _, axis := range v.axes {
		s.axes = append(s.axes, sketchedAxis{axis.Name, axis.Dimension})
	}
	return s
}

func (d *groupDir) leaveOut(name string, reason error) {
	d.env.Report(d.at.child(name).path, fmt.Errorf("left out: %w", reason))
}

// member returns nil for what Zarr cannot have. Damage fails the whole group, so that nothing goes missing unseen.
func (d *groupDir) member(ctx context.Context, entry catalog.Entry) (catalog.Node, error) {
	node := entry.Node
	if link, isLink := node.(*catalog.Link); isLink {
		var err error
		node, err = link.Follow(ctx)
		if fault.IsAbsent(err) {
			d.leaveOut(entry.Name, fmt.Errorf("the link %s leads nowhere: %w", link.Path(), err))
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if _, isGroup := node.(catalog.Group); isGroup {
			d.leaveOut(entry.Name, fmt.Errorf("it is a link to the group %s", node.Path()))
			return nil, nil
		}
	}
	unreadable, isUnreadable := node.(*catalog.Unreadable)
	if isUnreadable && unreadable.Problem.Kind == fault.Unsupported {
		d.leaveOut(entry.Name, unreadable.Problem)
		return nil, nil
	}
	if err := zarr.CheckKey(entry.Name); err != nil {
		d.leaveOut(entry.Name, err)
		return nil, nil
	}
	if isUnreadable {
		return nil, fmt.Errorf("%s: %w", entry.Name, unreadable.Problem)
	}
	return node, nil
}

func membersOf(groups map[string]catalog.Group, sketches []*sketch) iter.Seq[zarr.Member] {
	return func(yield func(zarr.Member) bool) {
		for name := range groups {
			if !yield(zarr.Member{Name: name}) {
				return
			}
		}
		for _, s := range sketches {
			if !yield(zarr.Member{Name: s.storedName, Shape: s.shape, Attributes: s.naming}) {
				return
			}
		}
	}
}

// addArrays lets go of each sketch once it has been used.
func (d *groupDir) addArrays(o *outline, sketches []*sketch) {
	o.scope = zarr.NewScope(d.above, membersOf(o.groups, sketches))
	for i, s := range sketches {
		sketches[i] = nil
		name := o.scope.ArrayName(s.storedName)
		if s.isBare {
			continue
		}
		if s.unfit != nil {
			d.leaveOut(name, s.unfit)
			continue
		}
		names := make([]string, len(s.axes))
		for i, axis := range s.axes {
			names[i] = axis.name
		}
		s.dimensions = o.scope.Dimensions(slices.Concat(s.shape, s.elementShape), names, s.naming)
		o.arrays[name] = new(s.outlined)
	}
}
