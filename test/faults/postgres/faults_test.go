// A package for each database gives each an engine of its own, so that the two run side by side.
package postgres_test

import (
	"testing"

	"shc/test/faults"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

func TestFaults(t *testing.T) { faults.Run(t, faults.Postgres) }
