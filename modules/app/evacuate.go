package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

var errNothingToMove = errors.New("the stack has nothing to move")

// evacuate starts a deployment for each stack that can leave the node, and says why the others stay.
func (s *Service) evacuate(ctx context.Context, moves Order, m node.Member) (wire.Evacuation, error) {
	out := wire.Evacuation{Node: m.Name, Moving: []wire.Resident{}, Pinned: []wire.Resident{}}
	rows, err := s.residents(ctx, m)
	records, volumes, unread := storage.Everywhere(s.DB.Read(ctx))
	if err := cmp.Or(err, unread); err != nil {
		return out, err
	}
	for _, row := range rows {
		delete(records, row.DataID)
		resident := wire.Resident{Tenant: row.Tenant, Environment: row.Environment, Stack: row.Name}
		if resident.Deployment, resident.Reason = s.moveOff(ctx, moves, row, m); resident.Deployment != "" {
			out.Moving = append(out.Moving, wire.Resident{Tenant: row.Tenant, Environment: row.Environment, Stack: row.Name, Deployment: resident.Deployment})
		}
		if resident.Deployment = ""; resident.Reason != "" {
			out.Pinned = append(out.Pinned, resident)
		}
	}
	for _, volume := range volumes {
		if record, unlisted := records[volume.DataID]; unlisted && m.HasAgent() && volume.Node == m.Name && volume.Name != spec.ConfigFiles {
			delete(records, volume.DataID)
			out.Pinned = append(out.Pinned, wire.Resident{Tenant: record.Tenant, Environment: record.Environment, Stack: record.Name, Reason: "its kept data is there"})
		}
	}
	return out, nil
}

func (s *Service) residents(ctx context.Context, m node.Member) ([]stack.Stack, error) {
	rows, err := s.Stacks.All(ctx)
	ledger, unread := readLedger(s.DB.Read(ctx))
	sight := &swarmSight{}
	if err = cmp.Or(err, unread); err == nil && m.InSwarm() {
		sight, err = s.seeSwarm(ctx, nil)
	}
	return slices.DeleteFunc(rows, func(row stack.Stack) bool {
		_, runs := sight.tasks[m.Swarm.ID][row.ID]
		placed := slices.ContainsFunc(ledger.rooms[m.Swarm.ID], func(room quota.Room) bool { return room.StackID == row.ID })
		return !runs && !placed && (row.OnSwarm() || !m.HasAgent() || !slices.Contains(row.Nodes(), m.Name))
	}), err
}

// moveOff may give both: a Swarm stack's stateless replicas leave, while those with its data stay.
func (s *Service) moveOff(ctx context.Context, move Order, row stack.Stack, m node.Member) (deployment, stays string) {
	installed, err := s.Stacks.Open(ctx, row)
	var pinned []string
	if err == nil {
		pinned, _, err = s.dataOn(ctx, row, &installed.Current, installed.Spec())
	}
	switch {
	case err != nil:
		return "", err.Error()
	case m.HasAgent() && slices.Contains(pinned, m.Name):
		stays = "its data is on that node's own disk"
	case !row.OnSwarm() && slices.Contains(installed.Current.Request.Nodes, m.Name) && !s.Nodes.Host(m.Name).Stopped():
		stays = "it was installed with --node " + m.Name
	}
	if stays != "" && !row.OnSwarm() {
		return "", stays
	} else if row.Status != stack.Running && row.Status != stack.Created {
		return "", cmp.Or(stays, "it is "+string(row.Status)+", and moves at its next upgrade")
	}
	move.Scope, move.Kind, move.Name, move.Moves, move.Request.SkipHooks = row.Scope, KindUpgrade, row.Name, true, true
	if move.IdempotencyKey != "" { // each stack needs its own, of no more than a key's length
		move.IdempotencyKey = fmt.Sprintf("%s:%x", row.Name, sha256.Sum256([]byte(move.IdempotencyKey)))
	}
	started, err := s.Submit(ctx, move)
	if err != nil && !errors.Is(err, errNothingToMove) {
		stays = cmp.Or(stays, errs.From(err, errs.Conflict).Message)
	}
	return started.ID, stays
}

// prepareMove makes the stack's revision anew, as it is, on the nodes that it may now use.
func (s *Service) prepareMove(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	if installed.Status != stack.Running {
		return nil, errs.Conflict.Newf("stack %s is %s, and moves at its next upgrade", installed.Name, installed.Status)
	}
	now, err := s.presentOf(ctx, o, installed)
	if err != nil {
		return nil, err
	}
	same, err := s.Stacks.OpenRevision(ctx, now.Stack, now.Revision) // the present one must stay as it is
	if err != nil {
		return nil, err
	}
	revision := same.Again()
	revision.Terms, revision.ByMember = same.Terms, same.ByMember
	revision.Terms.Caps = s.capsOf(now.set.quotas)
	placement.CapAll(revision.Spec, revision.Terms.Caps)
	images := s.pinner(now.Stack, o, now.set)
	images.Kept = now.digests()
	if err := s.siteAgain(ctx, o, now, &revision, images); err != nil {
		return nil, err
	} else if err := s.suitNodes(ctx, now.Stack, revision, now.set); err != nil {
		return nil, err
	} else if revision.ByMember && !now.OnSwarm() {
		if err := s.requireFirewalls(ctx, revision.Nodes); err != nil {
			return nil, err
		}
	}
	return s.prepareRevision(ctx, o, now, revision, source{images: images})
}

// siteAgain sites a revision that was stored, and so need not be loaded.
func (s *Service) siteAgain(ctx context.Context, o *Order, now *present, revision *stack.Revision, images *runtime.Pinner) error {
	revision.Request.Nodes, revision.Request.StorageProvider = now.Current.Request.Nodes, now.Current.Request.StorageProvider
	err := s.site(ctx, siting{order: o, row: now.Stack, revision: revision, kept: now.kept, before: &now.Current})
	if err == nil && !now.OnSwarm() {
		images.MoveTo(revision.Nodes[0])
	}
	return err
}
