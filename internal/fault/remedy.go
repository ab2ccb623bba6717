package fault

import (
	"errors"
	"slices"
)

// Remedy is a change of settings that mends an error.
type Remedy uint8

// The remedies. Allow takes a directory.
const (
	Allow Remedy = iota
	CorrectAllowed
	Remap
	RemapToCopy
	CorrectRemap
	FillMissing
	RaiseMaxChunk
	SendUnsigned
	MoveSpill
	Follow
	TakeDeniedAsMissing
	PadWithZeros
	MaskUnwritten
)

// Advice is a remedy with its argument, if it takes one.
type Advice struct {
	Remedy   Remedy
	Argument string
}

type advised struct {
	error
	advice Advice
}

func (a advised) Unwrap() error { return a.error }

// Advise attaches a remedy to an error, and leaves its text alone.
func Advise(err error, remedy Remedy, argument string) error {
	return advised{err, Advice{remedy, argument}}
}

// AdviceOn returns the remedies of an error, in the order in which they were attached.
func AdviceOn(err error) []Advice {
	if found, ok := errors.AsType[advised](err); ok {
		return append(AdviceOn(found.error), found.advice)
	}
	if kept, ok := errors.AsType[*Error](err); ok {
		return slices.Clone(kept.Advice)
	}
	return nil
}
