package narrate

import (
	"shc/modules/spec"
	"shc/modules/wire"
)

// Consistency says what kept a backup's data still. It is empty where that does not apply.
func Consistency(backup wire.Backup) string {
	return map[string]string{
		spec.ByHooks: "while running, by its hooks", spec.ByPause: "while paused", spec.ByStop: "while stopped", spec.AtRest: "with no need to pause",
	}[backup.Consistency]
}
