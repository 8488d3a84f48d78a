package integration

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Request is what a revision asks of its plugs.
type Request struct {
	// Consumer need not be stored yet.
	Consumer stack.Stack
	Plugs    []manifest.Plug
	// Earlier are the links that the stack has. Each stays unless its plug has gone, or is named below.
	Earlier               []spec.Link
	Integrate, Disconnect []string
}

// Wiring is the links of a revision.
type Wiring struct {
	Links []spec.Link
	// made are the rows that are not stored yet.
	made []row
}

// match is a plug with a socket that suits it.
type match struct {
	plug     string
	provider stack.Stack
	socket   wire.Socket
}

func (m match) String() string { return m.provider.Name + "/" + m.socket.Name + ":" + m.plug }

// Resolve finds each plug's socket, and the values that it supplies. It changes nothing.
func (s *Service) Resolve(ctx context.Context, req Request) (w Wiring, _ error) {
	if len(req.Earlier)+len(req.Integrate)+len(req.Disconnect) == 0 {
		return w, nil
	}
	rows, err := rowsOf(s.db.Read(ctx), req.Consumer.Scope, req.Consumer.DataID)
	if err != nil {
		return w, err
	}
	staying, err := req.staying(rows)
	if err != nil {
		return w, err
	}
	matches, err := s.matchAll(ctx, req)
	if err != nil {
		return w, err
	}
	for _, m := range matches {
		at := slices.IndexFunc(rows, func(r row) bool {
			return r.Plug == m.plug && r.ProviderData == m.provider.DataID && r.Socket == m.socket.Name
		})
		if staying = slices.DeleteFunc(staying, func(r row) bool { return r.Plug == m.plug }); at >= 0 {
			staying = append(staying, rows[at])
		} else {
			w.made = append(w.made, s.newRow(req.Consumer, m))
		}
	}
	for _, r := range slices.Concat(staying, w.made) {
		link, err := s.linkOf(ctx, r)
		if err != nil {
			return w, ofPlug(r.Plug, err)
		}
		w.Links = append(w.Links, link)
	}
	return w, nil
}

// staying returns the rows of the earlier links that the request leaves as they are.
func (req Request) staying(rows []row) ([]row, error) {
	named := func(link spec.Link, name string) bool { return name == link.Plug || name == link.Provider }
	for _, name := range req.Disconnect {
		if !slices.ContainsFunc(req.Earlier, func(link spec.Link) bool { return named(link, name) }) {
			return nil, errs.InvalidIntegration.Newf("stack %s has no connected plug or provider %.60q", req.Consumer.Name, name).Hint("list them with: shc integration list")
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		link, _ := spec.LinkOf(req.Earlier, r.Plug)
		return link.ID != r.ID || slices.ContainsFunc(req.Disconnect, func(name string) bool { return named(link, name) }) ||
			!slices.ContainsFunc(req.Plugs, func(p manifest.Plug) bool { return p.Name == r.Plug && p.Interface == r.Interface })
	}), nil
}

func (s *Service) matchAll(ctx context.Context, req Request) (matches []match, _ error) {
	for _, text := range req.Integrate {
		m, err := s.match(ctx, req, text)
		if err != nil {
			return nil, ofPlug(req.plugMeant(text), err)
		}
		if at := slices.IndexFunc(matches, func(other match) bool { return other.plug == m.plug }); at < 0 {
			matches = append(matches, m)
		} else if matches[at].String() != m.String() {
			return nil, ofPlug(m.plug, errs.InvalidIntegration.Newf("plug %s is given two sockets: %s and %s", m.plug, matches[at], m))
		}
	}
	return matches, nil
}

// plugMeant is the plug that one of Integrate names, else the app's only one, else "".
func (req Request) plugMeant(text string) string {
	_, named, _ := strings.Cut(strings.TrimSpace(text), ":")
	for _, p := range req.Plugs {
		if p.Name == named || named == "" && len(req.Plugs) == 1 {
			return p.Name
		}
	}
	return ""
}

