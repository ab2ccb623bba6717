package cache

import (
	"container/list"
	"errors"
	"io"
)

// ErrSpillFailed is any failure to read or write a Block. The cause has been reported.
var ErrSpillFailed = errors.New("the spill has failed")

// Block is bytes in a Spill. It may be used only until it is released.
type Block struct {
	spill        *Spill
	key          Key
	offset, room int64
	size         int64
	lasting      bool
	aside        *asideFile // unless nil it has the bytes, lead bytes into the room
	lead         int64

	// The spill's lock guards the rest.
	loading chan struct{} // nil once it is published
	place   *list.Element
	unread  int64
	reached int64 // the end of the furthest read; rereads alone must not use a block up
	users   int
}

// Reserve gives an absent block room for size bytes, and reports whether there was any.
func (b *Block) Reserve(size int64) bool {
	reserved, inOtherFile := b.spill.reserve(b, size)
	if inOtherFile {
		b.spill.disk.discard(b.offset, b.room)
	}
	return reserved
}

// WriteAt implements io.WriterAt, within the room of a block that is being loaded.
func (b *Block) WriteAt(data []byte, offset int64) (int, error) {
	if offset < 0 || int64(len(data)) > b.room-offset {
		return 0, io.ErrShortWrite
	} else if !b.spill.disk.write(data, b.offset+offset) {
		return 0, ErrSpillFailed
	}
	return len(data), nil
}

// ReadAt implements io.ReaderAt for what has been written. A block that fails is forgotten.
func (b *Block) ReadAt(dst []byte, offset int64) (int, error) {
	if offset < 0 || int64(len(dst)) > b.room-b.lead-offset {
		return 0, io.ErrUnexpectedEOF
	} else if b.spill.disk.read(b.aside, dst, b.offset+b.lead+offset) {
		return len(dst), nil
	}
	b.spill.mu.Lock()
	defer b.spill.mu.Unlock()
	b.spill.forget(b)
	return 0, ErrSpillFailed
}

// Publish lets others read the first size bytes, which have been written.
func (b *Block) Publish(size int64) {
	b.spill.mu.Lock()
	defer b.spill.mu.Unlock()
	close(b.loading)
	b.size, b.unread, b.loading = size, size, nil
}

// Size is what was published.
func (b *Block) Size() int64 { return b.size }

func (b *Block) store(data []byte) {
	if b.Reserve(int64(len(data))) {
		if _, err := b.WriteAt(data, 0); err == nil {
			b.Publish(int64(len(data)))
		}
	}
}

// Release ends a use that has passed on so many bytes from an offset.
func (b *Block) Release(offset int64, bytesRead int) {
	s := b.spill
	s.mu.Lock()
	defer s.mu.Unlock()
	b.unread, b.reached = b.unread-int64(bytesRead), max(b.reached, offset+int64(bytesRead))
	if b.loading != nil {
		close(b.loading)
		s.forget(b)
	} else if !b.lasting && bytesRead > 0 && b.unread <= 0 && b.reached >= b.size {
		s.usedUp.Add(b.key, struct{}{})
		s.forget(b)
	}
	if b.users == 1 && b.place != nil && s.blocks[b.key] != b {
		// Giving the space back also spares the disk from writing it. The block stays in use
		// meanwhile, so that no other takes its place.
		s.mu.Unlock()
		s.disk.discard(b.offset, b.room)
		s.mu.Lock()
		s.ring.Remove(b.place)
	}
	b.users--
}
