package manifest

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
)

// No file gets past the other limits to this one, so the test moves the deadline.
func TestALoadEndsAtItsDeadline(t *testing.T) {
	files, err := bundle.FromFS(fstest.MapFS{"compose.yaml": {Data: []byte("services: {web: {image: a}}")}})
	if err != nil {
		t.Fatal(err)
	}
	load := func(left time.Duration) error {
		c := &composing{files: files, app: newApp("s"), services: map[string]bool{}, consumed: map[string]bool{}, deadline: time.Now().Add(left)}
		c.project(map[string]string{"COMPOSE_PROJECT_NAME": "s"})
		return c.err()
	}
	if err := load(time.Hour); err != nil {
		t.Fatal(err)
	}
	if err := load(-time.Second); !errs.Is(err, errs.TooLarge) || !strings.Contains(err.Error(), "more than 20s to load") {
		t.Errorf("a late load gave %v", err)
	}
}
