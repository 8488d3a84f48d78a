//go:build !linux

package main

import (
	"github.com/spf13/cobra"

	"shc/modules/cli"
)

func programs() []*cobra.Command {
	return cli.NeedLinux("serve", "doctor", "restore-server", "agent", "gateway")
}
