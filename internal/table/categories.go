package table

import (
	"context"
	"hash/maphash"
	"sync"

	"h5fuse/internal/keep"
)

// maxHeldBytes is for the categories of all tables in the process. Those that find no room are looked
// up in their datasets, which is slower.
const maxHeldBytes = 24 << 20

// digest identifies some texts by their content.
type digest [2]uint64

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (d *digest) add(text []byte, isNull bool) {
	type link struct {
		earlier, text uint64
		isNull        bool
	}
	for i, seed := range digestSeeds {
		d[i] = maphash.Comparable(seed, link{d[i], maphash.Bytes(seed, text), isNull})
	}
}

// heldCategories are shared by their content, since each slice of a table has columns of its own.
type heldCategories struct {
	digest  digest
	bytes   int64
	readers int
	cells   keep.Once[Cells]
}

// categoryPool counts the readers of each set of categories, and drops the set after the last. It is
// safe for concurrent use.
type categoryPool struct {
	mu    sync.Mutex
	held  map[digest]*heldCategories
	bytes int64
}

var categories = categoryPool{held: map[digest]*heldCategories{}}

// acquire returns nil if there is no room.
func (p *categoryPool) acquire(dictionary *Counted) *heldCategories {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.held[dictionary.digest]
	if held == nil {
		held = &heldCategories{digest: dictionary.digest, bytes: dictionary.size + dictionary.count*SliceBytes}
		if p.bytes+held.bytes > maxHeldBytes {
			return nil
		}
		p.held[held.digest] = held
		p.bytes += held.bytes
	}
	held.readers++
	return held
}

func (p *categoryPool) release(held *heldCategories) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held.readers--
	if held.readers == 0 {
		delete(p.held, held.digest)
		p.bytes -= held.bytes
	}
}

// hold keeps the texts of a dictionary until the reader is closed. It returns nil if there is no room.
func (r *Reader) hold(dictionary *Counted) *heldCategories {
	r.mu.Lock()
	defer r.mu.Unlock()
	if held, ok := r.categories[dictionary.digest]; ok || r.closed {
		return held
	}
	held := categories.acquire(dictionary)
	if held != nil {
		r.categories[held.digest] = held
	}
	return held
}

// readCategories copies all the texts of a dictionary into memory of their own.
func readCategories(ctx context.Context, r *Reader, dictionary *Counted) (Cells, error) {
	rows := r.Rows(ctx, 0, dictionary.count)
	defer rows.Release()
	cells, err := dictionary.column.Read(rows)
	if err != nil {
		return Cells{}, err
	}
	var found digest
	memory := make([]byte, 0, dictionary.size)
	for i, text := range cells.Texts {
		if cells.IsNull(i) {
			text = nil
		}
		found.add(text, cells.IsNull(i))
		memory = append(memory, text...)
		cells.Texts[i] = memory[len(memory)-len(text):]
	}
	if found != dictionary.digest { // other tables would get these texts too
		return Cells{}, ErrChanged
	}
	return Cells{Texts: cells.Texts, Null: cells.Null}, nil
}
