package live

import (
	"context"
	"time"

	"h5fuse/internal/array"
	"h5fuse/mapper"
)

const (
	// An array that takes less than quickMeasure is always measured from its start.
	quickMeasure = 10 * time.Millisecond
	// Any other is again after so many times as long as that took.
	remeasureAfter = 20
)

// measurement is a version of a followed array whose size is known. That of much variable-length data may
// build on an earlier one's for a while, on the bet that the writer only appends.
type measurement struct {
	array       *array.Array
	data        *mapper.Dataset
	isContinued bool
	// trustedUntil is when the last measuring from the start stops counting.
	trustedUntil time.Time
}

// measure takes an earlier measurement, or nil.
func measure(ctx context.Context, a *array.Array, earlier *measurement) (*measurement, error) {
	started := time.Now()
	data, err := a.NewData(ctx)
	if err != nil {
		return nil, err
	}
	m := &measurement{array: a, data: data}
	m.isContinued = earlier != nil && started.Before(earlier.trustedUntil) && a.Count() > earlier.array.Count()
	if m.isContinued {
		data.Continue(earlier.data)
		m.trustedUntil = earlier.trustedUntil
	}
	if _, err := data.Measure(ctx); err != nil {
		return nil, err
	}
	if took := time.Since(started); !m.isContinued && took > quickMeasure {
		m.trustedUntil = started.Add(remeasureAfter * took)
	}
	return m, nil
}
