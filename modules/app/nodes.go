package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/spec"
	"shc/modules/storage"
	"shc/modules/wire"
)

// ListNodes returns shc's nodes, and then the swarm's others.
func (s *Service) ListNodes(ctx context.Context) ([]wire.Node, error) {
	members, err := s.Nodes.Members(ctx)
	ledger, unread := readLedger(s.DB.Read(ctx))
	if err := cmp.Or(err, unread); err != nil {
		return nil, err
	}
	free := map[string]placement.Resources{}
	if inSwarm := slices.DeleteFunc(slices.Clone(members), func(m node.Member) bool { return !m.InSwarm() }); len(inSwarm) > 0 {
		sight, err := s.seeSwarm(ctx, inSwarm)
		if err != nil {
			return nil, err
		}
		for _, n := range sight.nodes(ledger, "") {
			free[n.Name] = n.Free
		}
	}
	listed := make([]wire.Node, len(members))
	for i, m := range members {
		if !m.InSwarm() {
			free[m.Name] = m.Describe().Size.Less(ledger.reservedOn(m.Host))
		}
		listed[i] = m.View(free[m.Name])
	}
	return listed, nil
}

// PlacedOn returns a page of the stacks that have a reservation on a node.
func (s *Service) PlacedOn(ctx context.Context, name string, page wire.Page) ([]wire.Placed, error) {
	m, err := s.Nodes.Member(ctx, name)
	if err != nil {
		return nil, err
	}
	rows, err := quota.PlacedOn(s.DB.Read(ctx), m.Host.Name, cmp.Or(m.Swarm.ID, m.Host.SwarmID), page)
	placed := make([]wire.Placed, len(rows))
	for i, row := range rows {
		placed[i] = wire.Placed{Tenant: row.Tenant, Environment: row.Environment, Stack: row.Name, Reserved: wire.Room{CPU: float64(row.CPU) / 1000, Memory: row.Memory}}
	}
	return placed, err
}

func (c Caller) onNodes(event errs.Code, name string, details ...string) func(*gorm.DB) error {
	c.Scope = spec.SystemScope().Whole()
	return func(tx *gorm.DB) error { return c.Record(tx, event, name, details...) }
}

const usualInvitation, longestInvitation = time.Hour, 30 * 24 * time.Hour

// Invite makes a join token.
func (s *Service) Invite(ctx context.Context, caller Caller, req wire.JoinTokenRequest) (made wire.JoinToken, _ error) {
	address := cmp.Or(req.Advertise, s.Advertise)
	if address == "" {
		return made, errs.BadRequest.Newf("the server does not know at what address other machines reach it").
			Hint("start it with --advertise URL and a --listen that they can reach, or give --advertise here")
	} else if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return made, errs.BadRequest.Newf("--advertise %.200q is not an address such as https://shc.example.com:7420", address)
	}
	lasts, err := time.ParseDuration(cmp.Or(req.Expires, usualInvitation.String()))
	if err != nil || lasts <= 0 || lasts > longestInvitation {
		return made, errs.BadRequest.Newf("%.40q is not a duration such as 1h, of at most %s", req.Expires, longestInvitation)
	}
	made.ExpiresAt = db.Now().Add(lasts)
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		made.Token, err = s.Nodes.Invite(tx, address, made.ExpiresAt)
		return cmp.Or(err, caller.onNodes(errs.NodeInvited, address)(tx))
	})
	return made, err
}

// ChangeNode sets a node's labels or address.
func (s *Service) ChangeNode(ctx context.Context, caller Caller, name string, change wire.NodeChange) error {
	m, err := s.Nodes.Member(ctx, name)
	if err != nil {
		return err
	}
	details := slices.Concat(spec.Environ(change.Labels), change.Unlabel, strings.Fields(*cmp.Or(change.Address, new(string))))
	return s.Nodes.Change(ctx, m, change, caller.onNodes(errs.NodeChanged, name, details...))
}

