package chunkindex

import (
	"slices"

	"h5fuse/internal/hdf5/format"
)

// btree1 is a version 1 B-tree. It has no checksums, so what it says twice is compared: keys rise,
// a node spans exactly the keys around it in its parent, and neighbours name each other. Nor can
// a node then be reached twice.
type btree1 struct {
	*format.Reader
	grid   *grid
	levels []lastNode
}

// lastNode is the latest of its level to be read.
type lastNode struct{ address, right uint64 }

func walkBtree1(r *format.Reader, g *grid, address uint64) error {
	t := btree1{Reader: r, grid: g}
	if err := t.walk(address, 0, nil, nil); err != nil {
		return err
	}
	for _, last := range t.levels {
		if last.right != format.Undefined {
			return format.Damaged("the B-tree node at address %d is cut off", last.right)
		}
	}
	return nil
}

// walk takes a node's level and outer keys from its parent. The root has nil keys and any level.
func (t *btree1) walk(address, level uint64, low, high []uint64) error {
	headBytes := t.BtreeHeadBytes()
	stored, err := t.Read(address, headBytes)
	if err != nil {
		return err
	}
	head, isNode := stored.BtreeHead(format.ChunkNode)
	if !isNode {
		return format.Damaged("no B-tree node at address %d", address)
	}
	isRoot := low == nil
	if isRoot {
		level, t.levels = head.Level, slices.Repeat([]lastNode{{format.Undefined, format.Undefined}}, int(head.Level)+1)
	}
	outOfPlace := func() error { return format.Damaged("the B-tree node at address %d is out of place", address) }
	last := t.levels[level]
	if head.Level != level || head.Left != last.address || head.Left != format.Undefined && last.right != address || head.Children == 0 && level > 0 {
		return outOfPlace()
	}
	t.levels[level] = lastNode{address, head.Right}

	// A key has a chunk's size and filter mask, its offset on each axis, and one within an element.
	rank := len(t.grid.chunk)
	keyBytes := uint64(8 + 8*(rank+1))
	body, err := t.Read(address+headBytes, head.Children*(keyBytes+t.AddressBytes)+keyBytes)
	if err != nil {
		return err
	}
	key, next := make([]uint64, rank+1), make([]uint64, rank+1)
	if readBtree1Key(&body, key); !isRoot && !slices.Equal(key, low) {
		return outOfPlace()
	}
	for range head.Children {
		child := body.Address()
		if readBtree1Key(&body, next); child == format.Undefined || slices.Compare(key, next) >= 0 {
			return format.Damaged("the B-tree node at address %d has a wrong entry", address)
		}
		if level > 0 {
			err = t.walk(child, level-1, key, next)
		} else {
			err = t.foundOffset(key)
		}
		if err != nil {
			return err
		}
		key, next = next, key
	}
	if !isRoot && !slices.Equal(key, high) {
		return outOfPlace()
	}
	return nil
}

func readBtree1Key(body *format.Fields, key []uint64) {
	body.Skip(8)
	for i := range key {
		key[i] = body.Uint(8)
	}
}

func (t *btree1) foundOffset(key []uint64) error {
	position := t.grid.scratch
	for axis, size := range t.grid.chunk {
		position[axis] = key[axis] / uint64(size)
		beyondLimit := position[axis] >= t.grid.maxCount[axis] && !slices.Contains(t.grid.unlimitedAxes, axis)
		if beyondLimit || key[axis]%uint64(size) != 0 {
			return format.Damaged("no chunk can start at %v", key[:len(position)])
		}
	}
	t.grid.found(position)
	return nil
}
