package mapper

import (
	"math"
	"sync"

	"h5fuse/internal/source"
)

// maxSize is above every size that a dataset may have, and safe to double.
const maxSize = math.MaxInt64 / 4

// store is a sequence of bytes. Callers keep their ranges inside it.
type store interface {
	// read fills dst or fails.
	read(dst []byte, offset int64) error
	// prefetch starts to load a range, and returns when all of it is under way.
	prefetch(offset, size int64)
	pace() pace
}

// pace says what reading ahead costs: every stride bytes of output need so much cache. The zero
// pace means that reading ahead is of no use.
type pace struct {
	stride, memory int64
	remote         bool // loads wait for a network
}

// uncached is part of the stores that have nothing to read ahead into.
type uncached struct{}

func (uncached) prefetch(int64, int64) {}
func (uncached) pace() pace            { return pace{} }

// extent is a stretch of a local file. The kernel caches it and reads it ahead.
type extent struct {
	uncached
	file  source.File
	start int64
}

func (x extent) read(dst []byte, offset int64) error { return x.file.Read(dst, x.start+offset) }

// repeated is a pattern, over and over: a fill value, or the whole of a compact dataset.
type repeated struct {
	uncached
	pattern []byte
}

func (r repeated) read(dst []byte, offset int64) error {
	fillWith(dst, r.pattern, offset)
	return nil
}

// fillWith writes what lies at offset in an endless repetition of pattern, or zeros if that is empty.
func fillWith(dst, pattern []byte, offset int64) {
	if len(pattern) == 0 {
		clear(dst)
		return
	}
	phase := offset % int64(len(pattern))
	done := copy(dst, pattern[phase:])
	done += copy(dst[done:], pattern[:phase])
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}

// recoded changes the elements of another store as they are read.
type recoded struct {
	store
	from, to int64 // the size of an element before and after
	// recode turns count elements at the start of buffer into their new form, in place.
	recode func(buffer []byte, count int64) error
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// takeBuffer returns at least size bytes of any content, to be put back in buffers.
func takeBuffer(size int64) *[]byte {
	pooled := buffers.Get().(*[]byte)
	if int64(len(*pooled)) < size {
		*pooled = make([]byte, size)
	}
	return pooled
}

func (r recoded) read(dst []byte, offset int64) error {
	first, count := r.elements(offset, int64(len(dst)))
	buffer := dst
	inPlace := r.from <= r.to && count*r.to == int64(len(dst))
	if !inPlace {
		pooled := takeBuffer(count * max(r.from, r.to))
		defer buffers.Put(pooled)
		buffer = *pooled
	}
	if err := r.store.read(buffer[:count*r.from], first*r.from); err != nil {
		return err
	}
	if err := r.recode(buffer, count); err != nil || inPlace {
		return err
	}
	copy(dst, buffer[offset-first*r.to:])
	return nil
}

func (r recoded) prefetch(offset, size int64) {
	first, count := r.elements(offset, size)
	r.store.prefetch(first*r.from, count*r.from)
}

func (r recoded) pace() pace {
	inner := r.store.pace()
	inner.stride = ceilDiv(inner.stride, r.from) * r.to
	return inner
}

func (r recoded) elements(offset, size int64) (first, count int64) {
	return offset / r.to, ceilDiv(offset+size, r.to) - offset/r.to
}
