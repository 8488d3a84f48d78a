package server

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"shc/modules/app"
	"shc/modules/heal"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// upkeepOptions are the flags of healing and housekeeping.
type upkeepOptions struct {
	heal  string
	sweep time.Duration
	keep  app.Retention
}

func (o *upkeepOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.heal, "heal", "on", "off leaves removed and stopped containers as they are")
	flags.DurationVar(&o.sweep, "sweep-interval", time.Minute, "how often each node is looked at when its engine reports nothing; housekeeping comes at every tenth")
	ageVar(flags, &o.keep.Deployments, "keep-deployments", 90, "a deployment's record")
	ageVar(flags, &o.keep.Logs, "keep-logs", 30, "a deployment's logs")
	ageVar(flags, &o.keep.Audit, "keep-audit", 365, "an audit event")
	ageVar(flags, &o.keep.Images, "keep-images", 1, "an image that shc pulled or built, and nothing uses")
	flags.IntVar(&o.keep.Revisions, "keep-revisions", 25, "how many good revisions a stack keeps for rollbacks")
}

func ageVar(flags *pflag.FlagSet, age *time.Duration, name string, usualDays int, what string) {
	*age = time.Duration(usualDays) * spec.Day
	flags.Func(name, "the `time` for which to keep "+what+", or forever (default: "+strconv.Itoa(usualDays)+"d)", func(text string) (err error) {
		*age, err = parseAge(text)
		return err
	})
}

func parseAge(text string) (time.Duration, error) {
	if text == "forever" {
		return app.Forever, nil
	}
	age, ok := spec.ParseAge(text)
	if !ok {
		return 0, errors.New("write a time such as 30d or 12h, or forever")
	}
	return age, nil
}

func (o *upkeepOptions) check() error {
	switch {
	case o.heal != "on" && o.heal != "off":
		return errs.BadRequest.Newf("--heal %q is not on or off", o.heal)
	case o.sweep < 100*time.Millisecond:
		return errs.BadRequest.Newf("--sweep-interval must be at least 100ms")
	case o.keep.Revisions < 2:
		return errs.BadRequest.Newf("--keep-revisions must be at least 2: the present one, and one to roll back to")
	}
	return nil
}

func (o *upkeepOptions) healing() heal.Settings {
	return heal.Settings{Off: o.heal == "off", Sweep: o.sweep}
}
