package console

import (
	"slices"
	"strconv"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

type backupsView struct {
	Backups list[wire.Backup]
	// Schedule is nil if the stack has none.
	Schedule *wire.BackupSchedule
	Form     form
}

func backupsPage(v *visit) (*page, error) {
	return stackTab(v, "backups", func(stack *wire.Stack) (shown backupsView, _ error) {
		backups, err := v.api.Backups(v.ctx, wire.BackupQuery{Page: v.wanted(), Stack: stack.Name})
		if shown.Backups = listOf(v, backups); err != nil {
			return shown, err
		}
		shown.Schedule, err = v.schedule()
		set := wire.BackupScheduleRequest{Cron: "0 3 * * *", Keep: wire.UsualKeep}
		if shown.Schedule != nil {
			set = shown.Schedule.BackupScheduleRequest
		}
		fields := group{Fields: []field{
			{Name: "cron", Label: "Times", Value: set.Cron, Required: true, Help: "Five fields, as in cron; or @daily, or @every 6h."},
			{Name: "time_zone", Label: "Time zone", Value: set.TimeZone, Help: "Such as Europe/Berlin. Empty is UTC."},
			{Name: "keep", Label: "How many to keep", Kind: "number", Value: strconv.Itoa(set.Keep), Required: true},
		}}
		if shown.Form.Groups = []group{fields}; v.Value("do") == "schedule" { // the page's other forms send none of these
			shown.Form, v.Refusal = v.fill(fields), nil
		}
		return shown, err
	})
}

func (v *visit) schedule() (*wire.BackupSchedule, error) {
	all, err := v.api.BackupSchedules(v.ctx)
	if at := slices.IndexFunc(all, func(s wire.BackupSchedule) bool { return s.Stack == v.name() }); at >= 0 {
		return &all[at], nil
	}
	return nil, err
}

func backUp(v *visit) (*page, error) { return v.start(client.BackUp(v.name(), wire.BackupRequest{})) }

func restoreOver(v *visit) (*page, error) {
	if err := v.requireTyped(v.name()); err != nil {
		return nil, err
	}
	return v.start(client.Restore(v.Value("backup"), wire.RestoreRequest{Name: v.name(), Replace: true}))
}

func restoreAsNew(v *visit) (*page, error) {
	return v.start(client.Restore(v.Value("backup"), wire.RestoreRequest{Name: v.Value("as")}))
}

func deleteBackup(v *visit) (*page, error) { return nil, v.api.DeleteBackup(v.ctx, v.Value("id")) }

// setSchedule keeps the choices that the form does not show.
func setSchedule(v *visit) (*page, error) {
	keep, err := strconv.Atoi(v.Value("keep"))
	if err != nil || keep < 1 {
		return nil, errs.BadRequest.Newf("the schedule was not set").With(errs.Finding{Field: "keep", Message: "must be a whole number, 1 or more"})
	}
	req := wire.BackupScheduleRequest{Cron: v.Value("cron"), TimeZone: v.Value("time_zone"), Keep: keep}
	if earlier, err := v.schedule(); err != nil {
		return nil, err
	} else if earlier != nil {
		req.BackupChoices = earlier.BackupChoices
	}
	_, err = v.api.SetBackupSchedule(v.ctx, v.name(), req)
	return nil, err
}

func removeSchedule(v *visit) (*page, error) { return nil, v.api.RemoveBackupSchedule(v.ctx, v.name()) }
