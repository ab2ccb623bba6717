package fs

import (
	"io/fs"
	"testing"
	"testing/synctest"

	"github.com/hanwen/go-fuse/v2/fuse"

	"h5fuse/internal/key"
	"h5fuse/internal/tree"
)

// fakeNodeBytes are what a fake node takes in the table.
const fakeNodeBytes = 1000

type fakeNode struct {
	tree.Node
	id    key.Key
	extra int64
}

func (n *fakeNode) ID() key.Key       { return n.id }
func (n *fakeNode) Type() fs.FileMode { return 0 }
func (n *fakeNode) Footprint() int64  { return fakeNodeBytes - knownNodeBytes + n.extra }

func nodeWithInode(inode uint64) *fakeNode { return &fakeNode{id: key.Key{inode << 1}} }

func (t *nodeTable) lookUp(node tree.Node) uint64 {
	number, _ := t.remember(fuse.FUSE_ROOT_ID, "x", node)
	return number
}

func TestANodeLastsUntilEachOfItsLookupsIsForgotten(t *testing.T) {
	table, first := newNodeTable(nil, keptNodeBytes), nodeWithInode(7)
	number := table.lookUp(first)
	for range 3 {
		if again, twin := table.remember(fuse.FUSE_ROOT_ID, "hard link", nodeWithInode(7)); again != number || twin != first {
			t.Errorf("the same node became %d after %d, or replaced its twin", again, number)
		}
	}
	table.forget(0, 1) // as after a failed lookup
	if table.forget(number, 3); table.get(number) != first || table.bytes != fakeNodeBytes {
		t.Errorf("%d bytes are held with one lookup left", table.bytes)
	}
	if table.forget(number, 2); table.known.Len() != 0 || table.bytes != 0 {
		t.Errorf("%d nodes and %d bytes are left", table.known.Len(), table.bytes)
	}
}

func TestNodesWhoseInodesCollideStayApart(t *testing.T) {
	table, a, b := newNodeTable(nil, keptNodeBytes), &fakeNode{id: key.Key{14, 1}}, &fakeNode{id: key.Key{14, 2}}
	if first, second := table.lookUp(a), table.lookUp(b); table.get(first) != a || table.get(second) != b || table.lookUp(b) != second {
		t.Errorf("nodes %d and %d are mixed up", first, second)
	}
}

func TestAnOpeningKnowsWhatSizeTheKernelHas(t *testing.T) {
	table := newNodeTable(nil, keptNodeBytes)
	number := table.lookUp(nodeWithInode(7))
	for i, want := range []sizeKind{placeholderSize, upperBound, exactSize} {
		table.measured(number, want)
		if got := table.reportedSize(number); got != want {
			t.Errorf("opening %d: the size is of kind %d", i, got)
		}
	}
}

// withShedding runs a table for 64 nodes under a kernel that forgets, when asked, all that are not in use.
func withShedding(t *testing.T, inUse func(number uint64) bool, test func(t *testing.T, table *nodeTable, asked *[][]nodeName)) {
	synctest.Test(t, func(t *testing.T) {
		table := newNodeTable(nil, 64*fakeNodeBytes)
		var asked [][]nodeName
		go table.shed(t.Context(), func(names []nodeName) {
			asked = append(asked, names)
			for _, name := range names {
				if !inUse(name.number) {
					table.forget(name.number, 1)
				}
			}
		})
		test(t, table, &asked)
	})
}

func (t *nodeTable) lookUpRange(from, to uint64) {
	for inode := from; inode < to; inode++ {
		t.lookUp(nodeWithInode(inode))
		synctest.Wait()
	}
}

func TestTheTableStaysNearItsLimitPastNodesInUseAndSparesABusyOne(t *testing.T) {
	const busy = 2
	withShedding(t, func(number uint64) bool { return number >= 10 && number < 30 }, func(t *testing.T, table *nodeTable, asked *[][]nodeName) {
		if table.lookUpRange(busy, busy+64); len(*asked) != 0 {
			t.Errorf("asked for %v within the limit", *asked)
		}
		for inode := uint64(100); inode < 1000; inode++ {
			table.get(busy)
			if table.lookUpRange(inode, inode+1); table.bytes > table.limit*5/4 || !table.known.Contains(busy) {
				t.Fatalf("%d bytes of %d are held, or the busy node has gone", table.bytes, table.limit)
			}
		}
		if first := (*asked)[0]; first[0].number != 11 || first[len(first)-1].number != 3 {
			t.Errorf("asked first for %v, want 11 down to 3, so that names go before their directories", first)
		}
	})
}

func TestAKernelThatCanForgetNothingIsNotAskedAtEachLookup(t *testing.T) {
	withShedding(t, func(uint64) bool { return true }, func(t *testing.T, table *nodeTable, asked *[][]nodeName) {
		if table.lookUpRange(2, 2+64+100); len(*asked) == 0 || len(*asked) > 25 {
			t.Errorf("asked %d times in 100 lookups past the limit", len(*asked))
		}
	})
}

func TestANodeThatGrowsInUseMakesRoomForItself(t *testing.T) {
	withShedding(t, func(uint64) bool { return false }, func(t *testing.T, table *nodeTable, _ *[][]nodeName) {
		table.lookUpRange(2, 60)
		growing := nodeWithInode(100)
		number := table.lookUp(growing)
		growing.extra = 10 * table.limit
		table.reportedSize(number)
		if synctest.Wait(); table.known.Len() > 32 || !table.known.Contains(number) {
			t.Errorf("%d nodes are left, or the one that grew has gone", table.known.Len())
		}
	})
}
