package calendar

import (
	"bytes"
	"strconv"
)

// LongestDate is the most bytes that Append writes for a time within a million years.
const LongestDate = len("-999999-12-31T23:59:59.999999999")

// Append writes a date and a time in the manner of ISO 8601. A fraction of a second has no trailing zeros.
func (c Calendar) Append(out []byte, m Moment) []byte {
	days := floorDiv(m.Seconds, secondsPerDay)
	d := c.dateOf(days)
	if d.year <= 0 && !c.hasYearZero() {
		d.year--
	}
	if d.year < 0 {
		out = append(out, '-')
	}
	out = appendPadded(out, max(d.year, -d.year), 4)
	seconds := m.Seconds - days*secondsPerDay
	out = appendField(out, '-', d.month)
	out = appendField(out, '-', d.day)
	out = appendField(out, 'T', seconds/3600)
	out = appendField(out, ':', seconds/60%60)
	out = appendField(out, ':', seconds%60)
	if m.Nanoseconds == 0 {
		return out
	}
	return bytes.TrimRight(appendPadded(append(out, '.'), m.Nanoseconds, 9), "0")
}

// Format is Append, for a message.
func (c Calendar) Format(m Moment) string { return string(c.Append(nil, m)) }

func appendField(out []byte, separator byte, twoDigits int64) []byte {
	return append(out, separator, byte('0'+twoDigits/10), byte('0'+twoDigits%10))
}

func appendPadded(out []byte, number int64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], number, 10)
	for range width - len(digits) {
		out = append(out, '0')
	}
	return append(out, digits...)
}
