package operate

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// figures are by series, as the text has them.
type figures map[string]float64

func scrape(t *testing.T, server *world.Server) figures {
	t.Helper()
	reply := server.Call(http.MethodGet, "/metrics", nil)
	faults, err := promlint.New(strings.NewReader(reply.Body)).Lint()
	if reply.Status != http.StatusOK || err != nil || len(faults) > 0 || !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/plain; version=0.0.4") {
		t.Fatalf("Prometheus would not take it (%v, %v): %v", err, faults, reply)
	}
	found := figures{}
	for line := range strings.Lines(reply.Body) {
		if series, value, _ := strings.CutLast(strings.TrimSpace(line), " "); !strings.HasPrefix(line, "#") {
			found[series], _ = strconv.ParseFloat(value, 64)
		}
	}
	return found
}

func (f figures) require(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		series, want, _ := strings.CutLast(line, " ")
		got, has := f[series]
		expect.Equal(t, series, fmt.Sprint(has, " ", strconv.FormatFloat(got, 'f', -1, 64)), "true "+want)
	}
}

func TestMetricsTellOfTheInstallation(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages, "--https", fmt.Sprint("127.0.0.1:", world.Port()), "--acme", "off"}}).Start(t)
	acme, scraper := server.Tenant(t, "acme"), server.Member(t, "system", "", "viewer")
	expect.Problem(t, acme.Call(http.MethodGet, "/metrics", nil), errs.Forbidden)
	expect.Problem(t, scraper.Call(http.MethodGet, acme.Scope()+"/stacks", nil), errs.NotFound)
	expect.Problem(t, scraper.Call(http.MethodGet, "/api/v1/receivers", nil), errs.Forbidden)
	scrape(t, scraper).require(t, `shc_deployments_total{kind="install",outcome="failed"} 0`, `shc_stacks{status="running"} 0`, `shc_nodes{status="up"} 1`)

	server.Must(t, "tenant", "allow", "acme", "--domain", "acme.example.com")
	ends := time.Now().Add(time.Hour)
	chain, key := world.NewPair(t, ends, "acme.example.com").Files(t)
	acme.Must(t, "certificate", "upload", "own", chain, key)
	app := expect.Upload(t, acme, "shop", expect.Files{
		"compose.yaml": `services: {web: {image: IMAGE, command: [testapp], healthcheck: {test: "test ! -e /tmp/ill", interval: 1s, retries: 1}}}`,
		"app.yaml":     "name: shop\nweb: {service: web, port: 8080}\njobs: {hold: {exec: web, run: 'until [ -e /tmp/go ]; do sleep 0.1; done; exit 1'}}",
	})
	app.Hosts = []string{"acme.example.com"}
	acme.Install(t, app)
	job := strings.TrimSpace(acme.Must(t, "run", "shop", "hold", "--wait=false"))
	stop := world.Decode[wire.Deployment](t, acme.Call(http.MethodPost, acme.Scope()+"/stacks/shop/stop", nil), http.StatusAccepted)
	scrape(t, scraper).require(t, `shc_deployments_unfinished{status="running"} 1`, `shc_deployments_unfinished{status="queued"} 1`, `shc_stacks{status="running"} 1`)
	acme.Must(t, "deployments", "cancel", stop.ID, "--wait=false")
	acme.Ended(t, stop.ID)
	expect.Inside(t, acme, "shop", "web", "touch /tmp/go /tmp/ill")
	acme.Ended(t, job)
	acme.Call("BREW", "/acme", nil)
	acme.Call(http.MethodGet, "/acme", nil)

	world.Await(t, "the stack to count as degraded", func() bool { return scrape(t, scraper)[`shc_stacks{status="degraded"}`] == 1 })
	got := scrape(t, scraper)
	got.require(t, `shc_stacks{status="running"} 0`, `shc_deployments_unfinished{status="queued"} 0`,
		`shc_deployments_total{kind="install",outcome="succeeded"} 1`, `shc_deployments_total{kind="job",outcome="failed"} 1`,
		`shc_deployments_total{kind="stop",outcome="cancelled"} 1`, `shc_deployment_duration_seconds_count{kind="install"} 1`,
		`shc_http_requests_total{method="POST",route="/api/v1/tenants/{tenant}/environments/{environment}/stacks",status="200"} 1`,
		`shc_http_requests_total{method="other",route="other",status="404"} 1`,
		`shc_certificates{status="uploaded"} 1`, fmt.Sprint("shc_certificate_first_expiry_timestamp_seconds ", ends.Unix()))
	expect.Equal(t, "having the process's memory", got["process_resident_memory_bytes"] > 0, true)
	expect.Equal(t, "naming the tenant to a viewer", strings.Contains(fmt.Sprint(got), "acme"), false)
	scrape(t, server).require(t, fmt.Sprint(`shc_certificate_expiry_timestamp_seconds{environment="production",host="acme.example.com",tenant="acme"} `, ends.Unix()))
}
