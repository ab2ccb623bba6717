package integration

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"h5fuse/internal/modeltest"
)

func TestRandomPathsInAMountGiveTheRightBytesWhileFilesComeAndGo(t *testing.T) {
	t.Parallel()
	writing := newSandbox(t)
	pool := modeltest.NewPool(t, func(script, argument string) { writing.python(script, argument) })
	modeltest.Run(t, pool, 2, func(t *testing.T, dir string, follow bool) modeltest.System {
		var flags []string
		if follow {
			flags = append(flags, "--follow")
		}
		m := newSandbox(t).mount(dir, flags...)
		return modeltest.System{
			Open:       func(path string) (modeltest.File, error) { return os.Open(m.path(path)) },
			IsFailure:  isFailure,
			IsStale:    func(err error) bool { return errors.Is(err, syscall.ESTALE) },
			Eventually: eventually,
		}
	})
}

// isFailure is true of the errors that no reader takes for a missing file.
func isFailure(err error) bool {
	return errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ESTALE)
}
