package text

import (
	"bytes"
	"fmt"
	"time"

	"h5fuse/internal/calendar"
	"h5fuse/internal/table"
)

// longestTime is the most bytes of a timestamp, a duration or a day. An int64 of seconds has years of twelve digits.
const longestTime = len("-292277026596-12-31T23:59:59.999999999Z")

// appendTimestamp writes a time that has a zone in UTC.
func appendTimestamp(out []byte, count int64, column *table.Column) []byte {
	perSecond := int64(time.Second / column.Unit)
	moment := calendar.Moment{}.Add(count/perSecond, count%perSecond*int64(column.Unit))
	out = calendar.Proleptic.Append(out, moment)
	if column.Zone != "" {
		out = append(out, 'Z')
	}
	return out
}

func appendDay(out []byte, days int64) []byte {
	const secondsPerDay = 24 * 60 * 60
	out = calendar.Proleptic.Append(out, calendar.Moment{Seconds: days * secondsPerDay})
	return out[:len(out)-len("T00:00:00")]
}

// appendDuration writes hours, minutes and seconds, which pandas and SQL both read.
func appendDuration(out []byte, count int64, unit time.Duration) []byte {
	magnitude := uint64(count)
	if count < 0 {
		out = append(out, '-')
		magnitude = -magnitude
	}
	perSecond := uint64(time.Second / unit)
	seconds, nanoseconds := magnitude/perSecond, magnitude%perSecond*uint64(unit)
	out = fmt.Appendf(out, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if nanoseconds == 0 {
		return out
	}
	return bytes.TrimRight(fmt.Appendf(out, ".%09d", nanoseconds), "0")
}
