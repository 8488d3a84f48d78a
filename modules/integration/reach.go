package integration

import (
	"context"
	"slices"
	"strings"

	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Swarm says which of shc's nodes are in the server's swarm.
type Swarm interface {
	Swarm(context.Context) ([]node.Member, error)
}

// Reach counts the links that a consumer on those nodes would need the overlay for, and refuses those that it could not have at all.
func (s *Service) Reach(ctx context.Context, consumer stack.Stack, links []spec.Link, nodes []string) (overlaid int, _ error) {
	consumer.Summary.Nodes = nodes
	for _, link := range links {
		provider, err := s.stacks.Find(ctx, consumer.Scope, link.Provider)
		if err != nil {
			return 0, err
		}
		if apart(consumer, provider) {
			if err := s.requireOverlay(ctx, consumer, provider); err != nil {
				return 0, err
			}
			overlaid++
		}
	}
	return overlaid, nil
}

// apart reports whether some of the consumer's containers have none of the provider's on their own node's bridge.
func apart(consumer, provider stack.Stack) bool {
	return consumer.OnSwarm() || provider.OnSwarm() || slices.ContainsFunc(consumer.Nodes(), func(name string) bool { return !slices.Contains(provider.Nodes(), name) })
}

func (s *Service) requireOverlay(ctx context.Context, consumer, provider stack.Stack) error {
	refuse := func(why string) error {
		return errs.DataPinned.Newf("stack %s would be away from its provider %s, which is on node %s, and %s", consumer.Name, provider.Name, strings.Join(provider.Nodes(), ", "), why).
			Hint("keep the two on one node, or have both of their nodes join the server's swarm")
	}
	if len(provider.Nodes()) > 1 {
		return refuse("each of those has data of its own")
	}
	members, _ := s.swarm.Swarm(ctx) // with no swarm, no node is in it
	for _, end := range []stack.Stack{consumer, provider} {
		for _, name := range end.Nodes() {
			if !end.OnSwarm() && !slices.ContainsFunc(members, func(m node.Member) bool { return m.Name == name }) {
				return refuse("node " + name + " is in no swarm that could join them")
			}
		}
	}
	return nil
}

// requireConsumersInReach refuses to move a provider away from those that call it.
func (s *Service) requireConsumersInReach(ctx context.Context, provider stack.Stack) error {
	var rows []row
	err := within(s.db.Read(ctx), provider.Scope).Where("provider_data = ? AND connected", provider.DataID).Find(&rows).Error
	for _, r := range rows {
		consumer, err := s.stacks.Find(ctx, provider.Scope, r.Consumer)
		switch {
		case err != nil:
			return err
		case r.Overlay:
			err = s.requireOverlay(ctx, consumer, provider)
		case apart(consumer, provider):
			err = errs.DataPinned.Newf("stack %s is plugged into %s on node %s, and would lose it", consumer.Name, provider.Name, consumer.Node).
				Hint("move or unplug %s first", consumer.Name)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Overlaid reports whether a stack is at either end of a link that needs the environment's overlay.
func (s *Service) Overlaid(ctx context.Context, scope spec.Scope, dataID string) (bool, error) {
	var count int64
	err := within(s.db.Read(ctx), scope).Model(&row{}).Where("connected AND overlay AND ? IN (consumer_data, provider_data)", dataID).Count(&count).Error
	return count > 0, err
}
