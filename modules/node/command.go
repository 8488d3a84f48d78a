package node

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"shc/modules/spec"
)

// The server's own environment may hold its database's password, so a command gets only this.
const commandPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Command runs a program as the server's user. It is killed, with its children, when ctx ends.
func (l *Local) Command(ctx context.Context, c Command) (Result, error) {
	scratch := filepath.Join(scratchDir, spec.NewID())
	defer l.RemoveFiles(scratch) //nolint:errcheck // the next start clears what is left
	if err := l.WriteFiles(filepath.Join(scratch, "app"), c.Files); err != nil {
		return Result{}, err
	}
	output, err := os.Create(filepath.Join(l.dataDir, scratch, "output"))
	if err != nil {
		return Result{}, err
	}
	defer output.Close()

	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...) //nolint:gosec // that is what the host-command grant allows
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(l.dataDir, scratch, "app"), c.Log, c.Log
	cmd.Env = slices.Concat([]string{commandPath}, c.Env, []string{c.OutputVar + "=" + output.Name()})
	if err := runAsGroup(cmd); ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	} else if cmd.ProcessState == nil {
		return Result{}, err
	}
	written, err := io.ReadAll(io.LimitReader(output, c.MaxOutput))
	return Result{cmd.ProcessState.ExitCode(), written}, err
}

// runAsGroup puts the command in the process group of a guard, which kills the group if its input
// ends without a line: when the command is cancelled, or this process is killed.
func runAsGroup(cmd *exec.Cmd) error {
	guard := exec.Command("/bin/sh", "-c", "read -r line || kill -KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	cmd.Cancel = lifeline.Close
	cmd.WaitDelay = time.Second // a child left in the background holds the log open
	err = cmd.Run()
	_, _ = io.WriteString(lifeline, "ended\n") // the guard is gone after a cancel
	_ = guard.Wait()
	return err
}
