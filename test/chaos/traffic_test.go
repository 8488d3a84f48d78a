package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"shc/modules/wire"
)

const (
	trafficPace = 500 * time.Millisecond
	// A gateway holds requests while a store is replaced, and a visitor gives up sooner.
	visitorPatience = 10 * time.Second
)

// startTraffic gives each slot a visitor and a writer at each of its gateways, whether or not it has a stack.
func (r *rig) startTraffic() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var crowd sync.WaitGroup
	for _, s := range r.stacks {
		for _, gateway := range s.gateways() {
			writer := rand.Text()[:6]
			for _, visit := range []func(int) error{
				func(int) error { return r.read(ctx, s, gateway) },
				func(n int) error { return r.write(ctx, s, gateway, fmt.Sprint(writer, "-", n)) },
			} {
				crowd.Go(func() {
					for n, tick := 1, time.Tick(trafficPace); ctx.Err() == nil; n++ {
						if err := visit(n); err != nil {
							r.t.Error(time.Now().Format(time.TimeOnly), err)
							return
						}
						<-tick
					}
				})
			}
		}
	}
	return func() { cancel(); crowd.Wait() }
}

// visit returns the status 0 if no reply came.
func (r *rig) visit(ctx context.Context, gateway, method, host, path, body string) (status int, page string) {
	ctx, cancel := context.WithTimeout(ctx, visitorPatience)
	defer cancel()
	url := fmt.Sprintf("http://%s:%d%s", r.nodes[gateway].address, r.server.HTTPPort, path)
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)) // the URL is this file's own
	request.Host = host
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, err.Error()
	}
	return reply.StatusCode, string(text)
}

// read and write bear any failure, but not an answer from another stack.
func (r *rig) read(ctx context.Context, s *stack, gateway string) error {
	status, page := r.visit(ctx, gateway, http.MethodGet, s.host("web"), "/env/WHO", "")
	if status != http.StatusOK {
		return nil
	}
	r.tally.add("traffic: pages served")
	return s.requireOwn(page)
}

func (r *rig) write(ctx context.Context, s *stack, gateway, value string) error {
	acknowledged := s.values.begin(gateway, value)
	status, page := r.visit(ctx, gateway, http.MethodPost, s.host("store"), "/append/data/values", value)
	if status != http.StatusOK {
		return nil
	}
	acknowledged()
	r.tally.add("traffic: values acknowledged")
	return s.requireOwn(page)
}

func (s slot) requireOwn(page string) error {
	if !strings.HasPrefix(page, s.String()+" ") {
		return fmt.Errorf("a visitor to %s was answered by %q", s, page)
	}
	return nil
}

// requireValues looks in the engines' own folders, so that it sees kept data too.
func (r *rig) requireValues(ctx context.Context, s *stack) error {
	if s.stage == empty {
		return nil
	}
	volumes, err := persist(ctx, func() ([]wire.Volume, error) { return s.api.FindVolumes(ctx, wire.VolumeQuery{}) })
	for _, gateway := range s.gateways() {
		at := slices.IndexFunc(volumes, func(v wire.Volume) bool {
			return v.Stack == s.name && v.Name == "data" && (v.Node == gateway || s.runtime == "swarm")
		})
		if at < 0 {
			return errors.Join(err, fmt.Errorf("%s has no volume behind the gateway of %s", s, gateway))
		}
		err = errors.Join(err, s.requireValuesIn(r.nodes[volumes[at].Node].volumePath(volumes[at].EngineName), s.values.through(gateway)))
	}
	return err
}

func (s slot) requireValuesIn(dir string, acknowledged []string) error {
	if _, err := os.Stat(filepath.Join(dir, "lock.clash")); err == nil {
		return fmt.Errorf("%s has had two writers at once", s)
	}
	text, _ := os.ReadFile(filepath.Join(dir, "values")) // absent until the first write
	kept := map[string]bool{}
	for value := range strings.FieldsSeq(string(text)) {
		kept[value] = true
	}
	if lost := slices.DeleteFunc(acknowledged, func(value string) bool { return kept[value] }); len(lost) > 0 {
		return fmt.Errorf("%s has lost %d values, from %s to %s", s, len(lost), lost[0], lost[len(lost)-1])
	}
	return nil
}
