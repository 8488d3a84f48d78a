package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"shc/test/world"
)

const (
	replacedHost     = "shop.localhost"
	visitsPerSecond  = 200
	manyEnvironments = 10
)

// interruptions are the longest times in which the gateway answered nobody.
type interruptions struct{ restarted, replaced, crowded sample }

func timeReplacement(o options) (found interruptions) {
	program := filepath.Join(world.Folder(console{}, "bin", nil), "shc")
	world.Rebuild(console{}, world.Program("shc"), program)
	var scenario ending
	defer scenario.end()
	server := (&world.Server{Program: program}).Start(&scenario)
	compose := fmt.Sprintf("services: {web: {image: %q, command: [testapp], expose: [%s]}}", world.Image, appPort)
	shop := world.Folder(console{}, "shop", map[string]string{"compose.yaml": compose})
	server.Must(console{}, "install", shop, "--host", replacedHost)
	restart := func() {
		server.Signal(syscall.SIGTERM)
		server.Start(console{})
	}
	replace := func() time.Duration {
		world.Rebuild(console{}, program, program)
		return longestSilence(server, restart)
	}
	for range o.runs {
		found.restarted, found.replaced = append(found.restarted, longestSilence(server, restart)), append(found.replaced, replace())
	}
	for i := 1; i < manyEnvironments; i++ { // the gateway is in the network of each
		name := fmt.Sprint("env", i)
		server.Must(console{}, "env", "create", name)
		server.Must(console{}, "install", shop, "--env", name, "--host", name+".localhost")
	}
	for range o.runs {
		found.crowded = append(found.crowded, replace())
	}
	return found
}

// longestSilence runs act while visitors arrive at a steady rate, each on a new connection. None waits for another,
// since one whose first packet is lost takes a second to send it again.
func longestSilence(server *world.Server, act func()) (longest time.Duration) {
	var mu sync.Mutex
	last, gateway := time.Now(), &world.Server{HTTPPort: server.HTTPPort}
	visit := func() {
		if gateway.Fetch(replacedHost, "/").Status == http.StatusOK {
			mu.Lock()
			defer mu.Unlock()
			longest, last = max(longest, time.Since(last)), time.Now()
		}
	}
	var crowd sync.WaitGroup
	var over atomic.Bool
	crowd.Go(func() {
		for tick := time.Tick(time.Second / visitsPerSecond); !over.Load(); <-tick {
			crowd.Go(visit)
		}
	})
	act()
	world.Await(console{}, "the gateway to answer", func() bool { return gateway.Fetch(replacedHost, "/").Status == http.StatusOK })
	visit()
	over.Store(true)
	crowd.Wait()
	return longest
}

func (i interruptions) print() {
	fmt.Printf("\n| Under load | Longest time without an answer |\n|---|---|\n| The server restarts | %s |\n| It restarts as another build | %s |\n", i.restarted, i.replaced)
	fmt.Printf("| The same, with %d environments on the node | %s |\n", manyEnvironments, i.crowded)
}

// ending is a console that does clean up, so that later scenarios find the engine as it was.
type ending struct {
	console
	cleanUps []func()
}

func (e *ending) Cleanup(cleanUp func()) { e.cleanUps = append(e.cleanUps, cleanUp) }

func (e *ending) end() {
	for _, cleanUp := range slices.Backward(e.cleanUps) {
		cleanUp()
	}
}
