package pool

import "sync/atomic"

// earlyHelper waits for the first pool that needs one.
var earlyHelper atomic.Pointer[helper]

// StartEarly lets a helper start up while the program itself does. It is called once at most, and StopUnused
// must follow. A failure is left for a pool to meet.
func StartEarly() {
	if started, err := startProcess(helperEnvironment()); err == nil {
		earlyHelper.Store(started)
	}
}

// StopUnused ends the helper of StartEarly, unless a pool has taken it.
func StopUnused() {
	if unused := earlyHelper.Swap(nil); unused != nil {
		unused.stop()
	}
}
