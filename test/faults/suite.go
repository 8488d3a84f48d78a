package faults

import (
	"testing"

	"shc/test/world"
)

// Run runs every test of this package on one database. In a sample the databases take turns, except at the races.
func Run(t *testing.T, database Database) {
	t.Run("races", func(t *testing.T) { races(t, database) })
	t.Run("quota race", func(t *testing.T) { quotaRace(t, database) })
	for i, test := range []struct {
		name string
		run  func(*testing.T, Database)
	}{
		{"clean-up order", cleanUpOrder},
		{"failing undo", failingUndo},
		{"interruptions", interruptions},
		{"killed uninstall", killedUninstall},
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
		{"failing undo of an upgrade", failingUndoOfUpgrade},
	} {
		if turn := [...]Database{SQLite, Postgres}[(sampleSeed()+uint64(i))%2]; world.All || turn == database {
			t.Run(test.name, func(t *testing.T) { test.run(t, database) })
		}
	}
}
