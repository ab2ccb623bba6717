// Package key names values by how they were made.
package key

import "hash/maphash"

// Key is equal for things that were made in the same way from the same parts. It is a hash, so nothing
// has to be kept for it to last, and it is wide enough never to collide. It means nothing to another process.
type Key [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// Child is the key of something that is made from k, a text and another key.
func (k Key) Child(text string, other Key) Key {
	parts := struct {
		parent, other Key
		text          string
	}{k, other, text}
	return Key{maphash.Comparable(seeds[0], parts), maphash.Comparable(seeds[1], parts)}
}

// With is Child for a text alone.
func (k Key) With(text string) Key { return k.Child(text, Key{}) }

// And is Child for another key alone.
func (k Key) And(other Key) Key { return k.Child("", other) }

// WithNumbers is the key of something that is made from k and a list of numbers.
func (k Key) WithNumbers(numbers ...int64) Key {
	for i, number := range numbers {
		k = k.And(Key{uint64(number), uint64(len(numbers) - i)})
	}
	return k
}

// Inode is a number for stat. It is never 0 or 1, which have other meanings to some programs.
func (k Key) Inode() uint64 { return max(2, k[0]>>1) }
