package fs

import (
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
)

func TestOnlyThePageCacheIsRefusedAReadPastTheEnd(t *testing.T) {
	const size = 8192
	for _, c := range []struct {
		read    fuse.ReadIn
		refused bool
	}{
		{fuse.ReadIn{Offset: size + 4096}, true},
		{fuse.ReadIn{Offset: size}, false}, // its empty reply tells the true end
		{fuse.ReadIn{Offset: size + 4096, ReadFlags: fuse.READ_LOCKOWNER}, false},
	} {
		if got := fillsPagesPastEnd(&c.read, size); got != c.refused {
			t.Errorf("at %d with flags %d: refused is %v", c.read.Offset, c.read.ReadFlags, got)
		}
	}
}
