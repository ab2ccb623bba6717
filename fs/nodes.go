package fs

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"h5fuse/internal/tree"
)

const (
	// keptNodeBytes are for the nodes that the kernel knows: about 45,000 datasets.
	keptNodeBytes = 24 << 20
	// knownNodeBytes is about what the table takes for each.
	knownNodeBytes = 208
)

// nodeName is how the kernel knows a node.
type nodeName struct {
	number, parent uint64
	name           string
	isDir          bool
}

type knownNode struct {
	nodeName
	node    tree.Node
	lookups uint64
	bytes   int64
	size    sizeKind
	sent    bool   // its bytes have had their one chance of being sent unasked
	opened  bool   // the kernel may have asked for its pages
	next    uint64 // the small file that follows it in a listing, or 0
}

// nodeTable holds the nodes that the kernel knows, which would keep them for as long as the machine
// has memory to spare.
type nodeTable struct {
	root  tree.Dir
	limit int64
	full  chan struct{}

	mu    sync.Mutex
	known *simplelru.LRU[uint64, *knownNode]
	bytes int64
	grown int64 // since the kernel was last asked to forget some
}

func newNodeTable(root tree.Dir, limit int64) *nodeTable {
	known, _ := simplelru.NewLRU[uint64, *knownNode](math.MaxInt, nil)
	return &nodeTable{root: root, limit: limit, full: make(chan struct{}, 1), known: known}
}

func (t *nodeTable) get(number uint64) tree.Node {
	if number == fuse.FUSE_ROOT_ID {
		return t.root
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	known, _ := t.known.Get(number)
	return known.node
}

// remember counts a lookup. It returns the node's number, and its twin if the kernel knows one already.
func (t *nodeTable) remember(parent uint64, name string, node tree.Node) (uint64, tree.Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	number := node.ID().Inode()
	known, found := t.known.Get(number)
	for found && known.node.ID() != node.ID() {
		number++
		known, found = t.known.Get(number)
	}
	if !found {
		known = &knownNode{node: node}
		t.known.Add(number, known)
		t.weigh(known)
	}
	known.nodeName = nodeName{number, parent, name, node.Type().IsDir()}
	known.lookups++
	return number, known.node
}

func (t *nodeTable) weigh(known *knownNode) {
	bytes := min(knownNodeBytes+known.node.Footprint(), t.limit/2)
	t.bytes, t.grown, known.bytes = t.bytes+bytes-known.bytes, t.grown+bytes-known.bytes, bytes
	// Growth is asked for too, as all that is known may be in use.
	if t.bytes > t.limit && t.grown > t.limit/16 {
		select {
		case t.full <- struct{}{}:
		default:
		}
	}
}

// update is for after work on a node, which may have made it larger.
func (t *nodeTable) update(number uint64, change func(*knownNode)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, found := t.known.Peek(number); found {
		t.weigh(known)
		change(known)
	}
}

// measured notes the kind of size that the kernel is told.
func (t *nodeTable) measured(number uint64, size sizeKind) {
	t.update(number, func(known *knownNode) { known.size = size })
}

// reportedSize returns the kind of size that the kernel was last told.
func (t *nodeTable) reportedSize(number uint64) (size sizeKind) {
	t.update(number, func(known *knownNode) { size = known.size })
	return size
}

func (t *nodeTable) forget(number, lookups uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, found := t.known.Peek(number); found {
		if known.lookups -= min(lookups, known.lookups); known.lookups == 0 {
			t.known.Remove(number)
			t.bytes -= known.bytes
		}
	}
}

// shed passes the oldest nodes to drop whenever the table is full, until ctx ends.
func (t *nodeTable) shed(ctx context.Context, drop func([]nodeName)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.full:
			drop(t.oldest())
		}
	}
}

// oldest makes them the latest, so that those which stay in use are not asked for at every turn.
func (t *nodeTable) oldest() (names []nodeName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.grown = 0
	for excess := t.bytes - t.limit/8*7; excess > 0; {
		number, known, _ := t.known.GetOldest()
		t.known.Get(number)
		names, excess = append(names, known.nodeName), excess-known.bytes
	}
	slices.Reverse(names) // a directory is in use while a name in it is known
	return names
}
