package catalog

import (
	"cmp"

	"h5fuse/internal/source"
	"h5fuse/internal/task"
)

// So many files are looked into at once. More local ones would push each other out of the helpers.
const localAtOnce, remoteAtOnce = 3, 32

// InParallel does some work for each of count files or objects, which lie where origin does. It starts
// none after the first error, and returns that of the earliest item that has one.
func InParallel(origin *source.Info, count int, work func(i int) error) error {
	atOnce := localAtOnce
	if origin.Remote {
		atOnce = remoteAtOnce
	}
	fan := task.Fan{Spare: make(task.Spare, atOnce)}
	errs := make([]error, count)
	for i := 0; i < count && fan.Err() == nil; i++ {
		fan.Go(func() error {
			errs[i] = work(i)
			return errs[i]
		})
	}
	panicked := fan.Wait()
	return cmp.Or(cmp.Or(errs...), panicked)
}
