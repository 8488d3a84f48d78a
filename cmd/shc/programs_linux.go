package main

import (
	"github.com/spf13/cobra"

	"shc/modules/agent"
	"shc/modules/cli"
	"shc/modules/firewall"
	"shc/modules/gateway"
	"shc/modules/server"
	"shc/modules/toolbox"
)

func programs() []*cobra.Command {
	return []*cobra.Command{
		server.Command(nil), cli.Checks(server.Doctor()), server.Restore(), agent.Command(), gateway.Command(), firewall.Command(),
		toolbox.Hello(), toolbox.SyncFiles(), toolbox.Folders(), toolbox.Fill(), toolbox.Pack(), toolbox.Htpasswd(),
	}
}