// SetNodeState drains, removes or activates a node. Unless it activates, it starts to move what can leave the node,
// with the order's caller, timeout and idempotency key.
func (s *Service) SetNodeState(ctx context.Context, moves Order, name string, state node.State) (wire.Evacuation, error) {
	ctx, caller := context.WithoutCancel(ctx), moves.Caller
	if _, err := moves.check(); err != nil {
		return wire.Evacuation{}, err
	}
	if moves.IdempotencyKey != "" { // only the same call repeats a move
		moves.IdempotencyKey = strings.Join([]string{name, string(state), moves.Timeout, moves.IdempotencyKey}, " ")
	}
	m, unlisted := s.Nodes.Member(ctx, name)
	if host := s.Nodes.Host(name); m.Name != name && state == node.Removed && host.State == node.Removed && moves.IdempotencyKey != "" { // a repeat
		return s.evacuate(ctx, moves, node.Member{Name: name, Host: host})
	} else if m.Name != name { // a swarm that has lost its leader must not keep a node's key from being revoked
		return wire.Evacuation{}, unlisted
	}
	record := caller.onNodes(errs.NodeChanged, name, string(state))
	if state == node.Removed {
		if err := s.requireNoWriter(ctx, name); err != nil {
			return wire.Evacuation{}, err
		}
		record = func(tx *gorm.DB) error {
			return cmp.Or(network.ForgetNode(tx, name), caller.onNodes(errs.NodeRemoved, name)(tx))
		}
	}
	err := s.Nodes.SetState(ctx, m, state, record)
	if s.Nodes.Host(name).State == node.Removed {
		s.Certificates.ForgetNode(name)
	}
	if err == nil && unlisted != nil {
		err = errs.NodeAway.Newf("node %s is recorded as %s, but nothing was moved, since the swarm does not answer: %v", name, state, unlisted).Hint("run this again when it does")
	}
	if err != nil || state == node.Active {
		return wire.Evacuation{}, err
	}
	return s.evacuate(ctx, moves, m)
}

// requireNoWriter keeps a node that is plainly alive from being given up while a compose stack there uses a provider's
// volumes. Without its agent, nothing could stop that stack when it starts elsewhere.
func (s *Service) requireNoWriter(ctx context.Context, name string) error {
	if name == node.LocalName || !s.Nodes.Answers(ctx, name) {
		return nil
	}
	rows, err := s.Stacks.All(ctx)
	_, volumes, unread := storage.Everywhere(s.DB.Read(ctx))
	for _, row := range rows {
		if !row.OnSwarm() && slices.Contains(row.Nodes(), name) && slices.ContainsFunc(volumes, func(v storage.Volume) bool { return v.DataID == row.DataID && v.Node == "" }) {
			return errs.Conflict.Newf("node %s is running, and stack %s/%s there uses shared storage", name, row.Path(), row.Name).
				Hint("move the stack first with `shc node drain %s`, or shut the machine down", name)
		}
	}
	return cmp.Or(err, unread)
}

// Greeter has what the server does when an agent links.
func (s *Service) Greeter(log *slog.Logger) node.Greeter {
	return node.Greeter{Joining: joining, Linked: func(ctx context.Context, host node.Host) {
		log := log.With("node", host.Name)
		log.Info("a node has linked")
		defer log.Warn("a node's link has ended")
		var following sync.WaitGroup
		defer following.Wait()
		following.Go(func() { host.Engine().FollowEvents(ctx, docker.Labels{spec.LabelInstance: host.Instance()}) })
		if err := s.catchUp(ctx, host); err != nil && ctx.Err() == nil {
			log.Error("cannot bring a node up to date", "error", err)
		}
		s.Healer.Tend(ctx, host.Name)
	}}
}

// joining keeps another machine from the name of one that has stacks or data, which would start there empty.
func joining(tx *gorm.DB, name string, returning bool) error {
	reserved, err := quota.Reserved(tx)
	_, volumes, unread := storage.Everywhere(tx)
	if _, inUse := reserved[name]; !returning && (inUse || slices.ContainsFunc(volumes, func(v storage.Volume) bool { return v.Node == name })) {
		return errs.Conflict.Newf("stacks or data are still recorded on an earlier node %s, whose key this machine does not have", name).
			Hint("choose another --name; the token is still good")
	}
	return cmp.Or(err, unread, Caller{Actor: "shc"}.onNodes(errs.NodeJoined, name)(tx))
}

// catchUp does what the node has missed. What moved off it goes first, since that may be writing to a provider's volumes.
func (s *Service) catchUp(ctx context.Context, host node.Host) error {
	s.Certificates.Relink(host.Name)
	look, err := s.Look(ctx, host.Name)
	if err == nil {
		_, err = s.RemoveStrays(ctx, look) // the healer reports the rest
	}
	unstarted := s.Ingress.StartGateway(ctx, host.Name)
	s.Firewall.Start(ctx, host.Name)
	_, unlisted := s.Nodes.Members(ctx) // which finds it in the swarm
	return errors.Join(err, unstarted, unlisted)
}
