package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shc/modules/platform/docker"
	"shc/test/world"
)

// contender is one way to bring a stack up. Only up and again are timed.
type contender interface {
	up(s stack) error
	// again brings a stack that is up in line with its file.
	again(s stack) error
	check(s stack) error
	down(s stack) error
}

type shc struct {
	t      world.T
	server *world.Server
}

const (
	routedHost    = "bench.localhost"
	answerTimeout = time.Second
)

func (c shc) up(s stack) error {
	args := []string{"install", "./" + s.name, "--stack", s.name}
	if s.routed {
		args = append(args, "--host", routedHost)
	}
	cmd := c.server.Command(args...)
	cmd.Dir = filepath.Dir(s.dir)
	return run(cmd)
}

func (c shc) again(s stack) error {
	cmd := c.server.Command("upgrade", s.name, "./"+s.name)
	cmd.Dir = filepath.Dir(s.dir)
	return run(cmd)
}

func (c shc) check(s stack) error {
	if s.routed {
		return answers(c.server.HTTPPort, routedHost)
	}
	return s.answers()
}

func (c shc) down(s stack) error {
	c.server.Uninstall(c.t, s.name, true)
	return nil
}

type compose struct {
	program string
	engine  *docker.Client
}

func (c compose) up(s stack) error {
	cmd := exec.Command(c.program, "--project-name", s.name, "up", "-d", "--wait")
	cmd.Dir = s.dir
	return run(cmd)
}

func (c compose) again(s stack) error { return c.up(s) }

func (compose) check(s stack) error { return s.answers() }

// Compose's own `down` removes containers side by side, which can hang engines below 23.
func (c compose) down(s stack) error {
	return removeLabelled(c.engine, docker.Labels{"com.docker.compose.project": s.name})
}

func removeLabelled(engine *docker.Client, labels docker.Labels) error {
	ctx := context.Background()
	if err := engine.RemoveAll(ctx, labels); err != nil {
		return err
	}
	networks, err := engine.Networks(ctx, labels)
	for _, network := range networks {
		err = errors.Join(err, engine.RemoveNetwork(ctx, network.ID))
	}
	return err
}

func run(cmd *exec.Cmd) error {
	if result := world.Run(cmd); result.Code != 0 {
		return fmt.Errorf("%s: %s", cmd, result)
	}
	return nil
}

// answers asks every service once, the last to start first.
func (s stack) answers() error {
	for i, port := range slices.Backward(s.ports) {
		if err := answers(port, ""); err != nil {
			return fmt.Errorf("%s: %w", serviceName(i), err)
		}
	}
	return nil
}

// answers wants the app's own page: the engine's proxy accepts connections before the app does.
func answers(port int, host string) error {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/", port), nil)
	if err != nil {
		return err
	}
	request.Host = host
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	if err == nil && !strings.HasPrefix(string(page), "served by ") {
		return fmt.Errorf("port %d answered %s: %s", port, reply.Status, page)
	}
	return err
}
