package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"shc/test/world"
)

func TestHelloNeedsNoRegistry(t *testing.T) {
	for name, database := range map[string]string{"sqlite": "", "postgres": world.Postgres(t)} {
		t.Run(name, func(t *testing.T) {
			server := (&world.Server{Postgres: database}).Start(t)
			url := fmt.Sprintf("http://hello.localhost:%d", server.HTTPPort)
			if printed := server.Must(t, "install", "hello"); !strings.Contains(printed, url) {
				t.Errorf("the install printed %q, want %s", printed, url)
			}
			if page := server.Fetch("hello.localhost", "/"); page.Status != http.StatusOK || !strings.Contains(page.Body, "Hello from shc") {
				t.Errorf("the gateway answered %v", page)
			}
			server.Uninstall(t, "hello", false)
			if page := server.Fetch("hello.localhost", "/"); page.Status != http.StatusNotFound {
				t.Errorf("after the uninstall the gateway answered %v", page)
			}
		})
	}
}
