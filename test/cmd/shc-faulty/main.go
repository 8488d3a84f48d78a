// Command shc-faulty is shc with a fault injector around every step. Before and after each do and
// undo it asks the URL in SHC_TEST_FAULTS, which may keep it waiting, have it fail or have it panic.
package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"shc/modules/cli"
	"shc/modules/firewall"
	"shc/modules/gateway"
	"shc/modules/platform/steps"
	"shc/modules/server"
	"shc/modules/toolbox"
)

func main() {
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(cli.Main(context.Background(), os.Args[1:], streams, server.Command(intercept), gateway.Command(), firewall.Command(), toolbox.SyncFiles(), toolbox.Folders(), toolbox.Fill(), toolbox.Pack()))
}

func intercept(_ context.Context, s *steps.Step, direction steps.Direction, act func() error) error {
	if err := ask(s, direction, "before"); err != nil {
		return err
	}
	if err := act(); err != nil {
		return err
	}
	return ask(s, direction, "after")
}

func ask(s *steps.Step, direction steps.Direction, moment string) error {
	reply, err := http.PostForm(os.Getenv("SHC_TEST_FAULTS"), url.Values{
		"deployment": {s.Run().ID}, "step": {strconv.Itoa(s.Number())}, "label": {s.Label()}, "direction": {string(direction)}, "moment": {moment},
	})
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch reply.Header.Get("Fault") {
	case "fail":
		return errors.New("injected failure")
	case "panic":
		panic("injected failure")
	}
	return nil
}
