package format

import "bytes"

// symbolNodeBytes hold a node of a group's B-tree, at libhdf5's usual width.
const symbolNodeBytes = 544

// SymbolTable returns the addresses of the B-tree and the local heap of the group whose object header
// is at an address. A group of the newer style has none.
func (r *Reader) SymbolTable(header uint64) ([]uint64, error) {
	message, found, err := r.findMessage(header, symbolTableMessage)
	if err != nil || !found {
		return nil, err
	}
	return []uint64{message.Address(), message.Address()}, nil
}

// SymbolChildren reads the start of any part of a symbol table, and returns the addresses of the parts
// below it: the children of a B-tree node, or the data of a local heap. It is meant for prefetching, and
// leaves out the later children of an unusually wide node.
func (r *Reader) SymbolChildren(address uint64) ([]uint64, error) {
	node, err := r.readAtMost(address, symbolNodeBytes)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(node.data, []byte("HEAP")) {
		node.Skip(8 + 2*r.LengthBytes) // the signature, a version, the size and the free list
		return []uint64{node.Address()}, nil
	}
	head, isTree := node.BtreeHead(GroupNode)
	if !isTree {
		return nil, nil
	}
	var children []uint64
	for range min(head.Children, symbolNodeBytes) {
		node.Skip(r.LengthBytes) // the key
		child := node.Address()
		if node.overrun {
			break
		}
		children = append(children, child)
	}
	return children, nil
}
