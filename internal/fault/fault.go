// Package fault gives errors a kind, which says whether they may be remembered, and remedies, which
// the command words as flags.
package fault

import (
	"context"
	"errors"
	"slices"
	"syscall"
)

// Kind says what an error tells of a file.
type Kind uint8

const (
	// Damage is in the file, and will be met again for as long as that is unchanged.
	Damage Kind = iota
	// Unsupported is a sound file that this build, or a limit, cannot take.
	Unsupported
	// Transient says nothing of the file, and is never remembered.
	Transient
)

// Error is an error as it crosses a helper's socket, or is kept.
type Error struct {
	Kind   Kind
	Text   string
	Advice []Advice
}

func (e *Error) Error() string { return e.Text }

// New returns an error of a kind.
func New(kind Kind, text string) error { return &Error{Kind: kind, Text: text} }

// Of keeps an error's kind, text and remedies.
func Of(err error) *Error { return &Error{KindOf(err), err.Error(), AdviceOn(err)} }

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

// Mark gives an error a kind.
func Mark(kind Kind, err error) error { return marked{err, kind} }

// answers are the errors of system calls that describe a path, and not the state of the machine.
var answers = []syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EACCES, syscall.EPERM, syscall.EINVAL, syscall.ENXIO, syscall.EISDIR}

// KindOf is Damage for an error that nothing else is known of.
func KindOf(err error) Kind {
	if mark, ok := errors.AsType[marked](err); ok {
		return mark.kind
	} else if kept, ok := errors.AsType[*Error](err); ok {
		return kept.Kind
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok && !slices.Contains(answers, errno) || IsCancellation(err) {
		return Transient
	} else if errors.Is(err, errors.ErrUnsupported) {
		return Unsupported
	}
	return Damage
}

// IsTransient is false of nil.
func IsTransient(err error) bool { return err != nil && KindOf(err) == Transient }

// IsCancellation reports whether work ended only because somebody gave it up.
func IsCancellation(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}
