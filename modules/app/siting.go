package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"shc/modules/ingress"
	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// awaitedError says that an order cannot be planned until a node answers.
type awaitedError struct{ node string }

func (e awaitedError) Error() string { return "node " + e.node + " does not answer" }

// use records that the order's plan depends on the nodes.
func (s *Service) use(o *Order, nodes ...string) error {
	o.nodes = union(o.nodes, nodes)
	for _, name := range nodes {
		if host := s.Nodes.Host(name); !host.Present && !host.Stopped() {
			return awaitedError{name}
		}
	}
	return nil
}

// lostNode returns one of the order's nodes that has stopped answering, which would explain a failure.
func (s *Service) lostNode(ctx context.Context, o *Order) string {
	for _, name := range o.nodes {
		if visit, err := s.Nodes.Visit(name); errors.Is(err, steps.ErrAway) || visit != nil && !visit.Lasts(ctx) && ctx.Err() == nil {
			return name
		}
	}
	return ""
}

// siting is what the choice of a revision's nodes and storage is made from.
type siting struct {
	order    *Order
	row      stack.Stack
	revision *stack.Revision
	kept     storage.Record
	// before is nil for an install.
	before *stack.Revision
}

// dataOn returns the nodes that alone have some of the stack's data, and whether a provider has any.
func (s *Service) dataOn(ctx context.Context, row stack.Stack, before *stack.Revision, st *spec.Stack) (nodes []string, provided bool, _ error) {
	if before != nil && before.Spec.WritesToHost() {
		nodes = before.Nodes
	}
	volumes, err := s.Data.Volumes(ctx, row.Scope, row.DataID)
	for _, v := range volumes {
		if v.Node == "" {
			provided = true
		} else if st.HoldsData(v.Name) || before != nil && before.Spec.HoldsData(v.Name) {
			nodes = union(nodes, []string{v.Node})
		}
	}
	return nodes, provided, err
}

// site gives a revision its storage and its nodes. On Swarm that is only where its data is, if that is settled.
func (s *Service) site(ctx context.Context, in siting) error {
	st, req := in.revision.Spec, &in.revision.Request
	pinned, provided, err := s.dataOn(ctx, in.row, in.before, st)
	if err != nil {
		return err
	}
	choice := storage.Choice{Asked: req.StorageProvider, Hinted: st.Storage.Provider, Pinned: len(req.Nodes) > 0, Swarm: in.row.OnSwarm()}
	if provided || len(pinned) > 0 && in.kept.Location == "" {
		choice.Kept = &in.kept
	}
	if in.order.Restore != nil && (len(in.order.Request.Nodes) > 0 && bringsAll(st) || len(s.unstopped(pinned)) == 0) { // it brings its data along
		pinned = nil
	}
	if st.Storage, err = s.chooseStorage(choice, req.Disk, st.Storage.Disk); err != nil {
		return err
	}
	switch {
	case in.row.OnSwarm():
		if in.revision.Nodes, err = s.homeOf(in, pinned, provided); err == nil && provided && in.before != nil {
			err = s.use(in.order, in.before.Nodes[0]) // the writers there must be seen to stop
		}
	case req.HA != nil && *req.HA:
		return errs.Unsupported.Newf("--ha needs --runtime %s", spec.Swarm).Hint("on %s, --node twice runs a whole copy on each node", spec.Compose)
	default:
		in.revision.Nodes, err = s.nodesOf(ctx, in, pinned)
	}
	if err != nil {
		return err
	}
	return s.use(in.order, in.revision.Nodes...)
}

func (s *Service) chooseStorage(choice storage.Choice, asked string, hinted int64) (chosen spec.Storage, err error) {
	if chosen.Provider, chosen.Location, err = s.Providers.Choose(choice); err != nil || asked == "" {
		chosen.Disk = min(hinted, placement.MostBytes)
		return chosen, err
	}
	if chosen.Disk, err = units.RAMInBytes(asked); err != nil || chosen.Disk < 0 || chosen.Disk > placement.MostBytes {
		return chosen, errs.BadRequest.Newf("the disk %.40q is not a size such as 5GiB", asked)
	}
	return chosen, nil
}

