package faults

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"shc/test/world"
)

// InstallOutages restarts PostgreSQL in the middle of installs.
func InstallOutages(t *testing.T) { sweep{outages, installs}.run(t, Postgres) }

// UpgradeOutages restarts it in the middle of upgrades of a stack with data.
func UpgradeOutages(t *testing.T) { sweep{outages, upgrades}.run(t, Postgres) }

// outages takes a step from each quarter of the deployment. The sweeps of kills, which the server makes of an outage, take them all.
func outages(actions []action, random *rand.Rand) (faults []fault) {
	const parts = 4
	for part := range parts {
		a := actions[(part*len(actions)+random.IntN(len(actions)))/parts]
		if part%2 == 0 {
			faults = append(faults, interruptAt("a crash after "+a.label, a, "do", time.Hour, nil, restartPostgres("immediate")))
		} else {
			partWay := time.Duration(random.Float64() * float64(a.took))
			faults = append(faults, interruptAt("a restart during "+a.label, a, "do", partWay, nil, restartPostgres("fast")))
		}
	}
	return faults
}

func restartPostgres(mode string) interruption {
	return func(t *testing.T, r *rig, release func()) {
		t.Helper()
		start := world.StopPostgres(t, mode)
		release()
		world.Await(t, "the server to stand back", func() bool { return strings.Contains(r.Call(http.MethodGet, "/readyz", nil).Body, "waits for it") })
		if health := r.Call(http.MethodGet, "/healthz", nil); health.Status != http.StatusOK {
			t.Fatalf("a server that waits is not alive: %v", health)
		}
		start()
		world.Await(t, "the server to come back by itself", func() bool { return r.Call(http.MethodGet, "/readyz", nil).Status == http.StatusOK })
	}
}
