package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

func (s *session) node() *cobra.Command {
	return group("node", "Manage the machines that run stacks",
		s.joinToken(),
		s.command("list", "List the nodes, and the swarm's workers", s.listNodes),
		s.command("leftovers", "List what the nodes have that the database cannot account for", s.listLeftovers),
		s.command("label NODE KEY=VALUE|KEY-...", "Set a node's labels; KEY- takes one off", s.labelNode),
		s.command("address NODE IP", "Set the public address that a node's hosts get in DNS; none takes it away", func(ctx context.Context, args []string) error {
			change := wire.NodeChange{Address: new(strings.TrimPrefix(args[1], "none"))}
			return s.sayIfDone(s.server.ChangeNode(ctx, args[0], change), "Set the address of node %s. A stack's records follow at its next upgrade.", args[0])
		}),
		s.evacuation("drain", "Move what can move off a node, and list what is pinned there", (*client.Client).DrainNode),
		s.command("activate NODE", "Let a drained node take work again", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.ActivateNode(ctx, args[0]), "Node %s takes work again.", args[0])
		}),
		s.evacuation("remove", "Revoke a node's identity, and move what can move", (*client.Client).RemoveNode),
	)
}

func (s *session) joinToken() *cobra.Command {
	var req wire.JoinTokenRequest
	cmd := s.command("token", "Print a token with which one machine can join", func(ctx context.Context, _ []string) error {
		made, err := s.server.JoinToken(ctx, req)
		if err != nil {
			return err
		}
		return s.out.print(made, screen.Text(made.Token))
	})
	cmd.Flags().StringVar(&req.Advertise, "advertise", "", "the `URL` at which that machine reaches the API (default: the server's --advertise)")
	cmd.Flags().StringVar(&req.Expires, "expires", "", "how long it may go unused (default: 1h)")
	return cmd
}

func (s *session) listNodes(ctx context.Context, _ []string) error {
	nodes, err := s.server.Nodes(ctx)
	if err != nil {
		return err
	}
	return s.out.print(nodes, screen.Table(nodes, func(n wire.Node) []string {
		memory := units.BytesSize(float64(n.Free.Memory)) + "/" + units.BytesSize(float64(n.Size.Memory))
		return []string{
			n.Name, n.Status, cmp.Or(mark(n.Agent, "yes"), "no"), n.Swarm, n.Address, fmt.Sprintf("%g/%g", n.Free.CPU, n.Size.CPU), memory, strings.Join(spec.Environ(n.Labels), " "),
		}
	}, "NAME", "STATUS", "AGENT", "SWARM", "ADDRESS", "FREE CPU", "FREE MEMORY", "LABELS")...)
}

func (s *session) listLeftovers(ctx context.Context, _ []string) error {
	left, err := s.server.Leftovers(ctx)
	if err != nil {
		return err
	}
	lines := screen.Table(left, func(l wire.NodeLeftover) []string {
		return []string{l.Node, l.Tenant + "/" + l.Environment + "/" + l.Stack, l.Reason, strings.Join(l.Objects, ", ")}
	}, "NODE", "STACK", "REASON", "OBJECTS")
	for i, l := range left {
		if !slices.ContainsFunc(left[:i], func(earlier wire.NodeLeftover) bool { return earlier.Reason == l.Reason }) {
			lines = append(lines, screen.Text(l.Reason+": "+l.Advice))
		}
	}
	return s.out.print(left, lines...)
}

func (s *session) labelNode(ctx context.Context, args []string) error {
	change := wire.NodeChange{Labels: map[string]string{}}
	for _, label := range args[1:] {
		if key, value, valued := strings.Cut(label, "="); valued {
			change.Labels[key] = value
		} else if key, off := strings.CutSuffix(label, "-"); off {
			change.Unlabel = append(change.Unlabel, key)
		} else {
			change.Labels[label] = "true"
		}
	}
	return s.sayIfDone(s.server.ChangeNode(ctx, args[0], change), "Labelled node %s.", args[0])
}

func (s *session) evacuation(verb, short string, start func(*client.Client, context.Context, string, string) (wire.Evacuation, error)) *cobra.Command {
	var how changing
	var timeout string
	var yes bool
	cmd := s.command(verb+" NODE", short, func(ctx context.Context, args []string) error {
		if !yes && s.typing() && s.err.Terminal && verb == "remove" && s.ask("This says that node %s has stopped, and revokes its key.\nType its name to go on: ", args[0]) != args[0] {
			return errs.BadRequest.Newf("that is not the node's name, so nothing was changed")
		}
		s.server.IdempotencyKey = how.key
		out, err := start(s.server, ctx, args[0], timeout)
		if err != nil {
			return err
		}
		var failed error
		for _, moving := range out.Moving {
			if how.wait {
				failed = cmp.Or(failed, s.seeMoved(ctx, moving.Deployment))
			}
		}
		return cmp.Or(failed, s.out.print(out, describeEvacuation(out)...))
	})
	cmd.Long = short + ".\nOf a silent node this says that it has stopped: stacks on shared storage then start elsewhere, with its data."
	how.registerUnguarded(cmd, &timeout)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (s *session) seeMoved(ctx context.Context, id string) error {
	d, err := s.server.Deployment(ctx, id)
	if err == nil {
		d, err = s.follow(ctx, d)
	}
	if err == nil && d.Error != nil {
		return deploymentError{d}
	}
	return err
}

func describeEvacuation(out wire.Evacuation) []screen.Line {
	rows := func(residents []wire.Resident) []screen.Line {
		var cells [][]string
		for _, r := range residents {
			cells = append(cells, []string{r.Tenant + "/" + r.Environment + "/" + r.Stack, r.Deployment + r.Reason})
		}
		return screen.Columns(cells...)
	}
	if len(out.Moving)+len(out.Pinned) == 0 {
		return []screen.Line{screen.Text("Nothing of shc's is on node " + out.Node + ".")}
	}
	return slices.Concat(screen.Section("Moves:", rows(out.Moving)), screen.Section("Pinned to "+out.Node+":", rows(out.Pinned)))
}
