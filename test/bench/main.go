// Command bench times shc beside its peers and bare Engine API calls. See docs/performance.md.
package main

import (
	"context"
	"log"
	"os"
	"os/exec"
	"time"

	"shc/modules/platform/docker"
	"shc/test/world"
)

// suite prints its own tables.
type suite struct {
	name string
	run  func(bench) (missed bool)
}

var suites = []suite{
	{"hundreds", raceHundreds},
	{"verbs", func(b bench) bool { return timeVerbs(2, b.runs) }},
	{"verbs30", func(bench) bool { return timeVerbs(30, 1) }}, // each run lasts minutes
	{"history", timeHistory},
	{"watchers", timeWatchers},
	{"logs", raceLogs},
	{"build", raceBuilds},
	{"proxies", func(b bench) bool { return report(raceProxies(b.options, b.serve())) }},
	{"replacement", func(b bench) bool { timeReplacement(b.options).print(); return false }},
	{"repos", func(b bench) bool { return report(timeRepos(b.options, b.serve())) }},
	{templatesName, func(b bench) bool { return report(timeTemplates(b.options, b.serve())) }},
	{"backup", func(b bench) bool { raceBackups(b.options, b.serve()); return false }},
	{"tree", func(b bench) bool { return report(raceTree(b.options, b.serve(), compose{b.compose, b.engine})) }},
	{"placement", func(b bench) bool { return report(timePlacing(b.options)) }},
	{swarmName, func(b bench) bool { return report(raceSwarm(b.options)) }},
	{"footprint", func(bench) bool { return measureFootprint() }},
	{"console", func(b bench) bool { return timeConsole(b.options) }},
}

// bench is a world with an engine that nothing has used.
type bench struct {
	options
	engine *docker.Client
}

func main() {
	log.SetFlags(0)
	o, err := parseOptions()
	must(err)
	if len(o.suites) > 1 {
		os.Exit(runApart(o))
	}
	world.Enter(func() int {
		engine, err := docker.Connect(context.Background())
		must(err)
		if printMachine(o, engine); o.suites[0].run(bench{o, engine}) {
			return 1
		}
		return 0
	})
}

// runApart gives each suite a world of its own, since what one leaves on an engine would slow the next.
func runApart(o options) (exitCode int) {
	self, err := os.Executable()
	must(err)
	for _, s := range o.suites {
		log.Print("running ", s.name)
		cmd := exec.Command(self, append(os.Args[1:], "-scenario", s.name)...)
		if cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr; cmd.Run() != nil {
			exitCode = 1
		}
	}
	return exitCode
}

// serve starts a server whose environment is already in use.
func (bench) serve() *world.Server {
	server := (&world.Server{Public: true}).Start(console{})
	server.Must(console{}, "install", "hello")
	return server
}

type findings interface {
	print()
	missed() bool
}

func report(f findings) (missed bool) {
	f.print()
	return f.missed()
}

func clock(act func()) time.Duration {
	began := time.Now()
	act()
	return time.Since(began)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// console stands in for a test. It needs no clean-up, since the world ends with the program.
type console struct{}

func (console) Helper()                           {}
func (console) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
func (console) Logf(format string, args ...any)   { log.Printf(format, args...) }
func (console) Failed() bool                      { return false }
func (console) Cleanup(func())                    {}
