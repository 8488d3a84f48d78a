package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"shc/modules/platform/batch"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const jsonLines = "application/x-ndjson"

// stream is a reply that is sent as it is made.
type stream struct {
	batch.Reply
	control *http.ResponseController
}

func (h *handlers) streaming(contentType string, send func(context.Context, stream)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		_, w := humachi.Unwrap(ctx)
		s := stream{batch.Reply{ResponseWriter: w}, http.NewResponseController(w)}
		_ = s.control.EnableFullDuplex() // HTTP/2 has no need of it
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Connection", "close") // a body that was cut off leaves it unusable
		w.WriteHeader(http.StatusOK)
		if s.control.Flush() == nil {
			allowed, end := context.WithCancelCause(ctx.Context())
			defer end(nil)
			go h.endWithToken(allowed, end)
			send(allowed, s)
		}
	}}
}

// How long a stream can outlive its token.
const recheckInterval = 2 * time.Second

func (h *handlers) endWithToken(ctx context.Context, end context.CancelCauseFunc) {
	for {
		select {
		case <-time.After(recheckInterval):
		case <-ctx.Done():
			return
		}
		if err := h.Accounts.Check(ctx, visitOf(ctx).token); errs.Is(err, errs.Unauthenticated) {
			end(err)
		}
	}
}

// line sends one JSON value between prefix and suffix.
func (s stream) line(prefix string, value any, suffix string) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = io.WriteString(s, prefix+string(encoded)+suffix)
	}
	return err
}

type logsInput struct {
	Named
	wire.LogQuery
}

type execInput struct {
	Named
	body *frames
}

// Resolve takes the body as a stream, since input may follow while the reply is sent.
func (in *execInput) Resolve(ctx huma.Context) []error {
	limited := &io.LimitedReader{R: ctx.BodyReader()}
	in.body = &frames{limited, json.NewDecoder(limited)}
	return nil
}

// frames reads JSON values, each within maxBody.
type frames struct {
	limited *io.LimitedReader
	decoder *json.Decoder
}

func (f *frames) next(into any) error {
	f.limited.N = maxBody
	return f.decoder.Decode(into)
}

func (h *handlers) routeStreams() {
	logs := operation(viewers, http.MethodGet, "/stacks/{name}/logs", "stack-logs", "Read the containers' logs")
	logs.Responses = map[string]*huma.Response{"200": response("One object a line.", jsonLines, schemaOf[wire.LogLine](h))}
	scoped(h, logs, h.logs)

	exec := operation(deployers, http.MethodPost, "/stacks/{name}/exec", "exec", "Run a command in a container")
	exec.Responses = map[string]*huma.Response{"200": response("One object a line.", jsonLines, schemaOf[wire.ExecOutput](h))}
	scoped(h, exec, h.exec)
	// huma would read the whole of a body that it had been told of.
	h.api.OpenAPI().Paths[inScope+exec.Path].Post.RequestBody = &huma.RequestBody{
		Description: "An ExecRequest, then any number of ExecInput values.", Required: true,
		Content: map[string]*huma.MediaType{jsonLines: {Schema: &huma.Schema{AnyOf: []*huma.Schema{schemaOf[wire.ExecRequest](h), schemaOf[wire.ExecInput](h)}}}},
	}
}

func (h *handlers) logs(ctx context.Context, c caller, in *logsInput) (*huma.StreamResponse, error) {
	installed, err := h.Open(ctx, c.Scope, in.Name)
	if err != nil {
		return nil, err
	}
	replicas, err := h.Runtime.Observe(ctx, installed, in.Service)
	return h.streaming(jsonLines, func(ctx context.Context, s stream) {
		lines := batch.New(s)
		defer lines.Flush() //nolint:errcheck // the caller may be gone
		encoder := json.NewEncoder(lines)
		emit := func(line wire.LogLine) error { return encoder.Encode(line) }
		if err := h.Runtime.Logs(ctx, installed, replicas, in.LogQuery, emit); err != nil {
			_ = emit(wire.LogLine{Error: h.coded(causeOf(ctx, err))}) // the caller may be gone
		}
	}), err
}

// causeOf prefers the reason why ctx ended, such as the server stopping.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (h *handlers) exec(ctx context.Context, c caller, in *execInput) (*huma.StreamResponse, error) {
	var req wire.ExecRequest
	if err := in.body.next(&req); err != nil || len(req.Command) == 0 {
		return nil, errs.BadRequest.Newf(`the body must start with an object such as {"service": "web", "command": ["ls"]}`)
	}
	installed, err := h.Enter(ctx, c.Caller, in.Name)
	if err != nil {
		return nil, err
	}
	host, id, err := h.Runtime.Running(ctx, installed, req.Service, req.Replica, req.Node)
	if err != nil {
		return nil, err
	}
	err = h.DB.Write(ctx, c.recording(errs.StackEntered, in.Name+" "+req.Service))
	return h.streaming(jsonLines, func(ctx context.Context, s stream) {
		code, err := runCommand(ctx, host.Engine(), id, req, in.body, s)
		last := wire.ExecOutput{ExitCode: &code}
		if err != nil {
			last = wire.ExecOutput{Error: h.coded(causeOf(ctx, err))}
		}
		_ = s.line("", last, "\n") // the caller may be gone
	}), err
}

func runCommand(ctx context.Context, engine *docker.Client, id string, req wire.ExecRequest, body *frames, s stream) (int, error) {
	stdin, feed := io.Pipe()
	process := docker.Process{
		Command: req.Command, Stdin: stdin,
		Stdout: writerFunc(func(p []byte) error { return s.line("", wire.ExecOutput{Stdout: p}, "\n") }),
		Stderr: writerFunc(func(p []byte) error { return s.line("", wire.ExecOutput{Stderr: p}, "\n") }),
	}
	sizes := make(chan docker.Size, 16)
	if req.TTY != nil {
		process.Terminal = sizes
		sizes <- docker.Size(*req.TTY)
	}
	fed := make(chan struct{})
	go func() {
		defer close(fed)
		feed.CloseWithError(feedInput(body, feed, sizes))
	}()
	code, err := engine.Exec(ctx, id, process)
	// The body must not be read once the handler has returned.
	_, _ = stdin.Close(), s.control.SetReadDeadline(time.Now())
	<-fed
	return code, err
}

func feedInput(body *frames, stdin io.Writer, sizes chan<- docker.Size) error {
	for {
		var input wire.ExecInput
		if err := body.next(&input); err != nil {
			return err
		}
		if input.Resize != nil && len(sizes) < cap(sizes) {
			sizes <- docker.Size(*input.Resize)
		}
		if _, err := stdin.Write(input.Stdin); err != nil {
			return err
		}
	}
}

type writerFunc func([]byte) error

func (write writerFunc) Write(p []byte) (int, error) { return len(p), write(p) }
