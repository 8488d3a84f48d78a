package manifest

import (
	"maps"
	"slices"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

func (a *App) backupField(r *reader) field {
	return r.object(fields{
		"consistency": r.text(&a.backup.Consistency).about("pause, the default, or stop; or hooks, if pre_backup makes the volumes safe to copy while the app runs."),
		"copies": r.named(scalar, func(value *input.Node) {
			if r.text(new(string)).read(value); a.backup.Copies == nil {
				a.backup.Copies = map[string]string{}
			}
			a.backup.Copies[value.Key] = value.Text
		}).about("For a volume, the one in which pre_backup leaves the copy to take in its place."),
	})
}

func (t *attaching) backup(a *App) spec.Backup {
	at, how := a.root.Get("backup"), a.backup
	_, hooked := a.hooks[spec.PreBackup]
	switch {
	case !slices.Contains([]string{"", spec.ByHooks, spec.ByPause, spec.ByStop}, how.Consistency):
		t.fault(at.Get("consistency"), "must be %s, %s or %s", spec.ByPause, spec.ByStop, spec.ByHooks)
	case how.Consistency == spec.ByHooks && !hooked:
		t.fault(at.Get("consistency"), "needs a %s hook", spec.PreBackup)
	case how.Consistency != spec.ByHooks && len(how.Copies) > 0:
		t.fault(at.Get("copies"), "needs consistency: %s", spec.ByHooks)
	}
	for _, volume := range slices.Sorted(maps.Keys(how.Copies)) {
		for _, name := range []string{volume, how.Copies[volume]} {
			if _, declared := t.project.Volumes[name]; !declared {
				t.fault(at.Get("copies").Get(volume), "the compose file declares no volume %.60q", name)
			}
		}
		if _, copied := how.Copies[how.Copies[volume]]; copied {
			t.fault(at.Get("copies").Get(volume), "a copy's volume is left out of backups, so it can have no copy of its own")
		}
	}
	return how
}
