package action

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// The script prints at most $2 bytes of the file $1, and removes it.
const takeOutput = `[ -f "$1" ] || exit 0; head -c "$2" "$1"; rm -f "$1"`

// The engine cannot end an exec. The script kills each process whose environment has the entry $1, until none is left.
const killMarked = `for round in 1 2 3 4 5 6 7 8; do found=
for p in /proc/[0-9]*; do tr '\0' '\n' < $p/environ | grep -qxF "$1" && kill -9 ${p#/proc/} && found=1; done 2>/dev/null
[ -n "$found" ] || exit 0; done`

const killPatience = 10 * time.Second

// mark tells the processes of a step from the container's others.
func (c call) mark() string { return fmt.Sprintf("shc_step=%s-%d", c.step.Run().ID, c.step.Number()) }

// kill does what it can: the container may have gone, or have no shell.
func (c call) kill(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killPatience)
	defer cancel()
	code, err := c.host.Engine().Exec(ctx, id, docker.Process{Command: []string{"sh", "-c", killMarked, "sh", c.mark()}, Stdout: io.Discard, Stderr: io.Discard})
	if err != nil || code != 0 {
		c.step.Logf(ctx, "--- the command could not be ended, and may still be running")
	}
}

// undoExec ends a command that a stopped server left running.
func (r *Runner) undoExec(ctx context.Context, c call) error {
	var where string
	saved, err := c.step.Saved(&where)
	if saved && err == nil && c.step.Unfinished() {
		id, on, _ := strings.Cut(where, " ")
		c.host = r.nodes.Host(cmp.Or(on, c.host.Name))
		c.kill(ctx, id)
	}
	return err
}

func (r *Runner) runExec(ctx context.Context, c call) error {
	host, id, err := r.containers.Running(ctx, c.stack, c.command.Exec, 0, "")
	if c.host = host; err != nil {
		return errs.HookFailed.Newf("%s cannot run: %s", c.step.Label(), errs.From(err, errs.HookFailed).Message)
	}
	// Any user may write there, even in a read-only container, and it never reaches the disk.
	outputPath := fmt.Sprintf("/dev/shm/.shc-output-%s-%d", c.step.Run().ID, c.step.Number())
	engine, log := c.host.Engine(), c.step.Log(ctx)
	if err := c.step.Save(id + " " + host.Name); err != nil {
		return err
	}
	p, done := c.process(ctx, log)
	defer done()
	p.Command, p.Env = c.command.Run, append(spec.Environ(c.env(outputPath)), c.mark())
	code, err := engine.Exec(ctx, id, p)
	if log.End(); err != nil {
		if !steps.Interrupted(ctx) {
			c.kill(ctx, id)
		}
		return err
	}
	var output bytes.Buffer
	if c.maySetVars() {
		take := docker.Process{Command: []string{"sh", "-c", takeOutput, "sh", outputPath, strconv.Itoa(maxOutput + 1)}, Stdout: &bounded{&output}, Stderr: io.Discard}
		if taken, err := engine.Exec(ctx, id, take); err != nil && code == 0 {
			return fmt.Errorf("read $%s: %w", outputVar, err)
		} else if taken != 0 { // the image has no shell, and what was printed is the engine's complaint
			output.Reset()
		}
	}
	return r.conclude(ctx, c, id, code, output.Bytes())
}

// bounded does not trust the container's own head to stop.
type bounded struct{ to *bytes.Buffer }

func (b *bounded) Write(p []byte) (int, error) {
	if b.to.Len() > maxOutput {
		return 0, io.ErrShortWrite
	}
	return b.to.Write(p)
}

func (r *Runner) runOnHost(ctx context.Context, c call) error {
	if c.streaming() {
		return errNoStreams(c)
	}
	files, err := r.stacks.Bundle(ctx, c.stack.Scope, c.stack.Current.Bundle)
	if err != nil {
		return err
	}
	log := c.step.Log(ctx)
	command := node.Command{Args: c.command.Run, Env: spec.Environ(c.env("")), Log: log, OutputVar: outputVar, MaxOutput: maxOutput + 1}
	for _, file := range files.Files() {
		command.Files = append(command.Files, spec.File{Path: file.Path, Dir: file.Dir, Mode: file.Mode(), Content: file.Content})
	}
	result, err := c.host.Command(ctx, command)
	if log.End(); err != nil && ctx.Err() == nil {
		return errs.HookFailed.Newf("%s could not be started: %v", c.step.Label(), err)
	} else if err != nil {
		return err
	}
	return r.conclude(ctx, c, "", result.ExitCode, result.Output)
}
