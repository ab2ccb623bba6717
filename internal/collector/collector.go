// Package collector tunes Go's garbage collector for the command and its helpers. The library leaves it alone.
package collector

import (
	"runtime"
	"runtime/debug"
)

const (
	// percent trades a little time for memory. The heap is mostly metadata; the data lies outside it.
	percent = 50
	// The first collection comes at this size of the heap, times the percentage.
	firstHeapBytes = 4 << 20
)

// ballast is never touched, and so takes no memory.
var ballast []byte //nolint:unused // the collector counts it

// Tune keeps the collector from running after each megabyte while the heap is small. The collector counts
// ballastBytes as part of the heap.
func Tune(ballastBytes int) {
	// Until it has run once, the collector takes the ballast for garbage, and would run at once. That costs a short
	// command a tenth of its time.
	debug.SetGCPercent((firstHeapBytes + ballastBytes) * (100 + percent) / firstHeapBytes)
	ballast = make([]byte, ballastBytes)
	// The first collection frees this object, and so sets the lasting percentage.
	runtime.AddCleanup(new(*byte), func(int) { debug.SetGCPercent(percent) }, 0)
}
