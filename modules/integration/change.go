package integration

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Change takes a stack from the links that it has to those of a new revision.
type Change struct {
	// Reserved stands for what Reserve took. Connect comes before the containers, and Disconnect once the old ones have gone.
	Reserved, Connect, Disconnect steps.Node

	consumer *stack.Installed
	made     []row
	joining  []row
}

// Plan refuses a change that a provider could not follow now. With force, one that is to be left need not.
func (s *Service) Plan(ctx context.Context, consumer *stack.Installed, w Wiring, force bool) (Change, error) {
	c := Change{consumer: consumer, made: w.made}
	stored, err := rowsOf(s.db.Read(ctx), consumer.Scope, consumer.DataID)
	if err != nil {
		return c, err
	}
	has := func(revision *stack.Revision, r row) bool {
		return revision != nil && slices.ContainsFunc(revision.Spec.Links, func(link spec.Link) bool { return link.ID == r.ID })
	}
	var reserved, connects, leaves []steps.Node
	rows := slices.Concat(stored, w.made)
	placed := consumer.Stack
	if placed.Summary.Nodes = consumer.Current.Nodes; consumer.Previous != nil && !slices.Equal(consumer.Previous.Nodes, placed.Summary.Nodes) {
		err = s.requireConsumersInReach(ctx, placed)
	}
	for i, r := range rows {
		wanted, overlaid := has(&consumer.Current, r), r.Overlay && r.Connected
		if r.Overlay = overlaid; wanted {
			needs, unreachable := s.Reach(ctx, placed, []spec.Link{{Provider: r.Provider}}, placed.Nodes())
			if r.Overlay = overlaid || needs > 0; !errs.Is(unreachable, errs.StackNotFound) { // requireRunning says that better
				err = cmp.Or(err, ofPlug(r.Plug, unreachable))
			}
		}
		switch {
		case wanted && (!r.Connected || !has(consumer.Previous, r) || r.Overlay != overlaid): // a failed upgrade may have left it half connected
			options := connectOptions{Link: r.ID, Made: i >= len(stored), Held: r.Connected}
			c.joining, err = append(c.joining, r), cmp.Or(err, ofPlug(r.Plug, s.requireRunning(ctx, r, spec.Connect)))
			reserved = append(reserved, s.reserved("reserve a login to "+r.Provider, options).AtSubmit())
			connects = append(connects, s.connect("connect "+r.Plug+" to "+r.Provider, options))
		case !wanted && r.Connected:
			leave, refusal := s.leaving(ctx, r, leaveOptions{Link: r.ID, Force: force, Retried: true})
			leaves, err = append(leaves, leave), cmp.Or(err, refusal)
		}
	}
	for _, link := range consumer.Spec().Links {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.ID == link.ID }) {
			err = cmp.Or[error](err, errs.Conflict.Newf("that revision was plugged into %s, whose data has since been deleted", link.Provider).
				Hint("choose a later revision, or upgrade the stack and give it another --integrate"))
		}
	}
	c.Reserved, c.Connect, c.Disconnect = steps.Sequence("reserve logins", reserved...), steps.Sequence("connect", connects...), steps.Sequence("disconnect", leaves...)
	return c, err
}

// IsZero reports whether the links stay as they are.
func (c Change) IsZero() bool { return c.Connect.IsZero() && c.Disconnect.IsZero() }

// Leave returns the steps that disconnect a stack from all of its providers, and with purge delete its data there.
func (s *Service) Leave(ctx context.Context, consumer stack.Stack, purge, force bool) (steps.Node, error) {
	rows, err := rowsOf(s.db.Read(ctx), consumer.Scope, consumer.DataID)
	var leaves []steps.Node
	for _, r := range rows {
		// The disconnect of one that is kept may have been given up, so it gets another try, which holds nothing up.
		if needed := r.Connected || purge; needed || s.isWell(ctx, r) {
			leave, refusal := s.leaving(ctx, r, leaveOptions{Link: r.ID, Purge: purge, Force: force || !needed})
			leaves, err = append(leaves, leave), cmp.Or(err, refusal)
		}
	}
	return steps.Sequence("disconnect", leaves...), err
}

func (s *Service) leaving(ctx context.Context, r row, o leaveOptions) (steps.Node, error) {
	label := "disconnect " + r.Plug + " from " + r.Provider
	if o.Purge {
		label = "delete the data of " + r.Plug + " in " + r.Provider
	}
	err := s.requireRunning(ctx, r, o.verbs()...)
	if coded, ok := errors.AsType[*errs.Error](err); ok && o.Force {
		err = nil
	} else if ok {
		err = coded.Hint("%s; --skip-hooks goes on without it, and leaves the login and its data there", coded.Next)
	}
	return s.leave(label, o), err
}

func (s *Service) requireRunning(ctx context.Context, r row, verbs ...string) error {
	provider, socket, err := s.providerOf(ctx, r)
	if err != nil {
		return err
	}
	// During a deployment its containers come and go, and the action will wait for that to end.
	if busy, err := s.busy(ctx, provider); err != nil || busy && provider.Status == stack.Running {
		return err
	}
	return s.checkRunning(ctx, provider, socket, verbs)
}

