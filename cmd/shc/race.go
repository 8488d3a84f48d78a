//go:build race && linux

package main

import (
	"log"
	"os"
	"slices"
	"syscall"
)

// The race detector takes its settings only from the environment, and shc gives its own containers none. Their output goes
// with them, so the gateway and the firewall start over, to report into their folders. Any other process ends at its first race.
func init() {
	if os.Getenv("GORACE") != "" {
		return
	}
	settings := "halt_on_error=1"
	if at := slices.Index(os.Args, "--dir"); at == 2 && slices.Contains([]string{"gateway", "firewall"}, os.Args[1]) && len(os.Args) > 3 {
		settings = "log_path=" + os.Args[3] + "/race"
	}
	self, err := os.Executable()
	if err == nil {
		err = syscall.Exec(self, os.Args, append(os.Environ(), "GORACE=atexit_sleep_ms=0 "+settings))
	}
	log.Fatal("cannot set up the race detector: ", err)
}
