// Package cli is the command line: a thin client of the HTTP API.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/client"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Streams are the process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs a command and returns its exit code. programs are the commands that are not clients.
func Main(ctx context.Context, args []string, streams Streams, programs ...*cobra.Command) int {
	root := &cobra.Command{Use: "shc", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(append(programs, install())...)
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(streams.Err, "Error:", err)
		return 1
	}
	return 0
}

func install() *cobra.Command {
	var req wire.StackRequest
	cmd := &cobra.Command{Use: "install APP", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		url, err := os.ReadFile(filepath.Join(client.DataDir(), client.URLFile))
		if err != nil {
			return err
		}
		token, err := os.ReadFile(filepath.Join(client.DataDir(), client.TokenFile))
		if err != nil {
			return err
		}
		server := client.Client{URL: strings.TrimSpace(string(url)), Token: strings.TrimSpace(string(token))}
		req.App = args[0]
		deployment, err := server.Install(cmd.Context(), spec.DefaultScope(), req)
		fmt.Fprintln(cmd.OutOrStdout(), strings.Join(deployment.URLs, "\n"))
		return err
	}}
	cmd.Flags().StringVar(&req.Name, "stack", "", "the stack's name")
	return cmd
}
