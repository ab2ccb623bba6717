package cache

import (
	"fmt"
	"math/bits"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// Buffers from this size on are mapped, out of the collector's sight: it would otherwise let
	// garbage grow to the size of the whole cache.
	mappedFrom = 64 << 10
	// Smaller ones are charged twice for that headroom, and for their entry's bookkeeping.
	entryOverhead = 768
	// Buffers are cut from regions of this size. Mapping is then rare enough to do under the cache's
	// lock, and a region can have huge pages: one fault for 2 MiB costs far less than 512 faults.
	regionBytes = 64 << 20
)

// memory hands out buffers and keeps count of them. Freed ones wait for reuse, and count as used.
type memory struct {
	budget, used, idle int64
	free               map[int][][]byte // by capacity
	uncut              []byte           // the rest of the last mapping
	discarded          [][]byte         // to be unmapped once the cache's lock is released
}

// capacityFor rounds a size up, by a sixteenth at most, so that similar sizes share buffers.
func capacityFor(size int) int {
	if size < mappedFrom {
		return size
	}
	unit := max(os.Getpagesize(), 1<<(bits.Len(uint(size))-5))
	return (size + unit - 1) / unit * unit
}

func costOf(capacity int) int64 {
	if capacity < mappedFrom {
		return 2*int64(capacity) + entryOverhead
	}
	return int64(capacity)
}

// makeRoom reports whether get(size) would stay within the budget, once it has unmapped
// what it must of the free buffers beyond spared bytes.
func (m *memory) makeRoom(size int, spared int64) bool {
	capacity := capacityFor(size)
	if len(m.free[capacity]) > 0 && m.used <= m.budget {
		return true
	}
	return m.trim(costOf(capacity), spared)
}

// trim unmaps free buffers until there is room for extra bytes, and reports whether there is.
func (m *memory) trim(extra, spared int64) bool {
	for capacity := range m.free {
		for len(m.free[capacity]) > 0 && m.used+extra > m.budget && m.idle > spared {
			m.discarded = append(m.discarded, m.pop(capacity))
			m.used -= costOf(capacity)
		}
	}
	return m.used+extra <= m.budget
}

func (m *memory) pop(capacity int) []byte {
	buffers := m.free[capacity]
	m.idle -= int64(capacity)
	if m.free[capacity] = buffers[:len(buffers)-1]; len(buffers) == 1 {
		delete(m.free, capacity)
	}
	return buffers[len(buffers)-1]
}

func (m *memory) get(size int) ([]byte, error) {
	capacity := capacityFor(size)
	if len(m.free[capacity]) > 0 {
		return m.pop(capacity)[:size], nil
	}
	if capacity < mappedFrom {
		m.used += costOf(capacity)
		return make([]byte, size), nil
	}
	if len(m.uncut) < capacity {
		length := max(capacity, regionBytes)
		start, err := unix.MmapPtr(-1, 0, nil, uintptr(length), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err != nil {
			return nil, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
		}
		m.discarded = append(m.discarded, m.uncut)
		m.uncut = unsafe.Slice((*byte)(start), length)
		_ = unix.Madvise(m.uncut, unix.MADV_HUGEPAGE) // only a hint
	}
	buffer := m.uncut[:size:capacity]
	m.uncut = m.uncut[capacity:]
	m.used += costOf(capacity)
	return buffer, nil
}

func (m *memory) put(buffer []byte) {
	if capacity := cap(buffer); capacity < mappedFrom {
		m.used -= costOf(capacity)
	} else {
		m.free[capacity] = append(m.free[capacity], buffer[:capacity])
		m.idle += int64(capacity)
	}
}

func unmap(region []byte) {
	if len(region) > 0 && unix.MunmapPtr(unsafe.Pointer(&region[0]), uintptr(len(region))) != nil {
		// Splitting a mapping fails at the kernel's limit on their number; the pages can still go.
		_ = unix.Madvise(region, unix.MADV_DONTNEED)
	}
}
