package spec_test

import (
	"strings"
	"testing"
	"time"

	"shc/modules/spec"
)

func TestAScheduleKeepsToItsZonesClock(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"0 7 * * *", "", "2027-01-01T07:00:00Z", "02 07:00, 03 07:00, 04 07:00"},
		// Clocks skip from 2:00 to 3:00, and the job runs after the gap.
		{"30 2 * * *", "America/New_York", "2027-03-13T00:00:00Z", "13 07:30, 14 07:30, 15 06:30"},
		{"30 2 * * *", "Europe/Berlin", "2027-03-27T00:00:00Z", "27 01:30, 28 01:30, 29 00:30"},
		// An hour comes twice, and a job of fixed hours runs once.
		{"30 1 * * *", "America/New_York", "2027-11-06T00:00:00Z", "06 05:30, 07 05:30, 08 06:30"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30T00:00:00Z", "30 00:30, 31 01:30, 01 01:30"},
		{"30 * * * *", "America/New_York", "2027-11-07T05:00:00Z", "07 05:30, 07 06:30, 07 07:30"},
		{"@every 90m", "Asia/Tokyo", "2027-01-01T00:00:00Z", "01 01:30, 01 03:00, 01 04:30"},
	} {
		next, err := spec.Schedule{Cron: c.cron, TimeZone: c.zone}.Clock()
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(time.RFC3339, c.from)
		var times []string
		for range 3 {
			at = next(at)
			times = append(times, at.UTC().Format("02 15:04"))
		}
		if got := strings.Join(times, ", "); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.cron, c.zone, got, c.want)
		}
	}
}
