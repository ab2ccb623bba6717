package coordinate

import (
	"context"
	"fmt"
	"regexp"

	"h5fuse/internal/fault"
)

var (
	bareInteger = regexp.MustCompile(`^\d+$`)
	earlyYear   = regexp.MustCompile(`^\d{1,3}$`)
	monthDigits = regexp.MustCompile(`^(\d{4})(\d\d)$`)
	// momentDigits are a day with an hour, and perhaps a minute and a second.
	momentDigits = regexp.MustCompile(`^(\d{8})((?:\d\d){1,3})$`)
)

// asDate spells the date that an integer may stand for, or is empty.
func asDate(digits string) string {
	switch {
	case earlyYear.MatchString(digits):
		return fmt.Sprintf("%04s", digits)
	case monthDigits.MatchString(digits):
		return monthDigits.ReplaceAllString(digits, "$1-$2")
	case momentDigits.MatchString(digits):
		return momentDigits.ReplaceAllString(digits, "${1}T$2")
	}
	return ""
}

// checkIsNoDate refuses an integer that would be taken for a stored time, if it also reads as a date on the axis.
func (q *search) checkIsNoDate(ctx context.Context, digits string) error {
	date := asDate(digits)
	if q.times == nil || date == "" {
		return nil
	}
	t, err := q.parse(date)
	if err != nil {
		return nil //nolint:nilerr // it is no date, and so not ambiguous
	}
	l, err := q.lineFor(ctx, t)
	if err != nil || l.isBroken {
		return err
	}
	if found := l.find(ctx, t.interval); found.end == 0 || found.start == l.count {
		return nil
	}
	return fault.Absent("%s may be a date or a stored number; write %s for the date, or %s.0 for the number", digits, date, digits)
}

// checkEndsAgree refuses a range such as 900..1000, whose one end would be a number and the other a year.
func checkEndsAgree(from, to string) error {
	if !bareInteger.MatchString(from) || !bareInteger.MatchString(to) || dateDigits.MatchString(from) == dateDigits.MatchString(to) {
		return nil
	}
	return fault.Absent("only one end of %s..%s reads as a date; write years with four digits, or numbers as %s.0..%s.0", from, to, from, to)
}
