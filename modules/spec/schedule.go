package spec

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // the server's machine may have no zones of its own

	"github.com/robfig/cron/v3"
)

// Schedule says when a job runs.
type Schedule struct {
	Job  string `json:"job"`
	Cron string `json:"cron"`
	// TimeZone is empty for UTC.
	TimeZone string `json:"time_zone,omitempty"`
}

// Clock gives the first time of a schedule after another, or the zero time if there is none.
type Clock func(after time.Time) time.Time

// ErrTimeZone says that a schedule's zone is at fault, and not its times.
var ErrTimeZone = errors.New("there is no such time zone")

const allHours = 1<<24 - 1

// Clock parses the schedule.
func (s Schedule) Clock() (Clock, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || zone == time.Local {
		return nil, ErrTimeZone
	}
	if strings.Contains(s.Cron, "TZ=") { // the parser panics on some of these
		return nil, errors.New("the time zone goes in timezone")
	}
	if every, err := time.ParseDuration(strings.TrimPrefix(s.Cron, "@every ")); err == nil && every < time.Second {
		return nil, errors.New("the least is @every 1s")
	}
	parsed, err := cron.ParseStandard(s.Cron)
	if err != nil {
		return nil, err
	}
	fields, byFields := parsed.(*cron.SpecSchedule)
	switch {
	case !byFields:
		return parsed.Next, nil
	case min(fields.Minute, fields.Hour, fields.Dom, fields.Month, fields.Dow) == 0: // the library would search five years for it
		return nil, errors.New("a field is empty")
	case fields.Hour&allHours == allHours:
		fields.Location = zone
		return fields.Next, nil
	}
	fields.Location = time.UTC
	return onTheWall(fields, zone), nil
}

// onTheWall runs a job of fixed hours once on the days that the clocks change. The library would skip it in spring, and repeat it in autumn.
func onTheWall(fields cron.Schedule, zone *time.Location) Clock {
	restate := func(t time.Time, in *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, in)
	}
	return func(after time.Time) time.Time {
		for wall := restate(after.In(zone), time.UTC); ; {
			if wall = fields.Next(wall); wall.IsZero() {
				return wall
			}
			next := restate(wall, zone)
			// A time that the clocks skip may come out before the gap, and belongs after it.
			if next = next.Add(max(0, wall.Sub(restate(next, time.UTC)))); next.After(after) {
				return next
			}
		}
	}
}
