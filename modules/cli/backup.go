package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/narrate"
	"shc/modules/spec"
	"shc/modules/wire"
)

// backups has the commands on a stack's backups, or with --server on the server's own.
type backups struct {
	*session
	ofServer bool
}

func (s *session) backup() *cobra.Command {
	b := &backups{session: s}
	cmd := group("backup", "Back up stacks and the server, and restore stacks",
		b.create(),
		b.command("list [STACK]", "List backups, failed and missed ones too, newest first", b.list),
		b.command("show ID", "Say what a backup holds, and what it leaves out", b.show),
		b.restore(), b.download(), b.importing(), b.delete(),
		b.command("key", "Print the key to the tenant's archives, which another installation needs", b.key),
		group("schedule", "Back up at set times", b.setSchedule(),
			b.command("list", "List the schedules", b.listSchedules),
			b.about("remove [STACK]", "End a schedule, and keep its backups", func(ctx context.Context, name string) error {
				return s.sayIfDone(s.server.RemoveBackupSchedule(ctx, name), "Removed the schedule of %s.", name)
			}),
		),
	)
	cmd.PersistentFlags().BoolVar(&b.ofServer, "server", false, "act on the backups of the server's own database and secrets; for operators")
	return cmd
}

func (b *backups) command(usage, short string, run action) *cobra.Command {
	return b.session.command(usage, short, func(ctx context.Context, args []string) error {
		if b.ofServer {
			b.server.Scope = spec.SystemScope()
		}
		return run(ctx, args)
	})
}

// about makes a command that takes either a stack or --server.
func (b *backups) about(usage, short string, run func(ctx context.Context, name string) error) (cmd *cobra.Command) {
	cmd = b.command(usage, short, func(ctx context.Context, args []string) error {
		if b.ofServer == (len(args) > 0) {
			return misuse(cmd, "give either a stack or --server")
		}
		return run(ctx, append(args, wire.ServerBackup)[0])
	})
	return cmd
}

func registerBackupChoices(flags *pflag.FlagSet, choices *wire.BackupChoices) {
	flags.StringVar(&choices.Consistency, "consistency", "", "`pause` or stop the stack for the copy (default: the app's own way, else pause)")
	flags.BoolVar(&choices.SkipDumps, "skip-dumps", false, "leave out the stack's data in other stacks")
}

func (b *backups) create() *cobra.Command {
	var req wire.BackupRequest
	var how changing
	cmd := b.about("create [STACK]", "Back up a stack's volumes, revision, secrets and data in other stacks; print the backup's id", func(ctx context.Context, name string) error {
		change := client.BackUp(name, req)
		if b.ofServer {
			change = client.BackUpServer()
		}
		return b.change(ctx, how, change)
	})
	registerBackupChoices(cmd.Flags(), &req.BackupChoices)
	how.register(cmd, &req.Timeout)
	return cmd
}

// sayBackedUp cannot fail the backup, which is made.
func (s *session) sayBackedUp(ctx context.Context, id string) {
	if made, err := s.server.Backup(ctx, id); err == nil {
		s.say("Backed up %s: %s%s.", made.Stack, units.BytesSize(float64(made.Size)), mark(made.Consistency != "", ", "+narrate.Consistency(made)))
		for _, left := range made.LeftOut {
			s.say("Left out: %s", left)
		}
	}
}

func (b *backups) list(ctx context.Context, args []string) error {
	query := wire.BackupQuery{Stack: strings.Join(args, "")}
	listed, err := b.server.Backups(ctx, query)
	if err != nil {
		return err
	}
	return b.out.print(listed, screen.Table(listed, func(v wire.Backup) []string {
		size, status := mark(v.Size > 0, units.BytesSize(float64(v.Size))), v.Status+mark(v.Missed > 1, fmt.Sprint(" ", v.Missed))
		return []string{v.ID, v.Stack, moment(v.CreatedAt), status, v.Reason, size, v.Consistency, fmt.Sprintf("%.100s", v.Error)}
	}, "ID", "STACK", "AT", "STATUS", "REASON", "SIZE", "CONSISTENCY", "ERROR")...)
}

func (b *backups) show(ctx context.Context, args []string) error {
	v, err := b.server.Backup(ctx, args[0])
	if err != nil {
		return err
	}
	var fields [][]string
	for _, field := range [][]string{
		{"Backup:", v.ID}, {"Stack:", v.Stack}, {"App:", strings.TrimSpace(v.App + " " + v.Version)}, {"Status:", v.Status}, {"Error:", v.Error},
		{"Made:", fmt.Sprintf("%s, by %s (%s)", moment(v.CreatedAt), v.CreatedBy, v.Reason)}, {"Copied:", narrate.Consistency(v)},
		{"Holds:", strings.Join(v.Contents, ", ")}, {"Left out:", strings.Join(v.LeftOut, "; ")},
		{"File:", mark(v.File != "", v.File+", "+units.BytesSize(float64(v.Size)))},
	} {
		if field[1] != "" {
			fields = append(fields, field)
		}
	}
	return b.out.print(v, screen.Fields(fields...)...)
}

func (b *backups) delete() *cobra.Command {
	var yes consent
	cmd := b.command("delete ID", "Delete a backup", func(ctx context.Context, args []string) error {
		if err := b.confirm(yes, "backup "+args[0]); err != nil {
			return err
		}
		return b.sayIfDone(b.server.DeleteBackup(ctx, args[0]), "Deleted backup %s.", args[0])
	})
	yes.register(cmd)
	return cmd
}

func (b *backups) key(ctx context.Context, _ []string) error {
	key, err := b.server.BackupKey(ctx)
	if err != nil {
		return err
	}
	return b.out.print(key, screen.Text(key.Key))
}

func (b *backups) setSchedule() *cobra.Command {
	var req wire.BackupScheduleRequest
	cmd := b.about("set [STACK]", "Give a stack, or the server, its schedule", func(ctx context.Context, name string) error {
		set, err := b.server.SetBackupSchedule(ctx, name, req)
		if err != nil {
			return err
		}
		b.say("The next backup of %s is at %s. Keep `shc backup key%s` somewhere else: without it, they die with this server.", name, moment(set.NextAt), mark(b.ofServer, " --server"))
		return b.out.print(set)
	})
	cmd.Flags().StringVar(&req.Cron, "cron", "@daily", "five `fields` such as '0 3 * * *', or '@every 6h'")
	cmd.Flags().StringVar(&req.TimeZone, "timezone", "", "the `zone` of those times, such as Europe/Berlin (default: UTC)")
	cmd.Flags().IntVar(&req.Keep, "keep", wire.UsualKeep, "delete the scheduled backups beyond the newest `N`")
	registerBackupChoices(cmd.Flags(), &req.BackupChoices)
	return cmd
}

func (b *backups) listSchedules(ctx context.Context, _ []string) error {
	listed, err := b.server.BackupSchedules(ctx)
	if err != nil {
		return err
	}
	return b.out.print(listed, screen.Table(listed, func(v wire.BackupSchedule) []string {
		return []string{v.Stack, v.Cron + " " + cmp.Or(v.TimeZone, "UTC"), fmt.Sprint(v.Keep), moment(v.NextAt)}
	}, "STACK", "SCHEDULE", "KEEP", "NEXT")...)
}
