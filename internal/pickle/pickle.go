// Package pickle reads Python's pickles as plain data. It runs nothing: a call that a pickle asks for becomes an
// Object that only records it.
//
// The stack machine is gopickle's. That trusts every length and does not unescape text, so each opcode passes
// through a filter on its way there.
package pickle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	gopickle "github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"

	"h5fuse/internal/fault"
)

// The limits.
const (
	// MaxBytes bounds a pickle, and also the texts of its lists once the repeats are written out.
	MaxBytes  = 1 << 30
	maxValues = 100_000_000
	maxDepth  = 32
	// maxShared values may be referred to again.
	maxShared = 8_000_000
	// maxStructure counts the opcodes of all but the plain values in lists.
	maxStructure = 1_000_000
	// Above smallBytes a pickle is a column of data, and only the type of any other value in its lists is kept.
	smallBytes = 1 << 20
)

func pastLimit(format string, args ...any) error {
	return fault.New(fault.Unsupported, "the pickle is past the limit of "+fmt.Sprintf(format, args...))
}

// Parse reads a pickle that is in memory.
func Parse(data []byte) (any, error) {
	return Load(context.Background(), io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// Load goes through a pickle twice. The result is for Plain, Items, Lookup and AsArray.
func Load(ctx context.Context, stored *io.SectionReader) (value any, err error) {
	if stored.Size() > MaxBytes {
		return nil, pastLimit("1 GiB")
	}
	shared, err := findShared(newScanner(ctx, stored))
	if err != nil {
		return nil, err
	}
	m := &machine{isSmall: stored.Size() <= smallBytes}
	input := &filter{scanner: newScanner(ctx, stored), shared: shared, machine: m}
	unpickler := gopickle.NewUnpickler(input)
	unpickler.FindClass = func(module, name string) (any, error) { return &Class{module, name, m}, nil }
	unpickler.PersistentLoad = func(any) (any, error) { return &List{machine: m}, nil }

	defer func() {
		if recover() != nil { // as for a dictionary with an odd number of items
			value, err = nil, errDamaged
		}
	}()
	value, err = unpickler.Load()
	if cause := errors.Join(input.err, m.err); cause != nil {
		return nil, cause
	}
	if err != nil {
		return nil, errDamaged // the library's own words can hold the whole stack
	}
	return value, nil
}

var errDamaged = errors.New("the pickle is damaged")

// machine is what the values of one pickle share while it is read.
type machine struct {
	isSmall bool
	// hasKeptState says that an object has just been given values, which may outlive the list that it is meant for.
	hasKeptState  bool
	values, bytes int64
	err           error
}

// Items returns those of a list or a tuple, or false for any other value.
func Items(value any) ([]any, bool) {
	switch value := value.(type) {
	case *types.Tuple:
		return *value, true
	case *List:
		if value.Len() > maxStructure {
			return nil, false
		}
		items := make([]any, value.Len())
		for i := range items {
			items[i] = value.item(int64(i))
		}
		return items, true
	}
	return nil, false
}

// Lookup returns nil unless a value is a dictionary that has a key.
func Lookup(dictionary any, key string) any {
	entries, isDictionary := dictionary.(*types.Dict)
	if !isDictionary {
		return nil
	}
	for _, entry := range *entries {
		if entry.Key == any(key) {
			return entry.Value
		}
	}
	return nil
}
