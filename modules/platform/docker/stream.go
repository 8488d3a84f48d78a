package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"strconv"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

// LogOptions selects a container's log.
type LogOptions struct {
	Follow     bool
	Timestamps bool
	Tail       int // 0 is all
	TTY        bool
}

// Logs copies the container's log. It ends with ctx, or when the log does.
func (c *Client) Logs(ctx context.Context, id string, opts LogOptions, stdout, stderr io.Writer) error {
	return copyLog(ctx, c.api.ContainerLogs, id, opts, stdout, stderr)
}

// TaskLogs is like Logs, for a task on any node of the swarm that this engine manages.
func (c *Client) TaskLogs(ctx context.Context, id string, opts LogOptions, stdout, stderr io.Writer) error {
	return copyLog(ctx, c.api.TaskLogs, id, opts, stdout, stderr)
}

func copyLog(ctx context.Context, open func(context.Context, string, container.LogsOptions) (io.ReadCloser, error), id string, opts LogOptions, stdout, stderr io.Writer) error {
	request := container.LogsOptions{ShowStdout: true, ShowStderr: true, Follow: opts.Follow, Timestamps: opts.Timestamps, Tail: "all"}
	if opts.Tail > 0 {
		request.Tail = strconv.Itoa(opts.Tail)
	}
	stream, err := open(ctx, id, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	return split(stream, opts.TTY, stdout, stderr)
}

// split separates the two outputs, which a terminal has already merged.
func split(stream io.Reader, tty bool, stdout, stderr io.Writer) (err error) {
	if tty {
		_, err = io.Copy(stdout, stream)
	} else {
		_, err = stdcopy.StdCopy(stdout, stderr, stream)
	}
	return err
}

// Size is a terminal's rows and columns.
type Size struct{ Rows, Columns uint }

// Process is a command and its streams. Stdin may be nil.
type Process struct {
	Command        []string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if set, gives the command a terminal and brings each size that it should have.
	Terminal <-chan Size
}

// Exec runs a command in a running container and returns its exit code. The engine cannot end an
// exec, so when ctx ends the command goes on.
func (c *Client) Exec(ctx context.Context, id string, p Process) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tty := p.Terminal != nil
	short, cancelShort := reading(ctx)
	defer cancelShort()
	made, err := c.api.ContainerExecCreate(short, id, container.ExecOptions{
		Cmd: p.Command, Env: p.Env, Tty: tty, AttachStdin: p.Stdin != nil, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, err
	}
	conn, err := c.api.ContainerExecAttach(short, made.ID, container.ExecAttachOptions{Tty: tty})
	if err != nil {
		return 0, err
	}
	if tty {
		go c.resizeExec(ctx, made.ID, p.Terminal)
	}
	if err := pump(ctx, conn, p); err != nil {
		return 0, err
	}
	return c.execExitCode(ctx, made.ID)
}

func (c *Client) resizeExec(ctx context.Context, id string, sizes <-chan Size) {
	for {
		select {
		case size := <-sizes:
			// It fails only once the command has ended.
			_ = c.api.ContainerExecResize(ctx, id, container.ResizeOptions{Height: size.Rows, Width: size.Columns})
		case <-ctx.Done():
			return
		}
	}
}

func (c *Client) execExitCode(ctx context.Context, id string) (code int, err error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	err = settle(ctx, func() (bool, error) {
		state, err := c.api.ContainerExecInspect(ctx, id)
		if err == nil && state.Running {
			return true, io.ErrUnexpectedEOF // the output ended before the command
		}
		code = state.ExitCode
		return false, err
	})
	return code, err
}

func pump(ctx context.Context, conn types.HijackedResponse, p Process) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	if p.Stdin != nil {
		go func() {
			// A command may end without reading its input.
			_, _ = io.Copy(conn.Conn, p.Stdin)
			_ = conn.CloseWrite()
		}()
	}
	err := split(conn.Reader, p.Terminal != nil, p.Stdout, p.Stderr)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// RunAttached starts a created container with p's streams, and returns its exit code.
func (c *Client) RunAttached(ctx context.Context, id string, p Process) (int, error) {
	conn, err := c.api.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := c.Start(ctx, id); err != nil {
		return 0, err
	}
	if err := pump(ctx, conn, p); err != nil {
		return 0, err
	}
	return c.Wait(ctx, id)
}

// Touch puts an empty file that anyone may write at the root of a container that has not started.
func (c *Client) Touch(ctx context.Context, id, name string) error {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o666}); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	ctx, cancel := changing(ctx)
	defer cancel()
	return c.api.CopyToContainer(ctx, id, "/", &archive, container.CopyToContainerOptions{})
}

// ReadFile returns up to limit bytes of a file in a container that has stopped.
func (c *Client) ReadFile(ctx context.Context, id, path string, limit int64) ([]byte, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	stream, _, err := c.api.CopyFromContainer(ctx, id, path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(archive, limit))
}
