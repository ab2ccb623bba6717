package format

// Types of node in a version 1 B-tree.
const (
	GroupNode = 0
	ChunkNode = 1
)

// BtreeHead starts a node of a version 1 B-tree. Keys and the addresses of children follow it by turns.
type BtreeHead struct {
	Level, Children uint64
	Left, Right     uint64 // the addresses of its neighbours
}

// BtreeHeadBytes is the stored size of a BtreeHead.
func (r *Reader) BtreeHeadBytes() uint64 { return 8 + 2*r.AddressBytes }

// BtreeHead takes the head of a node, and reports whether it is one of that type.
func (f *Fields) BtreeHead(nodeType uint64) (head BtreeHead, ok bool) {
	if string(f.Bytes(4)) != "TREE" || f.Uint(1) != nodeType {
		return BtreeHead{}, false
	}
	head.Level = f.Uint(1)
	head.Children = f.Uint(2)
	head.Left = f.Address()
	head.Right = f.Address()
	return head, !f.overrun
}
