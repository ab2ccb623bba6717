package tree

import (
	"context"
	"time"

	"h5fuse/mapper"
)

const (
	// A dataset that takes less than quickMeasure is always measured from its start.
	quickMeasure = 10 * time.Millisecond
	// Any other is again after so many times as long as that took.
	remeasureAfter = 20
)

// measurement is a version of a followed dataset with its size. That of much variable-length data may
// build on an earlier one's for a while, on the bet that the writer only appends.
type measurement struct {
	dataset   *Dataset
	data      *mapper.Dataset
	size      int64
	continued bool
	// trustedUntil is when the last measuring from the start stops counting.
	trustedUntil time.Time
}

func (m *measurement) isTrusted() bool { return time.Now().Before(m.trustedUntil) }

// measure takes an earlier measurement, or nil.
func measure(ctx context.Context, d *Dataset, earlier *measurement) (_ *measurement, err error) {
	m, started := &measurement{dataset: d}, time.Now()
	if m.data, err = d.openData(ctx); err != nil {
		return nil, err
	} else if m.continued = earlier != nil && earlier.isTrusted() && d.Count() > earlier.dataset.Count(); m.continued {
		m.data.Continue(earlier.data)
		m.trustedUntil = earlier.trustedUntil
	}
	m.size, err = m.data.Measure(ctx)
	if took := time.Since(started); !m.continued && took > quickMeasure {
		m.trustedUntil = started.Add(remeasureAfter * took)
	}
	return m, err
}