// isWell reports whether the provider is idle, and its service is neither down nor on its way up.
func (s *Service) isWell(ctx context.Context, r row) bool {
	provider, socket, err := s.providerOf(ctx, r)
	if err != nil {
		return false
	}
	busy, unread := s.busy(ctx, provider)
	replicas, err := s.containers.Observe(ctx, provider, socket.Service)
	return err == nil && unread == nil && !busy &&
		slices.ContainsFunc(replicas, func(r runtime.Replica) bool { return r.Running() && !r.Unhealthy && !r.Starting })
}

// busy reports whether a change has the provider, and refuses one that may have it for ever.
func (s *Service) busy(ctx context.Context, provider *stack.Installed) (bool, error) {
	holder, held, err := steps.Holder(s.db.Read(ctx), provider.Tenant, provider.Environment, provider.ID)
	return held, cmp.Or(err, stack.RequireUnstuck(holder))
}

// checkRunning asks nothing of a provider that has nothing to run when a consumer leaves.
func (s *Service) checkRunning(ctx context.Context, provider *stack.Installed, socket spec.Socket, verbs []string) error {
	if !slices.ContainsFunc(verbs, func(verb string) bool {
		_, declared := provider.Spec().Hooks[spec.HookAt(spec.Sockets, socket.Name, verb)]
		return declared || verb == spec.Connect
	}) {
		return nil
	}
	state := string(provider.Status)
	if provider.Status == stack.Running {
		replicas, err := s.containers.Observe(ctx, provider, socket.Service)
		if state = "not running its service " + socket.Service; err != nil || slices.ContainsFunc(replicas, runtime.Replica.Running) {
			return err
		}
	}
	return errs.Conflict.Newf("stack %s is %s, so it cannot %s a consumer", provider.Name, state, verbs[0]).Hint("get it running first: shc stack show %s", provider.Name)
}

// Reserve marks the new links as connected. The caller holds the tenant's lock, as does every caller of RequireUnused.
func (c Change) Reserve(tx *gorm.DB, removals ...string) error {
	for _, r := range c.joining {
		provider, err := stack.Find(tx, r.Scope, r.Provider)
		if err != nil {
			return err
		}
		holder, _, err := steps.Holder(tx, r.Tenant, r.Environment, provider.ID)
		if err != nil {
			return err
		} else if provider.DataID != r.ProviderData || slices.Contains(removals, holder.Kind) {
			return ofPlug(r.Plug, errs.Conflict.Newf("stack %s is being removed", r.Provider).Hint("choose another provider with --integrate"))
		}
		if slices.ContainsFunc(c.made, func(made row) bool { return made.ID == r.ID }) {
			err = tx.Create(&r).Error
		}
		if err := cmp.Or(err, setConnected(tx, r.Scope, r.ID, true), within(tx, r.Scope).Model(&row{}).Where("id = ?", r.ID).Update("overlay", r.Overlay).Error); err != nil {
			return err
		}
	}
	if len(c.joining) > 0 {
		if err := requireNoCircle(tx, c.consumer.Scope); err != nil {
			return err
		}
	}
	return RequireUnused(tx, c.consumer.Stack, c.consumer.Spec())
}

// In a circle no stack could be uninstalled, and two deployments could wait for each other.
func requireNoCircle(tx *gorm.DB, scope spec.Scope) error {
	var rows []row
	err := within(tx, scope).Select("consumer", "provider").Where("connected").Find(&rows).Error
	needs := map[string][]string{}
	for _, r := range rows {
		needs[r.Consumer] = append(needs[r.Consumer], r.Provider)
	}
	if _, cycle := spec.Sorted(needs); cycle != nil {
		return errs.InvalidIntegration.Newf("the stacks would plug into each other in a circle: %s", strings.Join(cycle, " → ")).Hint("leave one of those plugs unconnected")
	}
	return err
}

// RequireUnused refuses to take away a socket that has consumers. after is what the provider is to become.
func RequireUnused(query *gorm.DB, provider stack.Stack, after *spec.Stack) error {
	var rows []row
	if err := within(query, provider.Scope).Where("provider_data = ? AND connected", provider.DataID).Order("consumer").Find(&rows).Error; err != nil {
		return err
	}
	var consumers []string
	for _, r := range rows {
		if socket, _ := after.Socket(r.Socket); socket.Interface != r.Interface {
			consumers = append(consumers, r.Consumer)
		}
	}
	if len(consumers) == 0 {
		return nil
	}
	return errs.HasConsumers.Newf("these stacks are plugged into %s, and would lose their socket: %.500s", provider.Name, strings.Join(slices.Compact(consumers), ", ")).
		Hint("uninstall each, or unplug it: shc upgrade %s --disconnect %s", consumers[0], provider.Name)
}
