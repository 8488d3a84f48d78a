package faults

import "testing"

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
		{"install fails", sweep{faults: failures}.run},
		{"install is killed", sweep{faults: kills}.run},
		{"reinstall fails", sweep{faults: failures, reinstall: true}.run},
		{"reinstall is killed", sweep{faults: kills, reinstall: true}.run},
		{"clean-up of a reinstall is killed", sweep{faults: cleanUpKills, reinstall: true}.run},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, database) })
	}
}
