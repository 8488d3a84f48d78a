// Package operate tests the lock on the database, migrations, metrics and notifications.
package operate

import (
	"testing"

	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }
