package frames

import (
	"context"
	"slices"
	"sync"

	"h5fuse/mapper"
)

// recentFrames are remembered, so that readers who share a walk may open their files out of turn.
const recentFrames = 16

// walk watches the order in which the frames of an array are opened. Each file is a stream of its own,
// and could not tell that it is part of a scan.
type walk struct {
	mu     sync.Mutex
	recent []int64
	next   int64 // the frame after those that the scan has been told of
}

func (*walk) footprint() int64 { return 8*recentFrames + 64 }

// passed returns the frames that a scan has passed with this one. There are none unless it follows a recent one.
func (w *walk) passed(index int64) mapper.Range {
	w.mu.Lock()
	defer w.mu.Unlock()
	follows := slices.Contains(w.recent, index-1)
	if !slices.Contains(w.recent, index) {
		w.recent = append(w.recent[max(0, len(w.recent)+1-recentFrames):], index)
	}
	if !follows || index < w.next && index >= w.next-recentFrames {
		return mapper.Range{}
	}
	start := index
	if index > w.next && index < w.next+recentFrames {
		start = w.next
	}
	w.next = index + 1
	return mapper.Range{Start: start, Step: 1, Count: w.next - start}
}

// noteOpening decodes ahead of a reader who takes the frames in order.
func (s stack) noteOpening(ctx context.Context, index int64) {
	w, err := s.walks.Get(ctx, s.array.Key(), func(context.Context) (*walk, error) { return &walk{}, nil })
	if err != nil {
		return
	}
	if frames := w.passed(index); frames.Count > 0 {
		s.array.NoteScan(ctx, frames.Start, frames.Count)
	}
}
