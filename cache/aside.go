package cache

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	// Less than leastAsideBytes is not worth a wait for the disk.
	leastAsideBytes = 256 << 10
	// While asideWriters wait for the disk it is behind, and the page cache takes what it cannot.
	asideWriters = 8
)

// asideFile holds the blocks that are written past the page cache, at the addresses that the ring
// gives them. They have a file to themselves, so that no dirty page can fall over one, and no other
// write waits for its lock.
type asideFile struct {
	reader, writer *os.File
	turns          chan struct{} // holds a token for each write
}

// openAside returns nil if the file system will not do. That needs holes, or an address could take
// up room both here and in the other files.
func openAside(dir string) *asideFile {
	reader, err := os.CreateTemp(dir, filePrefix)
	if err != nil {
		return nil
	}
	writer, err := os.OpenFile(reader.Name(), os.O_WRONLY|unix.O_DIRECT, 0)
	_ = os.Remove(reader.Name())
	a := &asideFile{reader, writer, make(chan struct{}, asideWriters)}
	// Reading ahead could meet a block that is being written.
	if err != nil || unix.Fadvise(int(reader.Fd()), 0, 0, unix.FADV_RANDOM) != nil || punchHole(reader, 0, 1) != nil {
		a.close()
		return nil
	}
	return a
}

func (a *asideFile) close() {
	_, _ = a.reader.Close(), a.writer.Close() // nothing in it outlives us
}

// PutAside is Put for a stretch of an entry that may well never be read again. While the disk keeps
// up, that costs neither a copy nor the kernel's memory.
func (s *Spill) PutAside(key Key, entry *Entry, offset, size int64) {
	if size >= leastAsideBytes && s.Limit() > 0 {
		s.put(key, func(b *Block) { b.storeAside(entry.data, offset, size) })
	}
	s.Put(key, entry.data[offset:][:size])
}

// storeAside writes whole pages, as O_DIRECT must. A buffer of this size is mapped, and so made of them.
func (b *Block) storeAside(buffer []byte, offset, size int64) {
	if b.aside = b.spill.disk.obtainAside(); b.aside == nil {
		return
	}
	select {
	case b.aside.turns <- struct{}{}:
		defer func() { <-b.aside.turns }()
	default:
		return
	}
	page := int64(os.Getpagesize())
	roundUp := func(n int64) int64 { return (n + page - 1) / page * page }
	pages := buffer[offset-offset%page : roundUp(offset+size)]
	if !b.Reserve(int64(len(pages)) + page) {
		return
	}
	if _, err := b.aside.writer.WriteAt(pages, roundUp(b.offset)); err == nil {
		b.lead = roundUp(b.offset) - b.offset + offset%page
		b.Publish(size)
	}
}
