package h5fuse_test

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"h5fuse"
	"h5fuse/internal/modeltest"
)

func TestRandomPathsGiveTheRightBytesWhileFilesComeAndGo(t *testing.T) {
	pool := modeltest.NewPool(t, func(script, argument string) {
		python := cmp.Or(os.Getenv("H5FUSE_PYTHON"), "/usr/bin/python3")
		if out, err := exec.Command(python, "-c", script, argument).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", python, err, out)
		}
	})
	modeltest.Run(t, pool, 3, func(t *testing.T, dir string, follow bool) modeltest.System {
		system := modeltest.System{
			IsFailure:  func(error) bool { return true }, // the library has no one error for EIO
			IsStale:    func(err error) bool { return errors.Is(err, h5fuse.ErrStale) },
			Eventually: poll,
		}
		if follow {
			system.Open = openFollowing(t, dir)
			return system
		}
		fsys := open(t, dir, h5fuse.Options{})
		system.Open = func(path string) (modeltest.File, error) { return fsys.OpenFile(path) }
		return system
	})
}

// poll gives up after 30 s of pauses. The time that the condition takes does not count, since a busy
// machine may be any number of times slower.
func poll(condition func() bool) bool {
	const pause = 50 * time.Millisecond
	for range 30 * time.Second / pause {
		if condition() {
			return true
		}
		time.Sleep(pause)
	}
	return false
}
