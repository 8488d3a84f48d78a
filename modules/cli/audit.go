package cli

import (
	"context"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/spec"
	"shc/modules/wire"
)

func (s *session) audit() *cobra.Command {
	var q wire.AuditQuery
	cmd := s.command("audit", "List changes and refusals, newest first", func(ctx context.Context, _ []string) error {
		events, err := s.server.Audit(ctx, q)
		if err != nil {
			return err
		}
		return s.out.print(events, screen.Table(events, func(e wire.AuditEvent) []string {
			what := e.Title + ": " + e.Subject + mark(e.Detail != "", " ("+oneLine(e.Detail)+")")
			return []string{e.ID, moment(e.Time), spec.Scope{Tenant: e.Tenant, Environment: e.Environment}.Path(), e.Actor, e.Code, what}
		}, "ID", "TIME", "WHERE", "ACTOR", "CODE", "WHAT")...)
	})
	cmd.Flags().StringVar(&q.Actor, "actor", "", "only the events of this `actor`")
	cmd.Flags().StringVar(&q.Code, "code", "", "only the events with this `code`")
	cmd.Flags().StringVar(&q.Since, "since", "", "only the last `duration`, such as 12h or 7d")
	cmd.Flags().StringVar(&q.Before, "before", "", "only the events older than the one with this `id`")
	cmd.Flags().IntVar(&q.Limit, "limit", 0, "list at most `N` (default: 100)")
	return cmd
}
