package runtime

import (
	"bytes"
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// A longer line of a container's log is passed on in pieces.
const maxLogLine = 1 << 20

// ObserveAll returns the replicas of an environment's stacks, in one call to the engine.
func (r *Runtime) ObserveAll(ctx context.Context, scope spec.Scope) ([]Replica, error) {
	host := r.nodes.Host(node.LocalName)
	return r.driver.Observe(ctx, host, host.Labels(scope))
}

// Observe returns a stack's replicas: all of them, or those of one service.
func (r *Runtime) Observe(ctx context.Context, installed *stack.Installed, service string) ([]Replica, error) {
	t := r.target(installed)
	if service == "" {
		return r.driver.Observe(ctx, t.Host, t.owner())
	}
	if names := t.Spec().Order(); !slices.Contains(names, service) {
		return nil, errs.NotFound.Newf("stack %s runs no service %.60q", t.Name, service).Hint("its services are: %s", strings.Join(names, ", "))
	}
	return r.driver.Observe(ctx, t.Host, t.owner(spec.LabelService, service))
}

// Endpoints returns where the gateway reaches the stack's containers.
func (r *Runtime) Endpoints(ctx context.Context, installed *stack.Installed) (map[spec.Container]netip.Addr, error) {
	return r.driver.Endpoints(ctx, r.target(installed))
}

// Running returns the container of a running replica. Number 0 takes the first.
func (r *Runtime) Running(ctx context.Context, installed *stack.Installed, service string, number int) (string, error) {
	if service == "" {
		return "", errs.BadRequest.Newf("name the service to run the command in")
	}
	replicas, err := r.Observe(ctx, installed, service)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(replicas, func(replica Replica) bool { return replica.Running() && (number == 0 || number == replica.Number) })
	if at < 0 {
		return "", errs.Conflict.Newf("service %s has no such running container", service).Hint("look at it with: shc stack show %s", installed.Name)
	}
	return replicas[at].ID, nil
}

// Engine returns the engine that runs the stack.
func (r *Runtime) Engine(installed *stack.Installed) *docker.Client {
	return r.target(installed).engine()
}

// Logs passes on the replicas' lines, one at a time: as they come if it follows, else replica by replica.
func (r *Runtime) Logs(ctx context.Context, installed *stack.Installed, replicas []Replica, q wire.LogQuery, emit func(wire.LogLine) error) error {
	t := r.target(installed)
	group, ctx := errgroup.WithContext(ctx)
	if !q.Follow {
		group.SetLimit(1)
	}
	var emitting sync.Mutex
	for _, replica := range replicas {
		service := t.service(replica.Service)
		if service.Logging.Driver == "none" {
			continue
		}
		lines := func(stream string) *logLines {
			return &logLines{emit: func(at time.Time, text string) error {
				emitting.Lock()
				defer emitting.Unlock()
				return emit(wire.LogLine{Time: at, Service: replica.Service, Replica: replica.Number, Stream: stream, Text: text})
			}}
		}
		group.Go(func() error {
			stdout, stderr := lines("stdout"), lines("stderr")
			options := docker.LogOptions{Follow: q.Follow, Timestamps: true, Tail: q.Tail, TTY: service.TTY}
			return cmp.Or(t.engine().Logs(ctx, replica.ID, options, stdout, stderr), stdout.flush(), stderr.flush())
		})
	}
	return group.Wait()
}

// logLines cuts a stream into lines, each of which starts with its time.
type logLines struct {
	partial []byte
	emit    func(time.Time, string) error
}

func (l *logLines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		// The engine cuts a long line into pieces, and puts the line's time before each.
		if stamp, _, found := bytes.Cut(l.partial, []byte(" ")); found && bytes.HasPrefix(piece, stamp) {
			piece = bytes.TrimPrefix(piece[len(stamp):], []byte(" "))
		}
		l.partial = append(l.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(l.partial) > maxLogLine {
			if err := l.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (l *logLines) flush() error {
	if len(l.partial) == 0 {
		return nil
	}
	line := strings.TrimSuffix(strings.TrimSuffix(string(l.partial), "\n"), "\r")
	l.partial = l.partial[:0]
	stamp, text, _ := strings.Cut(line, " ")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil {
		text = line
	}
	return l.emit(at, text)
}
