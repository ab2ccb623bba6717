package pandas

import (
	"fmt"
	"regexp"
	"strings"

	"h5fuse/internal/pickle"
)

// zoneText matches the names of the IANA database.
var zoneText = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// zoneName takes a name, or a zone of datetime, zoneinfo, pytz or dateutil. It is empty for None. The stored
// times count in UTC, so that is the answer for any zone that has no name.
func zoneName(zone any) string {
	if pickle.Plain(zone).Kind == pickle.None {
		return ""
	}
	name := textOf(zone)
	if object, isObject := zone.(*pickle.Object); isObject {
		if minutes, isFixed := fixedOffset(object); isFixed {
			return offsetName(minutes)
		}
		for _, argument := range object.Args {
			if name == "" {
				name = textOf(argument)
			}
		}
	}
	name = strings.TrimPrefix(name, "dateutil/")
	if _, inDatabase, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = inDatabase
	}
	if !zoneText.MatchString(name) {
		return "UTC"
	}
	return name
}

func fixedOffset(zone *pickle.Object) (minutes int64, isFixed bool) {
	offset := pickle.Lookup(zone.State, "_offset") // dateutil's
	if len(zone.Args) > 0 && zone.Name == "FixedOffset" {
		return pickle.Plain(zone.Args[0]).Integer()
	}
	if len(zone.Args) > 0 && zone.Name == "timezone" {
		offset = zone.Args[0]
	}
	delta, isObject := offset.(*pickle.Object)
	if !isObject || delta.Name != "timedelta" || len(delta.Args) < 2 {
		return 0, false
	}
	seconds := int64(pickle.Plain(delta.Args[0]).Bits)*secondsPerDay + int64(pickle.Plain(delta.Args[1]).Bits)
	return seconds / 60, true
}

func offsetName(minutes int64) string {
	const minutesPerDay = 24 * 60
	if minutes == 0 || minutes <= -minutesPerDay || minutes >= minutesPerDay {
		return "UTC"
	}
	sign := '+'
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	return fmt.Sprintf("%c%02d:%02d", sign, minutes/60, minutes%60)
}
