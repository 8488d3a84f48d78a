// Command shc is the server, the agent, the gateway and the command line, in one binary.
package main

import (
	"context"
	"os"

	"shc/modules/cli"
)

func main() {
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(cli.Main(context.Background(), os.Args[1:], streams, programs()...))
}
