package main

import (
	"fmt"
	"strings"
	"time"

	"shc/test/world"
)

// scenario is a stack of like services, each of which publishes one port.
type scenario struct {
	name, title string
	services    int
	chained     bool            // each service waits for the one before it to be healthy
	interval    time.Duration   // of the health check; 0 is no check
	boots       []time.Duration // how long each app takes to listen; the rest listen at once
	routed      bool            // shc serves it through the gateway
	edit        edit
	target      float64 // how many times faster than Compose shc must be; 0 is no target
	nearBare    bool    // shc may take at most mostOverhead times as long as the bare API
}

const mostOverhead = 1.15

// edit is what is done to a stack that is up, before it is timed.
type edit int

const (
	installs edit = iota // it is not up
	nothing
	lastService // gets another value in its environment
)

var gatewayScenario = scenario{name: "gateway", title: "One service behind the gateway", services: 1, routed: true}

// Compose at its quickest, at the price of ten checks a second for as long as the stack runs.
const tunedInterval = 100 * time.Millisecond

var mixedBoots = []time.Duration{3 * time.Second, time.Second, 200 * time.Millisecond}

var scenarios = []scenario{
	{name: "chain5", title: "Three in a `service_healthy` chain, 5 s intervals", services: 3, chained: true, interval: 5 * time.Second, target: 8},
	{name: "chain1", title: "Three in a `service_healthy` chain, 1 s intervals", services: 3, chained: true, interval: time.Second, target: 2.5},
	{name: "one", title: "One service with a port", services: 1, target: 1.5},
	{name: "ten", title: "Ten independent services with ports", services: 10, target: 1.3},
	gatewayScenario,
	{name: "slow", title: "One service that boots in 2.5 s, 1 s intervals", services: 1, interval: time.Second, boots: []time.Duration{2500 * time.Millisecond}},
	{name: "tuned", title: "Three in a `service_healthy` chain, 0.1 s intervals", services: 3, chained: true, interval: tunedInterval},
	{name: "mixed", title: "The same, booting in 3, 1 and 0.2 s", services: 3, chained: true, interval: tunedInterval, boots: mixedBoots},
	{name: "mixed-apart", title: "Those three, with no chain", services: 3, interval: tunedInterval, boots: mixedBoots},
	{name: "slowest", title: "One service that boots in 10 s, 0.1 s intervals", services: 1, interval: tunedInterval, boots: []time.Duration{10 * time.Second}},
	{name: "thirty", title: "Thirty independent services with ports", services: 30},
	{name: "noop", title: "Nothing changed, in the 5 s chain", services: 3, chained: true, interval: 5 * time.Second, edit: nothing, target: 10},
	{name: "change", title: "One service changed, in the 5 s chain", services: 3, chained: true, interval: 5 * time.Second, edit: lastService, target: 4},
	{name: "roll", title: "One service changed behind the gateway, 5 s intervals", services: 1, routed: true, interval: 5 * time.Second, edit: lastService, target: 4},
	{name: "noop30", title: "Nothing changed, in thirty services", services: 30, edit: nothing},
}

const (
	appPort       = "8080"
	healthRetries = 200
)

var healthCommand = []string{"testapp", "-get", "http://127.0.0.1:" + appPort + "/"}

// stack is a scenario made ready to run.
type stack struct {
	scenario
	ports []int // the published port of each service
	dir   string
	// edition is in the last service's environment.
	edition int
}

func (s scenario) prepare() stack {
	made := stack{scenario: s}
	for range s.services {
		made.ports = append(made.ports, world.Port())
	}
	made.dir = world.Folder(console{}, s.name, map[string]string{"compose.yaml": made.composeFile()})
	return made
}

// inSubnet gives Compose a subnet, since the engine's own pools end after thirty networks.
func (s stack) inSubnet(number int) stack {
	s.dir = world.Folder(console{}, s.name, map[string]string{
		"compose.yaml": s.composeFile() + fmt.Sprintf("networks: {default: {ipam: {config: [subnet: 10.99.%d.0/24]}}}\n", number),
	})
	return s
}

func (s scenario) command(i int) []string {
	if i < len(s.boots) {
		return []string{"testapp", "-delay", s.boots[i].String()}
	}
	return []string{"testapp"}
}

func serviceName(i int) string { return fmt.Sprintf("app%d", i+1) }

func (s stack) composeFile() string {
	var file strings.Builder
	file.WriteString("services:\n")
	for i, port := range s.ports {
		fmt.Fprintf(&file, "  %s:\n    image: %s\n    command: %s\n    ports: [\"%d:%s\"]\n",
			serviceName(i), world.Image, yamlList(s.command(i)), port, appPort)
		if s.interval > 0 {
			fmt.Fprintf(&file, "    healthcheck: {test: %s, interval: %s, retries: %d}\n", yamlList(healthTest()), s.interval, healthRetries)
		}
		if s.edit != installs && i == len(s.ports)-1 {
			fmt.Fprintf(&file, "    environment: {EDITION: \"%d\"}\n", s.edition)
		}
		if s.chained && i > 0 {
			fmt.Fprintf(&file, "    depends_on: {%s: {condition: service_healthy}}\n", serviceName(i-1))
		}
	}
	return file.String()
}

func healthTest() []string { return append([]string{"CMD"}, healthCommand...) }

func yamlList(words []string) string { return `["` + strings.Join(words, `", "`) + `"]` }
