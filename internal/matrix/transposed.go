package matrix

import (
	"context"
	"unsafe"

	"h5fuse/mapper"
)

// A row of a matrix that is stored by columns has entries all over the file. So one pass deals the entries of a slice
// out to bands of its elements, in pages that go to the cache and the spill. A block then reads only its band's pages.
const (
	maxBands  = 256
	pageBytes = 64 << 10
	// A record is the number of an element in so many bytes, and then its value.
	numberBytes = 8
	// Each block reads all of its band, so large bands have blocks of up to largestBlockBytes.
	largestBlockBytes = 4 * blockBytes
)

// dealing bounds the passes under way, each of which holds a page for every band.
var dealing = make(chan struct{}, 2)

// page is some records of a band, with where in the matrix they came from.
type page struct {
	number                int64 // on the shelf
	bytes                 int
	entries               span
	firstMajor, lastMajor int64
}

// transposed is a slice whose entries have been dealt out.
type transposed struct {
	slice
	shelf        *mapper.Shelf
	bandElements int64
	bands        [][]page
	pages        int64
}

func (s slice) openTransposed(ctx context.Context, engine *mapper.Engine) (*mapper.Dataset, error) {
	size := int64(s.element.Size)
	perBlock := min(max(blockBytes/size, s.elements()/maxBands), largestBlockBytes/size)
	blocks := (s.elements() + perBlock - 1) / perBlock
	t := &transposed{slice: s, shelf: engine.NewShelf(), bandElements: (blocks + maxBands - 1) / maxBands * perBlock}
	t.bands = make([][]page, (s.elements()+t.bandElements-1)/t.bandElements)
	if err := t.deal(ctx); err != nil {
		return nil, err
	}
	return engine.Derive(s.blocks(perBlock, t.render), t.pages*int64(unsafe.Sizeof(page{}))), nil
}

// elementOf takes an entry of a scan from some place among the rising major indexes on.
func (t *transposed) elementOf(e entry, firstMajor int64) int64 {
	return placeIn(t.minors, e.minor)*t.majors.Count + placeIn(t.majors, firstMajor+e.major)
}

func (t *transposed) deal(ctx context.Context) error {
	select {
	case dealing <- struct{}{}:
		defer func() { <-dealing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	open, records := make([]page, len(t.bands)), make([][]byte, len(t.bands))
	finish := func(band int64) {
		open[band].number, open[band].bytes = t.pages, len(records[band])
		t.shelf.Offer(t.pages, records[band])
		t.bands[band] = append(t.bands[band], open[band])
		t.pages++
		records[band] = records[band][:0]
	}
	err := scan{t.parts, rising(t.majors), rising(t.minors), allEntries}.each(ctx, func(e entry) {
		element := t.elementOf(e, 0)
		band := element / t.bandElements
		p := &open[band]
		if len(records[band]) == 0 {
			p.entries.from, p.firstMajor = e.number, e.major
		}
		p.entries.to, p.lastMajor = e.number+1, e.major
		records[band] = append(le.AppendUint64(records[band], uint64(element)), e.value...)
		if len(records[band]) >= pageBytes {
			finish(band)
		}
	})
	if err != nil {
		return err
	}
	for band := range records {
		if len(records[band]) > 0 {
			finish(int64(band))
		}
	}
	return nil
}

// render goes back to the matrix for a page that is no longer kept.
func (t *transposed) render(ctx context.Context, first int64, dst []byte) error {
	size := int64(t.element.Size)
	count := int64(len(dst)) / size
	add := func(element int64, value []byte) {
		if at := element - first; at >= 0 && at < count {
			t.add(dst[at*size:], value)
		}
	}
	buffer := make([]byte, pageBytes+numberBytes+size)
	for _, p := range t.bands[first/t.bandElements] {
		if records := buffer[:p.bytes]; t.shelf.Take(p.number, records) {
			for ; len(records) > 0; records = records[numberBytes+size:] {
				add(int64(le.Uint64(records)), records[numberBytes:])
			}
			continue
		}
		majors := partOf(rising(t.majors), p.firstMajor, p.lastMajor+1)
		err := scan{t.parts, majors, rising(t.minors), p.entries}.each(ctx, func(e entry) { add(t.elementOf(e, p.firstMajor), e.value) })
		if err != nil {
			return err
		}
	}
	return nil
}
