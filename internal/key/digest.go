package key

import "hash/maphash"

// Digest makes a key of a stream of bytes.
type Digest struct{ halves [2]maphash.Hash }

// NewDigest has seen no bytes yet.
func NewDigest() *Digest {
	d := &Digest{}
	for i := range d.halves {
		d.halves[i].SetSeed(seeds[i])
	}
	return d
}

// Write implements io.Writer, and never fails.
func (d *Digest) Write(data []byte) (int, error) {
	for i := range d.halves {
		_, _ = d.halves[i].Write(data)
	}
	return len(data), nil
}

// Key is that of the bytes so far.
func (d *Digest) Key() Key { return Key{d.halves[0].Sum64(), d.halves[1].Sum64()} }
