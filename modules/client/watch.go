package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const (
	firstRetry   = 50 * time.Millisecond
	slowestRetry = time.Second
)

// Watcher hears about a deployment.
type Watcher struct {
	// Seen gets the whole deployment each time it changes.
	Seen func(wire.Deployment)
	// Lost is called once each time the server goes away.
	Lost func()
	// Patience is how long the server may stay away.
	Patience time.Duration
}

// Watch returns the deployment as it ended. Deployments outlive a restart of the server, so it reconnects.
func (c *Client) Watch(ctx context.Context, id string, watcher Watcher) (wire.Deployment, error) {
	var giveUp time.Time
	var pause time.Duration
	for {
		ended, err := c.watchOnce(ctx, id, func(d wire.Deployment) { giveUp = time.Time{}; watcher.Seen(d) })
		switch {
		case !errs.Is(err, errs.Unavailable) && !errs.Is(err, errs.RateLimited):
			return ended, err
		case giveUp.IsZero():
			giveUp, pause = time.Now().Add(watcher.Patience), firstRetry
			watcher.Lost()
		case time.Now().After(giveUp):
			return ended, errs.From(err, errs.Unavailable).Hint("the deployment goes on when the server is back; then run: shc deployments watch %s", id)
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, slowestRetry)
		case <-ctx.Done():
			return ended, context.Cause(ctx)
		}
	}
}

func (c *Client) watchOnce(ctx context.Context, id string, seen func(wire.Deployment)) (wire.Deployment, error) {
	answer, err := c.send(ctx, call{method: http.MethodGet, path: path("deployments", id, "events")})
	if err != nil {
		return wire.Deployment{}, err
	}
	defer answer.Close()
	for events := bufio.NewReader(answer); ; {
		var deployment wire.Deployment
		var problem wire.Problem
		name, data, err := nextEvent(events)
		switch name {
		case "deployment":
			err = json.Unmarshal(data, &deployment)
		case "error":
			err = json.Unmarshal(data, &problem)
		}
		switch {
		case err != nil:
			return deployment, answer.broken(err)
		case name == "error":
			return deployment, problem.Err()
		case name == "deployment":
			if seen(deployment); deployment.Finished() {
				return deployment, nil
			}
		}
	}
}

// nextEvent reads one server-sent event, whose data is JSON and so needs no line ends.
func nextEvent(events *bufio.Reader) (name string, data []byte, _ error) {
	for {
		line, err := events.ReadBytes('\n')
		if err != nil {
			return "", nil, err
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			return name, data, nil
		}
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
		case "event":
			name = string(bytes.TrimSpace(value))
		case "data":
			data = append(data, value...)
		}
	}
}
