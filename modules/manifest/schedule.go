package manifest

import (
	"errors"
	"slices"
	"strings"
	"time"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

const maxSchedules = 100

// schedule is a job's, with its vars yet to be filled in.
type schedule struct {
	job        string
	cron, zone *input.Node
}

func (s *schedule) fields(r *reader) fields {
	return fields{
		"schedule": r.node(&s.cron).about(`Such as "0 7 * * *", @daily or "@every 10m". It may hold vars, and an empty one is off.`),
		"timezone": r.node(&s.zone).about("Such as Europe/Berlin. Defaults to UTC."),
	}
}

// takeSchedule returns the job's action, without the keys of its schedule.
func (a *App) takeSchedule(r *reader, job string, n *input.Node) *input.Node {
	s, action := schedule{job: job}, *n
	known := s.fields(r)
	action.Items = slices.DeleteFunc(slices.Clone(n.Items), func(item *input.Node) bool {
		f, found := known[item.Key]
		if found {
			f.read(item)
		}
		return found
	})
	switch {
	case s.cron == nil && s.zone != nil:
		r.fault(s.zone, "goes with schedule")
	case s.cron != nil && len(a.schedules) == maxSchedules:
		r.tooLarge(n, "an app may have %d schedules", maxSchedules)
	case s.cron != nil:
		a.schedules = append(a.schedules, s)
		if plain := (spec.Schedule{Cron: s.cron.Text, TimeZone: textOf(s.zone)}); !strings.Contains(plain.Cron+plain.TimeZone, "$") {
			s.check(r, plain)
		}
	}
	return &action
}

func textOf(n *input.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func (s schedule) check(r *reader, filled spec.Schedule) {
	switch next, err := filled.Clock(); {
	case errors.Is(err, spec.ErrTimeZone):
		r.fault(s.zone, "%.60q is not a time zone such as Europe/Berlin", filled.TimeZone)
	case filled.Cron == "":
	case err != nil:
		r.fault(s.cron, `must be a cron schedule such as "0 7 * * *": %v`, err)
	case next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero():
		r.fault(s.cron, "names a day that no year has")
	}
}

func (t *attaching) schedules(a *App, in Input) (filled []spec.Schedule) {
	for _, s := range a.schedules {
		one := spec.Schedule{Job: s.job, Cron: strings.TrimSpace(t.expanded(s.cron)), TimeZone: t.expanded(s.zone)}
		if !in.linting() { // its samples are no schedules
			s.check(&t.reader, one)
		}
		if one.Cron != "" {
			filled = append(filled, one)
		}
	}
	return filled
}
