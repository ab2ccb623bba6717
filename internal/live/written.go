package live

import (
	"bytes"

	"h5fuse/internal/catalog"
)

// probeBytes are looked through at a time for what has been written.
const probeBytes = 1 << 20

// endOfWritten holds back the rows at the end that the writer may have yet to get to, or to finish.
// Beyond such rows it looks ever further ahead, and last at the end.
func (a *Arrivals) endOfWritten(v *version) (int64, error) {
	size := v.stream.Size()
	var firstErr error
	for ahead := int64(0); a.offset < size; ahead = max(probeBytes, 2*ahead) {
		from := max(a.offset, min(a.offset+ahead, size-probeBytes))
		n, err := a.readSome(a.probe[:min(probeBytes, size-from)], from)
		if written := int64(v.written(a.probe[:n], from)); written > 0 {
			if end := v.finishedBy(from + written); end > a.offset {
				return end, nil
			}
		}
		if ahead == 0 {
			firstErr = err
		}
		if from+probeBytes >= size || err != nil {
			break
		}
	}
	return 0, firstErr
}

// finishedBy is the end of the rows that must be whole, if there is data up to an offset. A row that was
// there before it was written may be filled piece by piece; one that is appended comes with its data.
func (v *version) finishedBy(offset int64) int64 {
	if v.fill == nil || len(v.array.Shape()) == 0 {
		return offset
	}
	size := v.stream.Size()
	rowBytes := size / v.array.Length()
	start := (offset - 1) / rowBytes * rowBytes
	end := start + rowBytes
	reachesLastElement := end-offset < int64(v.array.ElementType().Size)
	if reachesLastElement || end == size && v.isAppendedTo() {
		return end
	}
	return start
}

func (v *version) isAppendedTo() bool {
	_, last := v.array.Mark()
	d, ok := last.(*catalog.Dataset)
	return ok && d.Object().MayGrowAlong(0)
}

// written is the length of data without the fill, or the empty lines, at its end.
func (v *version) written(data []byte, offset int64) int {
	if v.array.ElementType().Served().Flat() {
		return v.fill.written(data, offset)
	}
	text := bytes.TrimRight(data, "\n")
	if len(text) == 0 {
		return 0
	}
	return min(len(text)+1, len(data))
}
