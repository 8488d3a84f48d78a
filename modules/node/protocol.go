package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"shc/modules/platform/control"
	"shc/modules/platform/errs"
	"shc/modules/platform/link"
	"shc/modules/spec"
)

// Protocol is raised whenever a server and an agent of different releases would misunderstand each other.
const Protocol = 1

// The server trusts an agent with little, and an agent's requests hold whole bundles.
const (
	mostGreeting = 64 << 10
	mostReply    = 4 << 20
	mostRequest  = 1 << 30
)

// Greeting is the first thing that an agent says.
type Greeting struct {
	Protocol int `json:"protocol"`
	// Secret and Name count only if the server does not know the agent's key.
	Secret string `json:"secret,omitempty"`
	Name   string `json:"name"`
	// Address is the operator's word on the public one. Source is the agent's own end of its way to the server.
	Address string     `json:"address,omitempty"`
	Source  netip.Addr `json:"source,omitzero"`
	Facts   Facts      `json:"facts"`
}

// Welcome is the server's answer.
type Welcome struct {
	Name     string `json:"name"`
	Instance string `json:"instance"`
	// Refusal ends the agent, since trying again would not help.
	Refusal *errs.Error `json:"refusal,omitempty"`
}

// Greet is the agent's side of a link's start.
func Greet(stream *link.Stream, greeting Greeting) (welcome Welcome, err error) {
	defer time.AfterFunc(link.Patience, func() { _ = stream.Close() }).Stop()
	if err = stream.Send(greeting); err == nil {
		err = stream.Receive(&welcome, mostGreeting)
	}
	return welcome, err
}

// request starts a stream. After those of callEngine and callDial, it carries plain bytes.
type request struct {
	Call string          `json:"call"`
	In   json.RawMessage `json:"in,omitempty"`
}

// reply is a piece of a command's log, or else the last message.
type reply struct {
	Log     []byte          `json:"log,omitempty"`
	Out     json.RawMessage `json:"out,omitempty"`
	Error   string          `json:"error,omitempty"`
	Refused bool            `json:"refused,omitempty"`
}

const (
	callEngine      = "engine"
	callDial        = "dial"
	callReady       = "ready"
	callSelfImage   = "self-image"
	callEngineSpace = "engine-space"
	callRoutes      = "routes"
	callWriteFiles  = "write-files"
	callRemoveFiles = "remove-files"
	callHas         = "has"
	callResolve     = "resolve"
	callCommand     = "command"
	callControl     = "control"
)

type writeFiles struct {
	Dir   string      `json:"dir"`
	Files []spec.File `json:"files"`
}

type controlCall struct {
	Role string          `json:"role"`
	Path string          `json:"path"`
	In   json.RawMessage `json:"in"`
}

func replyOf(out any, err error) reply {
	if err != nil {
		return reply{Error: err.Error(), Refused: errors.Is(err, control.ErrRefused)}
	}
	encoded, _ := json.Marshal(out) // plain data always encodes
	return reply{Out: encoded}
}

func (r reply) err() error {
	switch {
	case r.Refused:
		return fmt.Errorf("%w: %.1000s", control.ErrRefused, r.Error)
	case r.Error != "":
		return fmt.Errorf("%.1000s", r.Error)
	}
	return nil
}

// Serve answers one of the server's streams. A call ends when the server hangs up.
func (l *Local) Serve(ctx context.Context, stream *link.Stream) {
	var req request
	if stream.Receive(&req, mostRequest) != nil {
		return
	}
	switch req.Call {
	case callEngine:
		if conn, err := l.engine.Dial(ctx); err == nil {
			stream.Splice(conn)
		}
	case callDial:
		conn, err := with(req, func(address string) (net.Conn, error) { return l.dialSoon(ctx, address) })
		if _ = stream.Send(replyOf(nil, err)); err == nil {
			stream.Splice(conn)
		}
	default:
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			defer cancel()
			_, _ = io.Copy(io.Discard, stream)
		}()
		_ = stream.Send(replyOf(l.answer(ctx, req, &logReplies{stream: stream}))) // the server may be gone
	}
}

func (l *Local) dialSoon(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	return l.Dial(ctx, address)
}

func with[In, Out any](req request, act func(In) (Out, error)) (out Out, _ error) {
	var in In
	if err := json.Unmarshal(req.In, &in); err != nil {
		return out, err
	}
	return act(in)
}

func (l *Local) answer(ctx context.Context, req request, log io.Writer) (any, error) {
	switch req.Call {
	case callReady:
		return nil, l.ready(ctx)
	case callSelfImage:
		return l.SelfImage(ctx)
	case callEngineSpace:
		return l.EngineSpace(ctx)
	case callRoutes:
		return l.Routes()
	case callWriteFiles:
		return with(req, func(in writeFiles) (any, error) { return nil, l.WriteFiles(in.Dir, in.Files) })
	case callRemoveFiles:
		return with(req, func(paths []string) (any, error) { return nil, l.RemoveFiles(paths...) })
	case callHas:
		return with(req, func(path string) (bool, error) { return l.Has(path), nil })
	case callResolve:
		return with(req, func(paths []string) ([]Resolved, error) { return l.Resolve(ctx, paths) })
	case callCommand:
		return with(req, func(c Command) (Result, error) {
			c.Log = log
			return l.Command(ctx, c)
		})
	case callControl:
		return with(req, func(c controlCall) (json.RawMessage, error) { return l.Control(ctx, c.Role, c.Path, c.In) })
	}
	return nil, fmt.Errorf("this agent knows no call %.40q", req.Call)
}

type logReplies struct {
	mu     sync.Mutex
	stream *link.Stream
}

func (l *logReplies) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(p) == 0 {
		return 0, nil
	}
	return len(p), l.stream.Send(reply{Log: p})
}
