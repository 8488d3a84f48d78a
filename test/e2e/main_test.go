// Package e2e drives a real server on a real engine, as its users do.
package e2e

import (
	"testing"

	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }
