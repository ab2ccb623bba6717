package opened

import (
	"cmp"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"h5fuse/cache"
	"h5fuse/internal/remote"
	"h5fuse/internal/source"
	"h5fuse/mapper"
)

// Options are those of the parts. Engine.Follow shows the files as they change.
type Options struct {
	Engine  mapper.Options
	Remote  remote.Options
	Allowed []string // directories and URLs
	Remaps  []source.Remap
	// Show are the suffixes of the views that listings include.
	Show []string
	// MountPoint is where the source will be mounted, if anywhere.
	MountPoint string
	// Report is told of problems that no call returns, such as why a link dangles.
	Report func(path string, err error)
	// Explain words an error that becomes part of a view.
	Explain func(error) string
}

// defaultCacheBytes looks only once, since finding the cgroup's limit reads the whole table of mounts.
var defaultCacheBytes = sync.OnceValue(func() int64 {
	cacheBytes := uint64(1 << 30)
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); err == nil {
			cacheBytes = min(cacheBytes, bytes/4)
		}
	}
	return int64(cacheBytes)
})

// Defaults are those of the library and of the command.
func Defaults() Options {
	return Options{
		Engine: mapper.Options{
			CacheBytes: defaultCacheBytes(), Workers: runtime.GOMAXPROCS(0), MaxChunkBytes: 2 << 30, SpillBytes: 64 << 30,
			SpillDirs: cache.SpillDirs{Candidates: []string{cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "/var/tmp"}}, // /tmp is often memory
		},
		Remote:  remote.Options{Timeout: 30 * time.Second, MaxRequests: remote.DefaultMaxRequests},
		Report:  func(string, error) {},
		Explain: error.Error,
	}
}
