package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/wire"
	"shc/test/world"
)

const (
	manyStacks = 200
	// The server sweeps once a minute, so this holds two sweeps.
	idleWindow = 125 * time.Second
	// Linux counts a process's time in /proc in hundredths of a second.
	clockTick = 10 * time.Millisecond
	megabyte  = 1e6
)

// usage is what a process took over the window. Memory is in bytes, at its highest, and cpu in percent of one core.
type usage struct{ resident, anonymous, cpu float64 }

func (u usage) String() string {
	return fmt.Sprintf("%.1f (%.1f), %.2f%%", u.resident/megabyte, u.anonymous/megabyte, u.cpu)
}

type footprint struct {
	title                     string
	server, gateway, firewall usage
	target                    usage
}

func (f footprint) together() usage {
	return usage{f.server.resident + f.gateway.resident, f.server.anonymous + f.gateway.anonymous, f.server.cpu + f.gateway.cpu}
}

func (f footprint) missed() bool {
	return f.together().resident >= f.target.resident || f.together().cpu >= f.target.cpu
}

func readProc(pid, file string) string {
	text, err := os.ReadFile("/proc/" + pid + "/" + file)
	must(err)
	return string(text)
}

func memoryOf(pid, field string) float64 {
	return 1024 * number(field+`:\s*(\d+) kB`, readProc(pid, "status"))
}

// cpuOf adds up utime and stime, which are the 14th and 15th fields. The second is a name, in brackets.
func cpuOf(pid string) time.Duration {
	stat := readProc(pid, "stat")
	return time.Duration(number(`\) (?:\S+ ){11}(\d+)`, stat)+number(`\) (?:\S+ ){12}(\d+)`, stat)) * clockTick
}

func watchProcess(pid string) (u usage) {
	began, used := time.Now(), cpuOf(pid)
	for ; time.Since(began) < idleWindow; time.Sleep(time.Second) {
		u.resident, u.anonymous = max(u.resident, memoryOf(pid, "VmRSS")), max(u.anonymous, memoryOf(pid, "RssAnon"))
	}
	u.cpu = 100 * float64(cpuOf(pid)-used) / float64(time.Since(began))
	return u
}

// watchIdle starts once the server has had a sweep's time to finish with what it was last asked.
func watchIdle(server *world.Server, title string, target usage) footprint {
	log.Print("watching: ", title)
	time.Sleep(time.Minute)
	pidOf := func(role string) string {
		return world.Docker(console{}, "inspect", "--format", "{{.State.Pid}}", "shc-"+role+"-"+server.Instance(console{}))
	}
	f, group := footprint{title: title, target: target}, errgroup.Group{}
	for pid, into := range map[string]*usage{strconv.Itoa(server.PID()): &f.server, pidOf("gateway"): &f.gateway, pidOf("firewall"): &f.firewall} {
		group.Go(func() error {
			*into = watchProcess(pid)
			return nil
		})
	}
	must(group.Wait())
	log.Print("together: ", f.together())
	return f
}

// installSites gives each stack a network, a volume and a host, and asks for its page once.
func installSites(server *world.Server, from, to int) []wire.Deployment {
	installs := make([]wire.Deployment, to-from)
	site := server.Upload(console{}, "", map[string]string{
		"app.yaml": "name: site\nvars: {password: {generate: 32}}\nweb: {service: web, port: 8080}\n",
		"compose.yaml": "services:\n  web:\n    image: " + world.Image + "\n    command: [httpd, -f, -p, '8080', -h, /bin]\n    environment: [password]\n    volumes: [data:/data]\n" +
			"    deploy: {resources: {reservations: {cpus: '0.001', memory: 6M}}}\nvolumes: {data: {}}\n",
	})
	var group errgroup.Group
	group.SetLimit(4)
	for i := from; i < to; i++ {
		group.Go(func() error {
			name := fmt.Sprintf("site-%03d", i)
			installs[i-from] = server.Install(console{}, wire.StackRequest{Name: name, Bundle: site.Bundle})
			if page := server.Fetch(name+".localhost", "/"); page.Status != http.StatusNotFound || !strings.Contains(page.Body, "<HTML>") { // httpd's own
				return fmt.Errorf("%s answers %d: %s", name, page.Status, page.Body)
			}
			return nil
		})
	}
	must(group.Wait())
	return installs
}

func measureFootprint() (missed bool) {
	server := new(world.Server).Start(console{})
	installSites(server, 0, 1)
	rows := []footprint{watchIdle(server, "One stack", usage{resident: 75 * megabyte, cpu: 0.5})}
	installSites(server, 1, manyStacks)
	rows = append(rows, watchIdle(server, fmt.Sprint(manyStacks, " stacks"), usage{resident: 150 * megabyte, cpu: 2}))
	server.Signal(syscall.SIGTERM)

	fmt.Print("\n| Idle: resident MB (of which anonymous), share of a core | Server | Gateway | Together | Target | Firewall |\n|---|---|---|---|---|---|\n")
	for _, f := range rows {
		fmt.Printf("| %s | %s | %s | %s | %g MB and %g%%, %s | %s |\n", f.title, f.server, f.gateway, f.together(), f.target.resident/megabyte, f.target.cpu, outcome(f.missed()), f.firewall)
		missed = missed || f.missed()
	}
	return missed
}
