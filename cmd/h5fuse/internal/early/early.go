// Package early starts the first helper of a short command, before the packages for S3, HTTP and the views are set up.
// The two processes then start side by side, which saves a fifth of the time of a small job.
package early

import (
	"os"
	"slices"

	"h5fuse/internal/hdf5/pool"
)

// Go sets up packages in the order of their paths as far as their imports allow, so this one must import little.
func init() {
	hasSource := len(os.Args) > 2
	if hasSource && slices.Contains([]string{"cat", "check", "info", "ls", "map"}, os.Args[1]) {
		pool.StartEarly()
	}
}

// Stop comes before the program ends.
func Stop() { pool.StopUnused() }