// ofPlug has a refusal name the plug that it is about, if that is known.
func ofPlug(plug string, err error) error {
	if coded, ok := errors.AsType[*errs.Error](err); ok && plug != "" {
		return coded.About("plugs." + plug)
	}
	return err
}

// match reads STACK[/SOCKET][:PLUG].
func (s *Service) match(ctx context.Context, req Request, text string) (match, error) {
	end, plug, _ := strings.Cut(strings.TrimSpace(text), ":")
	name, socket, _ := strings.Cut(end, "/")
	if err := spec.CheckName("stack", name); err != nil {
		return match{}, errs.InvalidIntegration.Newf("--integrate %.100q is not STACK, STACK:PLUG or STACK/SOCKET:PLUG", text)
	} else if name == req.Consumer.Name {
		return match{}, errs.InvalidIntegration.Newf("stack %s cannot plug into itself", name)
	}
	provider, err := s.stacks.Find(ctx, req.Consumer.Scope, name)
	if err != nil {
		return match{}, err
	}
	var found []match
	var candidates, wanted, offered []string
	for _, p := range req.Plugs {
		wanted = append(wanted, p.Name+" ("+p.Interface+")")
		for _, o := range provider.Summary.Sockets {
			if m := (match{p.Name, provider, o}); o.Interface == p.Interface && cmp.Or(plug, p.Name) == p.Name && cmp.Or(socket, o.Name) == o.Name {
				found, candidates = append(found, m), append(candidates, m.String())
			}
		}
	}
	for _, o := range provider.Summary.Sockets {
		offered = append(offered, o.Name+" ("+o.Interface+")")
	}
	switch len(found) {
	case 0:
		return match{}, errs.InvalidIntegration.Newf("--integrate %.100q fits nothing: the app's plugs are %s, and the sockets of %s are %s",
			text, cmp.Or(strings.Join(wanted, ", "), "none"), name, cmp.Or(strings.Join(offered, ", "), "none"))
	case 1:
		return found[0], nil
	}
	return match{}, errs.InvalidIntegration.Newf("--integrate %s could mean any of: %.1000s", text, strings.Join(candidates, ", ")).Hint("write out each that you mean")
}

func (s *Service) linkOf(ctx context.Context, r row) (spec.Link, error) {
	provider, socket, err := s.providerOf(ctx, r)
	if err != nil {
		return spec.Link{}, err
	}
	credentials, err := s.credentials(r)
	if err != nil {
		return spec.Link{}, err
	}
	values, err := manifest.Supply(provider.Spec(), socket, credentials)
	return spec.Link{ID: r.ID, Plug: r.Plug, Provider: r.Provider, Socket: r.Socket, Host: socket.Host, Values: values}, err
}

// providerOf returns the stack that has the link's data, and its socket.
func (s *Service) providerOf(ctx context.Context, r row) (*stack.Installed, spec.Socket, error) {
	found, err := s.stacks.Find(ctx, r.Scope, r.Provider)
	if errs.Is(err, errs.StackNotFound) {
		return nil, spec.Socket{}, errs.Conflict.Newf("the data of %s is in the kept data of %s, which is not installed", r.Consumer, r.Provider).
			Hint("install %s again, or delete all of its data with: shc volume remove %[1]s", r.Provider)
	} else if err != nil {
		return nil, spec.Socket{}, err
	}
	provider, err := s.stacks.Open(ctx, found)
	if err != nil {
		return nil, spec.Socket{}, err
	}
	socket, offered := provider.Spec().Socket(r.Socket)
	if !offered || socket.Interface != r.Interface {
		return nil, socket, errs.Conflict.Newf("stack %s no longer has the %s socket %s", r.Provider, r.Interface, r.Socket).Hint("return it to a revision that has")
	}
	return provider, socket, nil
}

// Offering names the environment's stacks that have a socket of the interface.
func (s *Service) Offering(ctx context.Context, scope spec.Scope, iface string) (names []string) {
	stacks, _ := s.stacks.Search(ctx, scope, wire.StackQuery{Socket: iface}) // it only adds to a refusal
	for _, other := range stacks {
		names = append(names, other.Name)
	}
	return names
}
