package spec

import (
	"strconv"
	"strings"
	"time"
)

// Day is the unit that ParseAge adds to Go's.
const Day = 24 * time.Hour

// ParseAge takes a duration above zero, or whole days as in 90d.
func ParseAge(text string) (time.Duration, bool) {
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(count, 10, 16)
		return time.Duration(days) * Day, err == nil && days > 0
	}
	age, err := time.ParseDuration(text)
	return age, err == nil && age > 0
}
