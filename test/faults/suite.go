package faults

import (
	"testing"

	"shc/test/world"
)

// Run runs every test of this package on one database.
func Run(t *testing.T, database Database) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, Database)
	}{
		{"clean-up order", cleanUpOrder},
		{"failing undo", failingUndo},
		{"interruptions", interruptions},
		{"killed uninstall", killedUninstall},
		{"races", races},
		{"quota race", quotaRace},
		{"interrupted imports", interruptedImports},
		{"install fails", sweep{failures, installs}.run},
		{"install is killed", sweep{kills, installs}.run},
		{"reinstall fails", sweep{failures, reinstalls}.run},
		{"reinstall is killed", sweep{kills, reinstalls}.run},
		{"clean-up of a reinstall is killed", sweep{cleanUpKills, reinstalls}.run},
		{"upgrade fails", sweep{failures, upgrades}.run},
		{"upgrade is killed", sweep{kills, upgrades}.run},
		{"clean-up of an upgrade is killed", sweep{cleanUpKills, upgrades}.run},
		// A rollback has an upgrade's steps.
		{"rollback fails", sweep{everyOther(failures, 1), rollbacks}.run},
		{"rollback is killed", sweep{everyOther(kills, 0), rollbacks}.run},
		{"uninstall fails", sweep{failures, uninstalls}.run},
		{"uninstall is killed", sweep{kills, uninstalls}.run},
		{"a consumer's changes fail", sweep{failures, consumers}.run},
		{"a consumer's changes are killed", sweep{kills, consumers}.run},
		{"clean-up of a consumer's install is killed", sweep{cleanUpKills, consumerInstalls}.run},
		{"backup or restore fails", sweep{everyOther(failures, 1), backups(backUpPaused, backUpStopped, restoreOver, restoreAsNew)}.run},
		{"backup or restore is killed", sweep{kills, backups(backUpPaused, backUpStopped, restoreOver, restoreAsNew)}.run},
		{"clean-up of a restore is killed", sweep{cleanUpKills, backups(restoreOver)}.run},
		{"failing undo of an upgrade", failingUndoOfUpgrade},
	} {
		t.Run(test.name+" on "+string(database), func(t *testing.T) {
			world.OneIn(t, 4)
			test.run(t, database)
		})
	}
}
