package fs

import (
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/tree"
)

// nodeTable holds the nodes that the kernel knows. A node's ID is its inode number.
type nodeTable struct {
	root  tree.Dir
	mu    sync.RWMutex
	known map[uint64]knownNode
}

type knownNode struct {
	node    tree.Node
	lookups uint64
}

func (t *nodeTable) get(id uint64) tree.Node {
	if id == fuse.FUSE_ROOT_ID {
		return t.root
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.known[id].node
}

func (t *nodeTable) remember(node tree.Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil {
		t.known = map[uint64]knownNode{}
	}
	t.known[node.Ino()] = knownNode{node, t.known[node.Ino()].lookups + 1}
}

// forget returns the node if the kernel no longer knows it.
func (t *nodeTable) forget(id, lookups uint64) tree.Node {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.known[id]
	if known.lookups > lookups {
		t.known[id] = knownNode{known.node, known.lookups - lookups}
		return nil
	}
	delete(t.known, id)
	return known.node
}

// handleTable holds open files or directories. Finding one takes no lock.
type handleTable[T interface{ *openFile | *openDir }] struct {
	last atomic.Uint64
	open sync.Map
}

func (t *handleTable[T]) add(handle T) uint64 {
	id := t.last.Add(1)
	t.open.Store(id, handle)
	return id
}

func (t *handleTable[T]) get(id uint64) T {
	handle, _ := t.open.Load(id)
	return handle.(T)
}

func (t *handleTable[T]) remove(id uint64) T {
	handle, _ := t.open.LoadAndDelete(id)
	return handle.(T)
}
