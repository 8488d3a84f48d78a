package cli

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/project"
	"shc/modules/spec"
	"shc/modules/wire"
)

func (s *session) network() *cobra.Command {
	return group("network", "Manage virtual networks, on whose segments granted stacks reach each other",
		s.command("list", "List the segments of every virtual network", func(ctx context.Context, _ []string) error {
			networks, err := s.server.Networks(ctx)
			if err != nil {
				return err
			}
			return s.out.print(networks, describeNetworks(networks...)...)
		}),
		s.command("show NAME", "Show a virtual network", func(ctx context.Context, args []string) error {
			return s.printNetwork(s.server.Network(ctx, args[0]))
		}),
		s.command("apply [FILE]", "Make a virtual network what its network.yaml says", s.applyNetworkFile),
		s.grant(),
		s.command("revoke NETWORK/SEGMENT [STACK]...", "Take a segment from stacks that have not joined it; with none named, remove the segment", s.revoke),
		s.command("remove NAME", "Remove a virtual network that no stack has joined", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveNetwork(ctx, args[0]), "Removed network %s.", args[0])
		}),
	)
}

func (s *session) printNetwork(network wire.Network, err error) error {
	if err != nil {
		return err
	}
	return s.out.print(network, describeNetworks(network)...)
}

func describeNetworks(networks ...wire.Network) []screen.Line {
	var rows [][]string
	for _, n := range networks {
		if len(n.Segments) == 0 {
			rows = append(rows, []string{n.Name, strconv.Itoa(n.Revision), "", "", ""})
		}
		for _, name := range slices.Sorted(maps.Keys(n.Segments)) {
			spans := "one node"
			if n.Segments[name].Swarm {
				spans = "swarm"
			}
			rows = append(rows, []string{n.Name + "/" + name, strconv.Itoa(n.Revision), spans, strings.Join(n.Segments[name].Stacks, " "), strings.Join(n.InUse[name], " ")})
		}
	}
	return screen.Table(rows, func(row []string) []string { return row }, "SEGMENT", "REVISION", "SPANS", "GRANTED", "JOINED")
}

func (s *session) applyNetworkFile(ctx context.Context, args []string) error {
	name := append(args, "network.yaml")[0]
	content, err := os.ReadFile(name)
	if err != nil {
		return errs.BadRequest.Newf("cannot read the network's file: %v", err)
	}
	network, faults := manifest.ReadNetwork(name, content)
	if err := project.Refusal(faults); err != nil {
		return err
	}
	return s.printNetwork(s.server.SetNetwork(ctx, network.Name, wire.NetworkRequest{Segments: network.Segments}))
}

// networkNow returns one with no revision and no segments if there is none of that name.
func (s *session) networkNow(ctx context.Context, name string) (wire.Network, error) {
	network, err := s.server.Network(ctx, name)
	if errs.Is(err, errs.NotFound) {
		return wire.Network{Name: name, Segments: map[string]wire.Segment{}}, nil
	}
	return network, err
}

// editSegment loses no change that someone else makes meanwhile.
func (s *session) editSegment(ctx context.Context, path string, edit func(segments map[string]wire.Segment, name string) error) error {
	name, segment, _ := strings.Cut(path, "/")
	if !spec.IsSegment(path) {
		return errs.BadRequest.Newf("%.100q is not NETWORK/SEGMENT", path).Hint("each is 1 to 40 lower-case letters, digits and dashes")
	}
	network, err := s.networkNow(ctx, name)
	if err == nil {
		err = edit(network.Segments, segment)
	}
	if err != nil {
		return err
	}
	return s.printNetwork(s.server.SetNetwork(ctx, name, wire.NetworkRequest{Segments: network.Segments, ExpectedRevision: &network.Revision}))
}

func (s *session) grant() *cobra.Command {
	var swarm bool
	cmd := s.command("grant NETWORK/SEGMENT STACK...", "Let stacks, which need not exist yet, join a segment; it is made if it is new", func(ctx context.Context, args []string) error {
		return s.editSegment(ctx, args[0], func(segments map[string]wire.Segment, name string) error {
			segments[name] = wire.Segment{Stacks: append(segments[name].Stacks, args[1:]...), Swarm: swarm || segments[name].Swarm}
			return nil
		})
	})
	cmd.Flags().BoolVar(&swarm, "swarm", false, "have the segment span the swarm's nodes")
	return cmd
}

func (s *session) revoke(ctx context.Context, args []string) error {
	return s.editSegment(ctx, args[0], func(segments map[string]wire.Segment, name string) error {
		segment, found := segments[name]
		if at := slices.IndexFunc(args[1:], func(stack string) bool { return !slices.Contains(segment.Stacks, stack) }); !found {
			return errs.NotFound.Newf("there is no segment %s", args[0]).Hint("list them with: shc network list")
		} else if at >= 0 {
			return errs.NotFound.Newf("segment %s is not granted to %.60q", args[0], args[1+at]).Hint("see who has it with: shc network list")
		}
		segment.Stacks = slices.DeleteFunc(segment.Stacks, func(stack string) bool { return slices.Contains(args[1:], stack) })
		if segments[name] = segment; len(args) == 1 {
			delete(segments, name)
		}
		return nil
	})
}

// reviewNetwork plans a tree's network, and applies it if told to.
func (d *deploying) reviewNetwork(ctx context.Context, apply bool) error {
	wanted := d.tree.Network
	if wanted == nil {
		return nil
	} else if d.network = (&outcome{Network: wanted.Name, Status: skipped}); d.files.noNetwork {
		return nil
	}
	now, err := d.networkNow(ctx, wanted.Name)
	if err != nil {
		return err
	}
	changes := segmentChanges(now, *wanted)
	same := now.Revision > 0 && !slices.ContainsFunc(changes, func(c wire.Change) bool { return c.Op != wire.OpUnchanged })
	if d.network.Status, d.network.Plan = planned, (&wire.Plan{Changes: changes, Unchanged: same}); !apply {
		return nil
	}
	// One that is unchanged is sent too, so that a token that may not manage it is told so on its first run.
	_, err = d.server.SetNetwork(ctx, wanted.Name, wire.NetworkRequest{Segments: wanted.Segments, ExpectedRevision: &now.Revision})
	if errs.Is(err, errs.Forbidden) {
		return errs.Forbidden.Newf("only an admin may manage the virtual network of network.yaml, so nothing was deployed").
			Hint("have an admin apply it, and deploy with --no-network")
	}
	d.network.Status = applied
	if same {
		d.network.Status = unchanged
	}
	return err
}

func segmentChanges(now, wanted wire.Network) []wire.Change {
	changes := []wire.Change{}
	all := maps.Clone(now.Segments)
	maps.Copy(all, wanted.Segments)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, had := now.Segments[name]
		next, has := wanted.Segments[name]
		change := wire.Change{Op: "update", Resource: "segment", Name: wanted.Name + "/" + name, Cause: "granted to " + strings.Join(next.Stacks, ", ")}
		switch taken := slices.IndexFunc(now.InUse[name], func(stack string) bool { return !next.Keeps(stack, old) }); {
		case taken >= 0:
			change.Op, change.Cause = wire.OpConflict, "stack "+now.InUse[name][taken]+" has joined it"
		case !had:
			change.Op = "create"
		case !has:
			change.Op, change.Cause = "delete", "network.yaml does not have it"
		case old.Swarm == next.Swarm && slices.Equal(old.Stacks, next.Stacks):
			change.Op, change.Cause = wire.OpUnchanged, ""
		}
		changes = append(changes, change)
	}
	return changes
}