func errPinned(row stack.Stack, nodes []string, why string) error {
	return errs.DataPinned.Newf("the data of stack %s is on node %s alone, and %s", row.Name, strings.Join(nodes, ", "), why).
		Hint("it never starts elsewhere with empty data; to give that up, run: shc uninstall %s --volumes", row.Name)
}

// homeOf returns no node while any will do. A provider's data stays with its node until that has been drained or removed.
func (s *Service) homeOf(in siting, pinned []string, provided bool) ([]string, error) {
	switch {
	case len(pinned) > 1:
		return nil, errPinned(in.row, pinned, "a Swarm stack has one copy")
	case len(pinned) == 1 && s.Nodes.Host(pinned[0]).Stopped():
		return nil, errPinned(in.row, pinned, "that has stopped")
	case len(pinned) == 1:
		return pinned, nil
	case in.before != nil && (provided || slices.ContainsFunc(in.before.Spec.Services, in.before.Spec.Bound)) && s.Nodes.Host(in.before.Nodes[0]).State == node.Active:
		if asked := in.revision.Request.Nodes; len(asked) == 0 || slices.Contains(asked, in.before.Nodes[0]) {
			return in.before.Nodes, nil
		}
	}
	return nil, nil
}

func (s *Service) nodesOf(ctx context.Context, in siting, pinned []string) ([]string, error) {
	req := &in.revision.Request
	if len(in.order.Request.Nodes) == 0 { // a pin does not outlast its node
		req.Nodes = s.unstopped(req.Nodes)
	}
	var nodes, had []string
	if in.before != nil {
		had = in.before.Nodes
	}
	switch {
	case len(req.Nodes) > 0:
		nodes = union(req.Nodes)
	case len(pinned) > 0:
		if nodes = slices.DeleteFunc(slices.Clone(had), func(name string) bool { return !slices.Contains(pinned, name) }); len(nodes) == 0 {
			nodes = pinned // where an uninstall or a failed upgrade left the data
		}
		if nodes = s.unstopped(nodes); len(nodes) == 0 {
			return nil, errPinned(in.row, pinned, "that has stopped")
		}
	case len(had) == 1 && s.Nodes.Host(had[0]).State == node.Active:
		return had, nil
	default:
		return s.pick(ctx, in, had)
	}
	for _, name := range nodes {
		switch host, err := s.Nodes.Find(name); {
		case err != nil:
			return nil, err
		case len(pinned) > 0 && !slices.Contains(pinned, name):
			return nil, errPinned(in.row, pinned, "not on "+name)
		case host.Stopped() || host.State != node.Active && !slices.Contains(had, name):
			return nil, errs.Conflict.Newf("node %s is drained", name).Hint("choose another --node; an operator ends that with: shc node activate %s", name)
		}
	}
	if len(nodes) > 1 && in.revision.Spec.Storage.Location != "" {
		return nil, errs.BadRequest.Newf("the copies on %d nodes would all write to the same %s volumes", len(nodes), in.revision.Spec.Storage.Provider).
			Hint("use one --node, or --storage-provider %s", storage.LocalProvider)
	}
	return nodes, nil
}

