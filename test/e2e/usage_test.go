package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func followUsage(t *testing.T, server *world.Server, stack string) *json.Decoder {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+server.Scope()+"/stacks/"+stack+"/usage?follow=true", nil)
	request.Header.Set("Authorization", "Bearer "+server.Token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reply.Body.Close() })
	return json.NewDecoder(reply.Body)
}

func nextUsage(t *testing.T, lines *json.Decoder) (usage wire.Usage) {
	t.Helper()
	if err := lines.Decode(&usage); err != nil || usage.Error != nil {
		t.Fatalf("the stream ended: %v, %v", err, usage.Error)
	}
	return usage
}

func TestUsageFollowsAStackUntilItIsGone(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", compose(`services:
  web: {image: IMAGE, command: [sh, -c, "head -c ${size} /dev/zero > /dev/shm/held; testapp & while :; do :; done"], expose: [8080], cpus: 0.1, stop_signal: SIGKILL}
`))
	req.Vars = map[string]string{"size": "20000000"}
	server.Install(t, req)
	first := expect.Usage(t, server, "s").Services
	if len(first) != 1 || first[0].Name != "web" || first[0].CPU <= 0 || first[0].CPU > 0.5 || first[0].Memory < 20_000_000 || first[0].Memory >= 50_000_000 {
		t.Fatalf("the use is %+v", first)
	}

	lines, other := followUsage(t, server, "s"), followUsage(t, server, "s")
	await := func(what string, holds func([]wire.ServiceUsage) bool) {
		t.Helper()
		world.Await(t, what, func() bool { return holds(nextUsage(t, lines).Services) })
	}
	joined := nextUsage(t, other).Time
	world.Await(t, "both watchers to get the same line", func() bool { return nextUsage(t, lines).Time.Equal(joined) })
	server.Upgrade(t, "s", wire.UpgradeRequest{Vars: map[string]string{"size": "50000000"}})
	await("the new container", func(s []wire.ServiceUsage) bool { return len(s) == 1 && s[0].Memory >= 50_000_000 })
	requireWords(t, server.Must(t, "stack", "usage", "s"), "web", "MiB")
	change(t, server, "s", "stop")
	await("an empty list", func(s []wire.ServiceUsage) bool { return s != nil && len(s) == 0 })
	server.Uninstall(t, "s", true)
	world.Await(t, "the stream's end", func() bool {
		var usage wire.Usage
		err := lines.Decode(&usage)
		requireEqual(t, "its error", usage.Error, nil)
		return errors.Is(err, io.EOF)
	})
}
