package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/wire"
)

func (s *session) stackExec() *cobra.Command {
	var req wire.ExecRequest
	var noTTY bool
	cmd := s.command("exec STACK SERVICE -- COMMAND...", "Run a command in a service's container", func(ctx context.Context, args []string) error {
		req.Service, req.Command = args[1], args[2:]
		if _, typed := screen.Descriptor(s.in); typed && s.out.Terminal && !noTTY {
			req.TTY = new(s.terminalSize())
		}
		return s.exec(ctx, args[0], req)
	})
	cmd.Flags().IntVar(&req.Replica, "replica", 0, "the replica's `number` (default: the first that runs)")
	cmd.Flags().StringVar(&req.Node, "node", "", "the copy on the node of this `name`")
	cmd.Flags().BoolVarP(&noTTY, "no-tty", "T", false, "give the command no terminal, even when on one")
	return cmd
}

func (s *session) exec(ctx context.Context, stack string, req wire.ExecRequest) error {
	if req.TTY != nil { // dying at once would leave the terminal raw
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
	}
	process, err := s.server.Exec(ctx, stack, req)
	if err != nil {
		return err
	}
	if req.TTY != nil {
		defer s.lendTerminal(process)()
	}
	go func() {
		_, _ = io.Copy(process, s.in) // a command may end without reading it all
		process.CloseInput()
	}()
	code, err := process.Wait(s.out, s.err)
	switch {
	case err == nil:
		return exitStatus(code)
	case ctx.Err() != nil:
		return exitStatus(exitInterrupted)
	}
	return err
}

// lendTerminal passes keys and the window's size to the process, until it is taken back.
func (s *session) lendTerminal(process *client.Process) (takeBack func()) {
	keyboard, _ := screen.Descriptor(s.in)
	before, err := term.MakeRaw(keyboard)
	if err != nil { // the command still gets whole lines
		return func() {}
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for range resized {
			_ = process.Resize(s.terminalSize()) // Wait reports a broken connection
		}
	}()
	return func() {
		signal.Stop(resized)
		close(resized)
		_ = term.Restore(keyboard, before) // it fails only if the terminal is gone
	}
}

func (s *session) terminalSize() wire.Terminal {
	columns, rows := s.out.Size()
	return wire.Terminal{Rows: uint(rows), Columns: uint(columns)}
}
