package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// Logs passes on the lines of a stack's containers until they end, ctx does, or each fails.
func (c *Client) Logs(ctx context.Context, stack string, q wire.LogQuery, each func(wire.LogLine) error) error {
	query := with(with(with(nil, "service", q.Service), "follow", q.Follow), "tail", q.Tail)
	return readLines(ctx, c, path("stacks", stack, "logs"), query, func(line wire.LogLine) *errs.Error { return line.Error }, each)
}

// Usage passes on what a stack's containers use, about once a second, until ctx ends or each fails.
func (c *Client) Usage(ctx context.Context, stack string, each func(wire.Usage) error) error {
	return readLines(ctx, c, path("stacks", stack, "usage"), with(nil, "follow", true), func(line wire.Usage) *errs.Error { return line.Error }, each)
}

// readLines reads a reply of one JSON value a line. fault finds the error that ends one that broke off.
func readLines[T any](ctx context.Context, c *Client, path string, query url.Values, fault func(T) *errs.Error, each func(T) error) error {
	answer, err := c.sendScoped(ctx, call{method: http.MethodGet, path: path, query: query})
	if err != nil {
		return err
	}
	defer answer.Close()
	for lines := json.NewDecoder(answer); ; {
		var line T
		switch err := lines.Decode(&line); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return answer.broken(err)
		case fault(line) != nil:
			return fault(line)
		}
		if err := each(line); err != nil {
			return err
		}
	}
}

// Process is a command that runs in a container. Writing to it feeds its standard input.
type Process struct {
	input  *io.PipeWriter
	output *reply
}

// Exec starts a command. The caller must call Wait.
func (c *Client) Exec(ctx context.Context, stack string, req wire.ExecRequest) (*Process, error) {
	head, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	rest, input := io.Pipe()
	body := struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), rest), rest}
	output, err := c.sendScoped(ctx, call{
		method: http.MethodPost, path: path("stacks", stack, "exec"), body: body, contentType: "application/x-ndjson", duplex: true,
	})
	if err != nil {
		_ = input.Close()
		return nil, err
	}
	return &Process{input, output}, nil
}

// An encoder writes each value in one piece, and a pipe takes one piece at a time, so senders need no lock.
func (p *Process) send(input wire.ExecInput) error { return json.NewEncoder(p.input).Encode(input) }

func (p *Process) Write(stdin []byte) (int, error) {
	if err := p.send(wire.ExecInput{Stdin: stdin}); err != nil {
		return 0, err
	}
	return len(stdin), nil
}

// Resize tells a command that has a terminal its new size.
func (p *Process) Resize(size wire.Terminal) error { return p.send(wire.ExecInput{Resize: &size}) }

// CloseInput ends the command's standard input.
func (p *Process) CloseInput() { _ = p.input.Close() }

// Wait copies the command's output, and returns its exit code.
func (p *Process) Wait(stdout, stderr io.Writer) (int, error) {
	defer p.output.Close()
	defer p.CloseInput()
	for frames := json.NewDecoder(p.output); ; {
		var frame wire.ExecOutput
		err := frames.Decode(&frame)
		switch {
		case err != nil:
			return 0, p.output.broken(err)
		case frame.Error != nil:
			return 0, frame.Error
		case frame.ExitCode != nil:
			return *frame.ExitCode, nil
		case len(frame.Stderr) > 0:
			_, err = stderr.Write(frame.Stderr)
		default:
			_, err = stdout.Write(frame.Stdout)
		}
		if err != nil {
			return 0, err
		}
	}
}
