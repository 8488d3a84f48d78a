package cli

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (s *session) login() *cobra.Command {
	var user string
	cmd := s.withContexts("login [URL]", "Log in to a server, and keep that as a context", func(ctx context.Context, contexts *client.Contexts, args []string) error {
		server, err := client.At(cmp.Or(strings.Join(args, ""), os.Getenv("SHC_URL"), contexts.Named[cmp.Or(s.contextName(), contexts.Current)].URL))
		if err == nil {
			server.Token, err = s.tokenFor(ctx, server, user)
		}
		if err != nil {
			return err
		}
		who, err := server.Whoami(ctx)
		if err != nil {
			return err
		}
		address, _ := url.Parse(server.URL) // At has checked it
		contexts.Current = cmp.Or(s.contextName(), who.Tenant+"@"+address.Host)
		contexts.Named[contexts.Current] = client.Context{URL: server.URL, Token: server.Token, Actor: who.Actor}
		if err := contexts.Write(); err != nil {
			return err
		}
		s.say("Logged in as %s, with the role %s. The current context is now %s.", who.Actor, who.Role, contexts.Current)
		return s.out.print(who)
	})
	cmd.Long = "Log in to a server, and keep that as the current context, named by --context.\n" +
		"The password, or without --user a token, is asked for or read from standard input."
	cmd.Flags().StringVar(&user, "user", "", "log in with the password of `NAME@TENANT`, or of NAME in --tenant")
	return cmd
}

func (s *session) tokenFor(ctx context.Context, server *client.Client, user string) (string, error) {
	if user == "" {
		if token := strings.TrimSpace(os.Getenv("SHC_TOKEN")); token != "" {
			return token, nil
		}
		token, err := s.readSecret("the token")
		if words := strings.Fields(token); len(words) == 1 || err != nil {
			return strings.TrimSpace(token), err
		}
		return "", errs.BadRequest.Newf("a token is one word")
	}
	name, tenant, _ := strings.Cut(user, "@")
	if tenant = cmp.Or(tenant, s.chosenScope().Tenant); tenant == "" {
		return "", errs.BadRequest.Newf("--user does not say which tenant").Hint("write NAME@TENANT, or add --tenant")
	}
	password, err := s.readSecret("the password")
	if err != nil {
		return "", err
	}
	token, err := server.LogIn(ctx, wire.LoginRequest{Tenant: tenant, User: name, Password: password})
	return token.Token, err
}

func (s *session) logout() *cobra.Command {
	return s.withContexts("logout", "End the current context's login, and forget the context", func(ctx context.Context, contexts *client.Contexts, _ []string) error {
		name := cmp.Or(s.contextName(), contexts.Current)
		if name == "" {
			return errs.NotFound.Newf("there is no current context").Hint("name one with --context")
		}
		found, err := contexts.Get(name)
		if err != nil {
			return err
		}
		// A token that is no login may be in use elsewhere, and the server leaves it alone.
		if err := found.Client().LogOut(ctx); err != nil && !errs.Is(err, errs.Forbidden) && !errs.Is(err, errs.Unauthenticated) {
			return errs.From(err, errs.Unavailable).Hint("to forget the context all the same, run: shc context remove %s", name)
		}
		return s.forget(contexts, name)
	})
}

func (s *session) forget(contexts *client.Contexts, name string) error {
	if _, err := contexts.Get(name); err != nil {
		return err
	}
	if delete(contexts.Named, name); contexts.Current == name {
		contexts.Current = ""
	}
	return s.sayIfDone(contexts.Write(), "Forgot context %s.", name)
}

func (s *session) withContexts(usage, short string, run func(context.Context, *client.Contexts, []string) error) *cobra.Command {
	return s.offline(usage, short, func(ctx context.Context, args []string) error {
		contexts, err := client.ReadContexts()
		if err != nil {
			return err
		}
		return run(ctx, contexts, args)
	})
}

func (s *session) contexts() *cobra.Command {
	return group("context", "Choose among the logins that are kept",
		s.withContexts("list", "List the contexts", s.listContexts),
		s.withContexts("use NAME", "Make a context the current one", func(_ context.Context, contexts *client.Contexts, args []string) error {
			if _, err := contexts.Get(args[0]); err != nil {
				return err
			}
			contexts.Current = args[0]
			return s.sayIfDone(contexts.Write(), "The current context is now %s.", args[0])
		}),
		s.withContexts("remove NAME", "Forget a context, without telling its server", func(_ context.Context, contexts *client.Contexts, args []string) error {
			return s.forget(contexts, args[0])
		}),
	)
}

func (s *session) listContexts(_ context.Context, contexts *client.Contexts, _ []string) error {
	type shown struct {
		Name    string `json:"name"`
		URL     string `json:"url"`
		Actor   string `json:"actor"`
		Current bool   `json:"current"`
	}
	listed := []shown{}
	for _, name := range slices.Sorted(maps.Keys(contexts.Named)) {
		listed = append(listed, shown{name, contexts.Named[name].URL, contexts.Named[name].Actor, name == contexts.Current})
	}
	return s.out.print(listed, screen.Table(listed, func(c shown) []string {
		return []string{c.Name, mark(c.Current, "*"), c.Actor, c.URL}
	}, "NAME", "CURRENT", "ACTOR", "SERVER")...)
}

func mark(set bool, text string) string {
	if set {
		return text
	}
	return ""
}
