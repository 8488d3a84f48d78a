package runtime

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/docker/go-connections/nat"

	"shc/modules/network"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

const (
	// A closed port answers at once. Only a lost packet takes this long, and the next try replaces it.
	dialTimeout = 250 * time.Millisecond
	pageTimeout = 10 * time.Second
	// The engine's default.
	checkTimeout = 30 * time.Second
	// A declared range may be thousands wide.
	maxDialledPorts = 32
	maxCheckOutput  = 4 << 10
)

// sighting is one look at a replica, with the ways to probe it.
type sighting struct {
	docker.Container
	target  Target
	service spec.Service
	// private and shared are its addresses, as the node and the gateway dial them. Either may be empty.
	private, shared string
	ports           []int
}

func (t Target) sight(ctx context.Context, service spec.Service, replica int) (sighting, error) {
	c, err := t.inspectReplica(ctx, service.Name, replica)
	if err != nil {
		return sighting{}, err
	}
	s := sighting{Container: c, target: t, service: service, ports: declaredPorts(service, c.Config.ExposedPorts)}
	owner := t.service(t.Spec().NetworkOwner(service.Name))
	if owner.Name != service.Name {
		if c, err = t.inspectReplica(ctx, owner.Name, 1); err != nil {
			return sighting{}, err
		}
	}
	switch {
	case owner.NetworkMode == spec.HostNamespace:
		s.private = "127.0.0.1"
	case len(owner.Networks) > 0:
		s.private, s.shared = addressIn(c, t.networkName(owner.Networks[0].Network)), addressIn(c, network.SharedName(t.Host, t.Scope))
	default:
		s.ports = nil
	}
	return s, nil
}

func addressIn(c docker.Container, network string) string {
	if endpoint := c.NetworkSettings.Networks[network]; endpoint != nil {
		return endpoint.IPAddress
	}
	return ""
}

// declaredPorts are the TCP ports of the compose file, then of the image.
func declaredPorts(service spec.Service, exposed nat.PortSet) []int {
	var ports, fromImage []int
	for _, port := range service.Expose {
		if port.Protocol == "tcp" {
			ports = append(ports, int(port.Number))
		}
	}
	for port := range exposed {
		if port.Proto() == "tcp" && !slices.Contains(ports, port.Int()) {
			fromImage = append(fromImage, port.Int())
		}
	}
	slices.Sort(fromImage)
	ports = append(ports, fromImage...)
	return ports[:min(len(ports), maxDialledPorts)]
}

// up is false between the crashes of a container that the engine restarts.
func (s sighting) up() bool { return s.State.Running && !s.State.Restarting }

func (s sighting) finished() bool {
	return s.State.Status == "exited" && s.State.ExitCode == 0 && s.target.Spec().MayFinish(s.service)
}

func (s sighting) engineSays(health string) bool {
	return s.up() && s.State.Health != nil && s.State.Health.Status == health
}

// unhealthy ignores the mark that the engine leaves on a container that has just died.
func (s sighting) unhealthy() bool {
	return s.engineSays("unhealthy") && s.State.Health.FailingStreak > 0
}

func (s sighting) accepts(ctx context.Context, address string, port int) bool {
	if address == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := s.target.Host.Dial(ctx, net.JoinHostPort(address, strconv.Itoa(port)))
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err == nil
}

func (s sighting) anyPortAccepts(ctx context.Context) bool {
	return slices.ContainsFunc(s.ports, func(port int) bool { return s.accepts(ctx, s.private, port) })
}

// checkCommand is the health check of the service or its image, or nil.
func (s sighting) checkCommand() []string {
	check := s.Config.Healthcheck
	if check == nil || len(check.Test) < 2 {
		return nil
	}
	if check.Test[0] != "CMD-SHELL" {
		return check.Test[1:]
	}
	shell := s.Config.Shell
	if len(shell) == 0 {
		shell = []string{"/bin/sh", "-c"}
	}
	return slices.Concat(shell, check.Test[1:])
}

// runCheck runs the health check now, and says why it did not pass, and what it wrote.
func (s sighting) runCheck(ctx context.Context) (failure, said string) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Config.Healthcheck.Timeout, checkTimeout))
	defer cancel()
	var output head
	code, err := s.target.engine().Exec(ctx, s.ID, docker.Process{Command: s.checkCommand(), Stdout: &output, Stderr: &output})
	switch {
	case err != nil:
		return err.Error(), ""
	case code != 0:
		return fmt.Sprintf("exit code %d", code), string(output)
	}
	return "", ""
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxCheckOutput-len(*h))]...)
	return len(p), nil
}

// unanswered says which port or page does not answer yet where the gateway, or a consumer, will ask.
func (s sighting) unanswered(ctx context.Context, needs *conditions) string {
	for _, route := range servedPorts(s.target.Spec(), s.service.Name, s.ports) {
		if !needs.note(mustAccept(route), s.accepts(ctx, s.shared, int(route.Port))) {
			return fmt.Sprintf("port %d to accept connections on every address", route.Port)
		} else if route.Health == "" {
			continue
		}
		if failure := s.fetch(ctx, route); !needs.note(mustAnswer(route), failure == "") {
			return fmt.Sprintf("%s to answer (%s)", route.Health, failure)
		}
	}
	return ""
}

// servedPorts returns each port and page of the service's routes and sockets, once.
func servedPorts(st *spec.Stack, service string, declared []int) (once []spec.Route) {
	routes := slices.DeleteFunc(st.RoutesTo(service), func(r spec.Route) bool { return r.Optional && !slices.Contains(declared, int(r.Port)) })
	for _, socket := range st.SocketsOf(service) {
		routes = append(routes, spec.Route{Port: socket.Port})
	}
	for _, route := range routes {
		if route.Port != 0 && !slices.ContainsFunc(once, func(r spec.Route) bool { return r.Port == route.Port && r.Health == route.Health }) {
			once = append(once, route)
		}
	}
	return once
}

// stoppedWithEngine reports whether a server's container has not run since its engine restarted. What may be a one-shot that has finished is left alone.
func (s sighting) stoppedWithEngine(ctx context.Context) (bool, error) {
	if s.State.Status != "exited" || s.finished() && (s.target.Spec().MustComplete(s.service.Name) || len(s.ports) == 0 && s.checkCommand() == nil) {
		return false, nil
	}
	restarted, err := s.target.engine().StartedAt(ctx)
	if ranBefore := startOf(s.Container).Before(restarted); err != nil || !ranBefore || !s.finished() {
		return ranBefore, err
	}
	early, err := endedBeforeEngine(ctx, s.target.Host, s.Container, restarted)
	return !early, err
}

func (s sighting) fetch(ctx context.Context, route spec.Route) (failure string) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+route.Host+route.Health, nil)
	if err != nil {
		return err.Error()
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return s.target.Host.Dial(ctx, net.JoinHostPort(s.shared, strconv.Itoa(int(route.Port))))
	}
	reply, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 1<<20) // hanging up early would put a broken pipe in the app's log
	if reply.StatusCode >= http.StatusBadRequest {
		return "status " + strconv.Itoa(reply.StatusCode)
	}
	return ""
}
