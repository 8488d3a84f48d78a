package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"shc/modules/platform/disk"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/link"
	"shc/modules/spec"
)

const (
	callTimeout = 2 * time.Minute
	// A dial that is meant to be brief still has the link to cross twice.
	linkAllowance = 2 * time.Second
)

// remote is a machine that is reached through its agent, for as long as one link lasts. Without a session it is away.
type remote struct {
	name    string
	session *link.Session
	engine  *docker.Client
}

func errAway(name string) error { return errs.NodeAway.Newf("node %s does not answer", name) }

func away(name string) *remote { return &remote{name: name, engine: docker.Unreachable(errAway(name))} }

func reach(ctx context.Context, name string, session *link.Session) (r *remote, err error) {
	r = &remote{name: name, session: session}
	r.engine, err = docker.ConnectThrough(ctx, func(context.Context) (net.Conn, error) { return r.open(callEngine, nil) })
	return r, err
}

func (r *remote) open(call string, in any) (*link.Stream, error) {
	if r.session == nil {
		return nil, errAway(r.name)
	}
	encoded, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	stream, err := r.session.Open()
	if err != nil || stream.Send(request{call, encoded}) != nil { // the session ends with its streams
		return nil, errAway(r.name)
	}
	return stream, nil
}

func (r *remote) finish(ctx context.Context, stream *link.Stream, out any, log io.Writer) error {
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	for {
		var next reply
		switch err := stream.Receive(&next, mostReply); {
		case err != nil:
			return cmp.Or(context.Cause(ctx), errAway(r.name))
		case next.Log != nil:
			_, _ = log.Write(next.Log) // a log takes whatever it is given
		case next.Error != "":
			return next.err()
		default:
			return json.Unmarshal(next.Out, out)
		}
	}
}

func call[Out any](ctx context.Context, r *remote, name string, in any, log io.Writer) (out Out, _ error) {
	stream, err := r.open(name, in)
	if err != nil {
		return out, err
	}
	defer stream.Close()
	err = r.finish(ctx, stream, &out, log)
	return out, err
}

func brief[Out any](ctx context.Context, r *remote, name string, in any) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call[Out](ctx, r, name, in, io.Discard)
}

func (r *remote) Engine() *docker.Client { return r.engine }

func (r *remote) SelfImage(ctx context.Context) (string, error) {
	return brief[string](ctx, r, callSelfImage, nil)
}

func (r *remote) EngineSpace(ctx context.Context) (disk.Space, error) {
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	return call[disk.Space](ctx, r, callEngineSpace, nil, io.Discard)
}

func (r *remote) Dial(ctx context.Context, address string) (net.Conn, error) {
	stream, err := r.open(callDial, address)
	if err != nil {
		return nil, err
	}
	if deadline, bounded := ctx.Deadline(); bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline.Add(linkAllowance))
		defer cancel()
	}
	if err := r.finish(ctx, stream, new(any), io.Discard); err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

func (r *remote) Routes() ([]netip.Prefix, error) {
	routes, err := brief[[]netip.Prefix](context.Background(), r, callRoutes, nil)
	return slices.DeleteFunc(routes, func(p netip.Prefix) bool { return !p.Addr().Is4() }), err
}

func (r *remote) WriteFiles(dir string, files []spec.File) error {
	_, err := brief[any](context.Background(), r, callWriteFiles, writeFiles{dir, files})
	return err
}

func (r *remote) RemoveFiles(paths ...string) error {
	_, err := brief[any](context.Background(), r, callRemoveFiles, paths)
	return err
}

// Has takes a lost link for no. Whatever was to follow fails too.
func (r *remote) Has(path string) bool {
	has, _ := brief[bool](context.Background(), r, callHas, path)
	return has
}

func (r *remote) Resolve(ctx context.Context, paths []string) ([]Resolved, error) {
	resolved, err := brief[[]Resolved](ctx, r, callResolve, paths)
	if err != nil || len(resolved) != len(paths) {
		return nil, errs.NodeAway.Newf("node %s did not look up its paths: %v", r.name, err).Hint("its agent may be older than the server")
	}
	return resolved, nil
}

func (r *remote) Command(ctx context.Context, c Command) (Result, error) {
	return call[Result](ctx, r, callCommand, c, c.Log)
}

func (r *remote) Control(ctx context.Context, role, path string, in json.RawMessage) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, r, callControl, controlCall{role, path, in}, io.Discard)
}

func (r *remote) Ended() <-chan struct{} { return r.session.Ended() }

// Lasts ends a link that has lost its engine, so that the node shows as away until its agent links again.
func (r *remote) Lasts(ctx context.Context) bool {
	serves := r.Serves(ctx)
	if !serves && ctx.Err() == nil {
		_ = r.session.Close() // it is lost either way
	}
	return serves
}

func (r *remote) Serves(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	_, err := call[any](ctx, r, callReady, nil, io.Discard)
	return err == nil
}

func (r *remote) linked() bool {
	if r == nil || r.session == nil {
		return false
	}
	select {
	case <-r.Ended():
		return false
	default:
		return true
	}
}
