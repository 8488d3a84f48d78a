package console

import (
	"testing"
	"time"

	"shc/modules/wire"
)

func TestASignInLeadsOnlyToTheConsole(t *testing.T) {
	for address, want := range map[string]string{
		"/t/acme/production/stacks?search=a+b":   "/t/acme/production/stacks?search=a+b",
		"":                                       "/",
		"//example.com/t/":                       "/",
		"https://example.com/t/a/b":              "/",
		`/t/../\example.com`:                     "/",
		"/t/%2e%2e//example.com":                 "/",
		"/t/a\r\nSet-Cookie: a=b":                "/",
		"/t/acme/production/stacks/a/usage/live": "/",
	} {
		if got := localPath(address); got != want {
			t.Errorf("%q leads to %q, want %q", address, got, want)
		}
	}
}

func TestAChartHasAGapWhereAServiceDidNotRun(t *testing.T) {
	at := func(seconds int64, services ...wire.ServiceUsage) wire.Usage {
		return wire.Usage{Time: time.Unix(seconds, 0), Services: services}
	}
	web := func(mebibytes int64) wire.ServiceUsage {
		return wire.ServiceUsage{Name: "web", Memory: mebibytes << 20}
	}
	memory := chartsOf([]wire.Usage{at(0, web(2)), at(5, web(4), wire.ServiceUsage{Name: "job"}), at(10), at(20, web(6))})[1]
	want := []chartLine{{"job", "not running", 0, "M25.0 100.0h0"}, {"web", "6 MiB", 1, "M0.0 75.0h0L25.0 50.0h0M100.0 25.0h0"}}
	if memory.Top != "8 MiB" || memory.Seconds != 20 || len(memory.Lines) != 2 || [2]chartLine(memory.Lines) != [2]chartLine(want) {
		t.Errorf("got %+v, want 8 MiB, 20 s and %+v", memory, want)
	}
}
