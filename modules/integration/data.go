package integration

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"shc/modules/action"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// Holding is what a link's provider can do about the consumer's data.
type Holding struct {
	// Keeps says that the socket has a purge, and so data that is the consumer's own.
	Keeps, Dumps, Loads bool
}

// HoldingOf also refuses a provider that has a dump or a load, and could not run it now.
func (s *Service) HoldingOf(ctx context.Context, scope spec.Scope, link spec.Link) (Holding, error) {
	found, err := s.stacks.Find(ctx, scope, link.Provider)
	if err != nil {
		return Holding{}, err
	}
	provider, err := s.stacks.Open(ctx, found)
	if err != nil {
		return Holding{}, err
	}
	has := func(verb string) bool {
		_, declared := provider.Spec().Hooks[spec.HookAt(spec.Sockets, link.Socket, verb)]
		return declared
	}
	socket, _ := provider.Spec().Socket(link.Socket)
	r := row{Scope: scope, Provider: link.Provider, Socket: socket.Name, Interface: socket.Interface}
	return Holding{has(spec.Purge), has(spec.Dump), has(spec.Load)}, s.requireRunning(ctx, r, spec.Dump, spec.Load)
}

// AwaitProvider returns when no deployment is changing the link's provider.
func (s *Service) AwaitProvider(ctx context.Context, step *steps.Step, link spec.Link) error {
	return s.transfer(ctx, step, link, nil)
}

// Dump writes the consumer's data in its provider.
func (s *Service) Dump(ctx context.Context, step *steps.Step, link spec.Link, to io.Writer) error {
	return s.transfer(ctx, step, link, &action.Streams{Out: to}, spec.Dump)
}

var loading = []string{spec.Disconnect, spec.Purge, spec.Connect, spec.Load}

// Load replaces that data with what a Dump wrote. It may be repeated: the disconnect ends what a killed server's left running.
func (s *Service) Load(ctx context.Context, step *steps.Step, link spec.Link, from io.Reader) error {
	return s.transfer(ctx, step, link, &action.Streams{In: from}, loading...)
}

// Rehearse loads a dump under a spare login, which it then purges.
func (s *Service) Rehearse(ctx context.Context, step *steps.Step, link spec.Link, from io.Reader) error {
	spare, err := s.spareOf(ctx, step, link)
	if err == nil {
		err = s.run(ctx, step, spare, errand{verbs: loading, streams: &action.Streams{In: from}})
	}
	if err != nil {
		return err
	}
	return s.EndRehearsal(ctx, step, link)
}

// EndRehearsal purges what a Rehearse that failed has left.
func (s *Service) EndRehearsal(ctx context.Context, step *steps.Step, link spec.Link) error {
	spare, err := s.spareOf(ctx, step, link)
	if err != nil {
		return err
	}
	return s.run(ctx, step, spare, errand{verbs: leaveOptions{Purge: true}.verbs()})
}

// spareOf is never stored, so it has the same name each time that the deployment asks.
func (s *Service) spareOf(ctx context.Context, step *steps.Step, link spec.Link) (row, error) {
	r, err := byID(s.db.Read(ctx), stack.ScopeOf(step.Run()), link.ID)
	return s.withLogin(r, fmt.Sprintf("%.6x", sha256.Sum256([]byte(link.ID+step.Run().ID)))), err
}

func (s *Service) transfer(ctx context.Context, step *steps.Step, link spec.Link, streams *action.Streams, verbs ...string) error {
	r, err := byID(s.db.Read(ctx), stack.ScopeOf(step.Run()), link.ID)
	if err != nil {
		return err
	}
	return s.run(ctx, step, r, errand{verbs: verbs, streams: streams})
}

// Consumer is a stack that has a login to another.
type Consumer struct {
	Link      string `json:"link"`
	Name      string `json:"name"`
	Connected bool   `json:"connected,omitempty"`
}

// Consumers returns those of a provider that it has run a connect for, or keeps data of.
func (s *Service) Consumers(ctx context.Context, provider *stack.Installed) (consumers []Consumer, _ error) {
	var rows []row
	err := within(s.db.Read(ctx), provider.Scope).Where("provider_data = ?", provider.DataID).Order("consumer").Find(&rows).Error
	for _, r := range rows {
		if _, stateful := provider.Spec().Hooks[spec.HookAt(spec.Sockets, r.Socket, spec.Connect)]; stateful {
			consumers = append(consumers, Consumer{r.ID, r.Consumer, r.Connected})
		}
	}
	return consumers, err
}

// Makes reports whether the link is new, and so has no data yet.
func (w Wiring) Makes(link spec.Link) bool {
	return slices.ContainsFunc(w.made, func(r row) bool { return r.ID == link.ID })
}
