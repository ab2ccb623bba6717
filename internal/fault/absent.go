package fault

import (
	"errors"
	"fmt"
	"io/fs"
)

// Only looking up a name and making sense of a path can find that there is no such file. Every other
// error is a failure, and must never pass for an absence: Zarr, for one, reads a missing file as fill.

// ErrAbsent means that a path leads to nothing, though all the data on the way is healthy.
var ErrAbsent error = absent{}

type absent struct{}

func (absent) Error() string        { return "no such group or dataset" }
func (absent) Is(target error) bool { return target == fs.ErrNotExist }

// explainedAbsence is an absence whose reason is worth telling the user.
type explainedAbsence struct{ reason error }

func (e explainedAbsence) Error() string   { return e.reason.Error() }
func (e explainedAbsence) Unwrap() []error { return []error{ErrAbsent, e.reason} }

// Absent gives the reason why a path makes no sense, such as an index that is out of range or a view
// that does not suit a type. It formats as fmt.Errorf does.
func Absent(format string, args ...any) error { return explainedAbsence{fmt.Errorf(format, args...)} }

// IsAbsent is true of ErrAbsent, with or without a reason.
func IsAbsent(err error) bool { return errors.Is(err, ErrAbsent) }

// IsUnknownName is true of an absence that has no reason but that nothing has the name.
func IsUnknownName(err error) bool { return IsAbsent(err) && !errors.As(err, &explainedAbsence{}) }

// Required turns an absence into a failure, for something that had to be there. It leaves other errors alone.
func Required(err error) error {
	if !IsAbsent(err) {
		return err
	}
	return Of(err)
}
