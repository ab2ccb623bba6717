package catalog

import (
	"context"
	"sync/atomic"
	"testing"

	"h5fuse/internal/hdf5"
	"h5fuse/internal/hdf5/hdf5test"
	"h5fuse/internal/source"
)

// meter counts the names and objects that Metadata has had to read.
type meter struct {
	hdf5.Metadata
	names, objects atomic.Int64
}

func (m *meter) Links(ctx context.Context, group hdf5.Ref, limit int64) (*hdf5.Links, error) {
	links, err := m.Metadata.Links(ctx, group, limit)
	if links != nil {
		limit = int64(links.Len())
	}
	m.names.Add(limit)
	return links, err
}

func (m *meter) Objects(ctx context.Context, file source.File, addrs []uint64) ([]hdf5.Object, error) {
	m.objects.Add(int64(len(addrs)))
	return m.Metadata.Objects(ctx, file, addrs)
}

func fileOfNumbers(count int) *hdf5test.File {
	file := hdf5test.NewFile()
	for i := range count {
		file.AddContiguous(hdf5test.RootAddr, numbered(i), []int64{int64(1 + i%7)}, make([]byte, 1+i%7))
	}
	return file
}

func TestLookupsInAVastGroupCostNoMoreThanTheirNames(t *testing.T) {
	const members = maxPagedNames + PageNames
	file := fileOfNumbers(members)
	root, cost := openRoot(t, file), &meter{Metadata: file}
	root.catalog.files.Metadata = cost
	for lookups := int64(1); lookups <= 2*members/namesPerLookup; lookups++ { // past where the names are fetched
		wantNumbered(t, root, int(lookups*2*walkGap%members))
		if names, objects := cost.names.Load(), cost.objects.Load(); names > 2*namesPerLookup*lookups || objects > lookups {
			t.Fatalf("%d lookups read %d names and %d objects", lookups, names, objects)
		}
	}
}

func TestAWalkThroughAVastGroupIsDescribedByPages(t *testing.T) {
	file := fileOfNumbers(maxPagedNames + PageNames)
	root, cost := openRoot(t, file), &meter{Metadata: file}
	root.catalog.files.Metadata = cost
	if _, err := root.Names(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		wantNumbered(t, root, i)
	}
	if objects := cost.objects.Load(); objects != 1+PageNames {
		t.Errorf("%d objects were described, want the first and then its page", objects)
	}
}

func TestLookupsOfAWholeGroupComeToShareCalls(t *testing.T) {
	const members = 8 * PageNames
	file := fileOfNumbers(members)
	root := openRoot(t, file)
	for i := range members {
		wantNumbered(t, root, i)
	}
	if links, objects := file.Calls("Link"), file.Calls("Objects"); links > lookupsPerTry || objects > lookupsPerTry+members/PageNames {
		t.Errorf("%d lookups made %d calls for a link and %d for objects", members, links, objects)
	}
}

// wantNumbered looks up a member of fileOfNumbers.
func wantNumbered(t *testing.T, root Group, i int) {
	t.Helper()
	node, err := root.Child(t.Context(), numbered(i))
	if err != nil || AsDataset(node).Shape()[0] != int64(1+i%7) {
		t.Fatalf("%s is %v: %v", numbered(i), node, err)
	}
}
