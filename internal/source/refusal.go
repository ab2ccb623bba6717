package source

import "errors"

// RefusedError means that a server will not give a file, and has not said that it lacks it.
type RefusedError struct {
	Reason string // holds no credentials
	// MayBeMissing is set for the answer that S3 also gives for a missing key, to those who may not
	// list the bucket.
	MayBeMissing bool
}

func (e *RefusedError) Error() string { return e.Reason }

// IsRefused reports whether an error is a RefusedError.
func IsRefused(err error) bool { return errors.As(err, new(*RefusedError)) }

func mayBeMissing(err error) bool {
	refused, ok := errors.AsType[*RefusedError](err)
	return ok && refused.MayBeMissing
}
