// Command shc is the server, the agent, the gateway and the command line, in one binary.
package main

import (
	"context"
	"os"

	"shc/modules/agent"
	"shc/modules/cli"
	"shc/modules/firewall"
	"shc/modules/gateway"
	"shc/modules/server"
	"shc/modules/toolbox"
)

func main() {
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(cli.Main(context.Background(), os.Args[1:], streams, server.Command(nil), agent.Command(), gateway.Command(), firewall.Command(), toolbox.Hello(), toolbox.SyncFiles(), toolbox.Folders(), toolbox.Fill(), toolbox.Htpasswd()))
}
