package main

import (
	"fmt"
	"log"
	"strconv"
	"strings"
	"sync"
	"time"

	"shc/test/world"
)

const watcherCount = 500

// timeWatchers has many clients follow one install of thirty services, while another reads.
func timeWatchers(b bench) (missed bool) {
	server := b.serve()
	app := scenario{name: "watched", services: 30}.prepare()
	request := server.Upload(console{}, app.name, map[string]string{"compose.yaml": app.composeFile()})
	api, browser := caller{server: server}, signIn(server)
	audiences := []audience{
		{title: "One client of the API", size: 1, caller: api, path: "/api/v1/deployments/%s/events"},
		{title: fmt.Sprint(watcherCount, " of them"), size: watcherCount, caller: api, path: "/api/v1/deployments/%s/events"},
		{title: fmt.Sprint(watcherCount, " consoles"), size: watcherCount, caller: browser, path: "/t/default/production/deployments/%s/live"},
	}
	for range b.runs {
		for i := range audiences {
			audiences[i].watch(server, server.Submit(console{}, request))
			must(app.answers())
			server.Uninstall(console{}, app.name, true)
		}
	}
	fmt.Print("\n| Watching an install of thirty services | It takes, in seconds | The last watcher knows after | Megabytes to each | Another client's read, in milliseconds: median (99th percentile) |\n|---|---|---|---|---|\n")
	for _, a := range audiences {
		fmt.Printf("| %s | %s | %s | %.2f | %s |\n", a.title, a.took, a.lag, float64(a.bytes)/megabyte/float64(a.size*b.runs), a.reads.milliseconds(99))
	}
	fmt.Printf("\nThe server's memory peaked at %.0f MB.\n", memoryOf(strconv.Itoa(server.PID()), "VmHWM")/megabyte)
	return false
}

type audience struct {
	title, path      string
	size             int
	caller           caller
	took, lag, reads sample
	bytes            int64
}

func (a *audience) watch(server *world.Server, id string) {
	var watching sync.WaitGroup
	streams := make([]ends, a.size)
	for i := range streams {
		watching.Go(func() { streams[i] = a.caller.get(fmt.Sprintf(a.path, id)) })
	}
	allKnow := make(chan time.Time)
	go func() {
		watching.Wait()
		allKnow <- time.Now()
	}()
	var last time.Time
	for last.IsZero() {
		select {
		case last = <-allKnow:
		case <-time.After(10 * time.Millisecond):
			a.reads = append(a.reads, clock(func() { caller{server: server}.get(server.Scope() + "/deployments?limit=1") }))
		}
	}
	ended := server.Deployment(console{}, id)
	a.took, a.lag = append(a.took, ended.FinishedAt.Sub(ended.CreatedAt)), append(a.lag, last.Sub(*ended.FinishedAt))
	for _, stream := range streams {
		if a.bytes += stream.bytes; ended.Status != "succeeded" || !strings.Contains(stream.tail(), "succeeded") {
			log.Fatalf("the install is %s, and a watcher last saw: %s", ended.Status, stream.tail())
		}
	}
}