// pick takes a node that the stack fits: one beside its providers, then the server's own, where default host names lead, then the emptiest.
func (s *Service) pick(ctx context.Context, in siting, had []string) ([]string, error) {
	st, hosts := in.revision.Spec, s.Nodes.All()
	if len(hosts) == 1 && hosts[0].State == node.Active { // the reservation says best what is wrong with it
		return []string{node.LocalName}, nil
	}
	ledger, err := readLedger(s.DB.Read(ctx))
	if _, ungranted := network.Granted(s.DB.Read(ctx), in.row.Scope, in.row.Name, st.Segments()); cmp.Or(err, ungranted) != nil {
		return nil, cmp.Or(err, ungranted)
	}
	var refusals []errs.Finding
	overlays := map[string]int{}
	hosts = slices.DeleteFunc(hosts, func(host node.Host) bool {
		var why error
		if overlays[host.Name], why = s.Links.Reach(ctx, in.row, st.Links, []string{host.Name}); why == nil {
			why = cmp.Or(s.unfit(ctx, in, host, ledger), s.reachSegments(s.DB.Read(ctx), in.row, st, []string{host.Name}))
		}
		if why != nil {
			refusals = append(refusals, errs.Finding{Field: "node " + host.Name, Message: errs.From(why, errs.NoCapacity).Message})
		}
		return why != nil
	})
	if kept := slices.DeleteFunc(slices.Clone(had), func(name string) bool { return s.Nodes.Host(name).Stopped() }); len(hosts) == 0 && len(kept) > 0 && !in.order.Moves {
		return kept[:1], nil // an upgrade is no worse off on a drained node
	} else if len(hosts) == 0 {
		return nil, errs.NoCapacity.Faults("no node can take the stack", refusals)
	}
	rank := func(h node.Host) []int64 {
		free := h.Describe().Size.Less(ledger.reservedOn(h))
		return []int64{int64(overlays[h.Name]), int64(slices.Index(had, h.Name)) * -1, int64(min(strings.Compare(h.AgentKey, ""), 1)), -free.Memory}
	}
	in.order.picked = true
	return []string{slices.MinFunc(hosts, func(a, b node.Host) int { return slices.Compare(rank(a), rank(b)) }).Name}, nil
}

func (s *Service) unfit(ctx context.Context, in siting, host node.Host, ledger ledger) error {
	st := in.revision.Spec
	taken := slices.IndexFunc(st.HeldPorts(), func(p spec.Port) bool { return slices.ContainsFunc(ledger.portsOn(host, in.row.ID), p.Clashes) })
	switch {
	case host.State != node.Active:
		return errors.New("it is drained")
	case !host.Present:
		return errors.New("it does not answer")
	case in.before != nil && slices.Contains(in.before.Nodes, host.Name):
		return nil
	case taken >= 0:
		return fmt.Errorf("its port %s is taken", st.HeldPorts()[taken])
	}
	err := cmp.Or(placement.CheckPlatform(host.Describe(), st.Platform), placement.CheckRoom(host.Describe(), ledger.reservedOn(host), placement.CostOf(st).Room()))
	if err == nil && in.revision.ByMember {
		err = s.Firewall.Require(ctx, host.Name)
	}
	return err
}

// loadSited loads a revision and sites it, and does both again if its default host name depends on the node that was chosen.
func (s *Service) loadSited(ctx context.Context, in siting, images *runtime.Pinner, load func(stack.Stack) (stack.Revision, error)) (revision stack.Revision, err error) {
	if in.revision = &revision; !in.row.OnSwarm() {
		images.MoveTo(in.row.Node)
	}
	for again := true; ; again = false {
		revision, err = load(in.row)
		if away := s.use(in.order, in.row.Node); away != nil && !in.row.OnSwarm() && (err == nil || errs.Is(err, errs.InvalidRoute)) {
			return revision, away
		} else if len(images.Missing()) > 0 && (err == nil || errs.Is(err, errs.InvalidRoute)) {
			return revision, errPortUnknown
		} else if err != nil {
			return revision, err
		}
		if err := s.site(ctx, in); err != nil || in.row.OnSwarm() {
			return revision, errs.MaskCoded(err, revision.Spec.Masker().Text)
		}
		loadedFor := s.siteOf(in.row)
		in.row.Node = revision.Nodes[0]
		if images.MoveTo(in.row.Node); !again || s.siteOf(in.row).Domain == loadedFor.Domain {
			return revision, nil
		}
	}
}

func (s *Service) siteOf(row stack.Stack) ingress.Site {
	if row.OnSwarm() {
		return s.Ingress.Site
	}
	return s.Ingress.On(s.Nodes.Host(row.Node))
}

// firstGuess is the node by which an app is first loaded.
func (s *Service) firstGuess(asked []string, otherwise string) (string, error) {
	if len(asked) > 0 {
		host, err := s.Nodes.Find(asked[0])
		return host.Name, err
	} else if host := s.Nodes.Host(otherwise); host.Name == "" || host.Stopped() {
		return node.LocalName, nil
	}
	return otherwise, nil
}
