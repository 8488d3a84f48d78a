package runtime

import (
	"bytes"
	"cmp"
	"context"
	"maps"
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

// A node that takes longer to list its containers is shown without them.
const observePatience = 3 * time.Second

// ObserveAll returns the replicas of some of an environment's stacks, in few calls to each engine.
func (r *Runtime) ObserveAll(ctx context.Context, scope spec.Scope, rows []stack.Stack) ([]Replica, error) {
	type runner struct{ runtime, node string }
	runs, views := map[runner]map[string]stack.Stack{}, []*stack.Installed{}
	for _, row := range rows {
		for _, name := range row.Nodes() {
			at := runner{row.Runtime, name}
			if row.OnSwarm() {
				at.node = node.LocalName
			}
			if runs[at] == nil {
				runs[at], views = map[string]stack.Stack{}, append(views, &stack.Installed{Scope: scope, Runtime: at.runtime, Node: at.node})
			}
			runs[at][row.ID] = row
		}
	}
	return r.observeEach(ctx, views, func(ctx context.Context, t Target) ([]Replica, error) {
		own := runs[runner{t.Runtime, t.Node}]
		replicas, err := r.observeStacks(ctx, t, slices.Collect(maps.Values(own)))
		// A node speaks only for its own stacks.
		return slices.DeleteFunc(replicas, func(r Replica) bool { return own[r.StackID].ID == "" }), err
	})
}

func (r *Runtime) observeStacks(ctx context.Context, t Target, rows []stack.Stack) ([]Replica, error) {
	if !t.OnSwarm() {
		found, err := r.roster.containers(ctx, t, rows)
		return t.replicasOf(found), err
	}
	labels := t.Host.Labels(t.Scope)
	if len(rows) == 1 {
		labels[spec.LabelStackID] = rows[0].ID
	}
	return t.driver.Observe(ctx, t, labels)
}

func (r *Runtime) observeEach(ctx context.Context, views []*stack.Installed, observe func(context.Context, Target) ([]Replica, error)) ([]Replica, error) {
	found, group := make([][]Replica, len(views)), errgroup.Group{}
	for i, view := range views {
		group.Go(func() (err error) {
			if t := r.target(view); t.OnSwarm() || t.Node == node.LocalName {
				found[i], err = observe(ctx, t)
			} else {
				ctx, cancel := context.WithTimeout(ctx, observePatience)
				defer cancel()
				found[i], _ = observe(ctx, t)
			}
			if docker.IsNoManager(err) {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return sortReplicas(slices.Concat(found...)), err
}

// Observe returns a stack's replicas on the nodes that answer: all of them, or those of one service.
func (r *Runtime) Observe(ctx context.Context, installed *stack.Installed, service string) ([]Replica, error) {
	var only []string
	if names := installed.Spec().Order(); slices.Contains(names, service) {
		only = []string{spec.LabelService, service}
	} else if service != "" {
		return nil, errs.NotFound.Newf("stack %s runs no service %.60q", installed.Name, service).Hint("its services are: %s", strings.Join(names, ", "))
	}
	return r.observeEach(ctx, installed.Copies(), func(ctx context.Context, t Target) ([]Replica, error) {
		return t.driver.Observe(ctx, t, t.owner(only...))
	})
}

// Endpoints returns where the gateway reaches a copy's containers, and those others of it.
func (r *Runtime) Endpoints(ctx context.Context, installed *stack.Installed, others ...spec.Container) (map[spec.Container]string, error) {
	t := r.target(installed)
	return t.driver.Endpoints(ctx, t, others...)
}

// Running returns the container of a running replica, and its node. Number 0 takes the first, and so does an empty node.
func (r *Runtime) Running(ctx context.Context, installed *stack.Installed, service string, number int, on string) (node.Host, string, error) {
	if service == "" {
		return node.Host{}, "", errs.BadRequest.Newf("name the service to run the command in")
	}
	replicas, err := r.Observe(ctx, installed, service)
	replicas = slices.DeleteFunc(replicas, func(r Replica) bool {
		return !r.Running() || cmp.Or(number, r.Number) != r.Number || cmp.Or(on, r.Node) != r.Node
	})
	for _, replica := range replicas {
		if host := r.nodes.Host(replica.Node); host.Present {
			return host, replica.ID, nil
		}
	}
	switch {
	case err != nil:
	case len(replicas) == 0:
		err = errs.Conflict.Newf("service %s has no such running container", service).Hint("look at it with: shc stack show %s", installed.Name)
	default:
		err = errs.NeedsAgent.Newf("service %s runs on a Swarm worker whose agent is missing or silent, and a command needs one", service).
			Hint("an operator starts `shc agent` there; `shc node list` shows which nodes have one")
	}
	return node.Host{}, "", err
}

// Logs passes on the replicas' lines, one at a time: as they come if it follows, else replica by replica.
func (r *Runtime) Logs(ctx context.Context, installed *stack.Installed, replicas []Replica, q wire.LogQuery, emit func(wire.LogLine) error) error {
	group, ctx := errgroup.WithContext(ctx)
	if !q.Follow {
		group.SetLimit(1)
	}
	var emitting sync.Mutex
	for _, replica := range replicas {
		t := r.target(installed.On(cmp.Or(replica.Node, installed.Node)))
		service, _ := installed.Spec().Service(replica.Service)
		if service.Logging.Driver == "none" {
			continue
		}
		lines := func(stream string) *logLines {
			return &logLines{emit: func(at time.Time, text string) error {
				emitting.Lock()
				defer emitting.Unlock()
				return emit(wire.LogLine{Time: at, Service: replica.Service, Replica: replica.Number, Node: cmp.Or(replica.Node, replica.Worker), Stream: stream, Text: text})
			}}
		}
		group.Go(func() error {
			stdout, stderr := lines("stdout"), lines("stderr")
			options := docker.LogOptions{Follow: q.Follow, Timestamps: true, Tail: q.Tail, TTY: service.TTY}
			return cmp.Or(t.driver.Logs(ctx, t, replica, options, stdout, stderr), stdout.flush(), stderr.flush())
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
