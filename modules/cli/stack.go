package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/platform/batch"
	"shc/modules/spec"
	"shc/modules/wire"
)

func (s *session) stack() *cobra.Command {
	return group("stack", "Look at and operate installed stacks",
		s.command("list", "List the stacks", s.listStacks),
		s.command("show STACK", "Show a stack, its containers and its vars", s.showStack),
		s.stackLogs(),
		s.stackUsage(),
		s.stackExec(),
		s.power(client.Stop, "Stop a stack's containers, and keep them"),
		s.power(client.Start, "Start a stopped stack"),
		s.power(client.Restart, "Stop a stack, then start it"),
	)
}

func (s *session) listStacks(ctx context.Context, _ []string) error {
	stacks, err := s.server.FindStacks(ctx, wire.StackQuery{})
	if err != nil {
		return err
	}
	return s.out.print(stacks, screen.Table(stacks, func(stack wire.Stack) []string {
		return []string{stack.Name, stack.Status, replicas(stack.Services...), stack.App, stack.Version, strconv.Itoa(stack.Revision), strings.Join(stack.URLs, " "), upgrades(stack)}
	}, "NAME", "STATUS", "RUNNING", "APP", "VERSION", "REVISION", "URLS", "UPGRADE")...)
}

func upgrades(stack wire.Stack) string {
	newer := strings.Fields(stack.Upgrade)
	for _, vapp := range stack.VApps {
		if vapp.Upgrade != "" {
			newer = append(newer, appAt(vapp.Name, vapp.Upgrade))
		}
	}
	return strings.Join(newer, ", ")
}

func (s *session) showStack(ctx context.Context, args []string) error {
	stack, err := s.server.Stack(ctx, args[0])
	if err != nil {
		return err
	}
	return s.out.print(stack, describeStack(stack)...)
}

func describeStack(stack wire.Stack) []screen.Line {
	var services, containers, links [][]string
	var vapps []string
	for _, vapp := range stack.VApps {
		vapps = append(vapps, appAt(vapp.Name, vapp.Version))
	}
	for _, link := range stack.Integrations {
		links = append(links, describeIntegration(link))
	}
	for _, service := range stack.Services {
		services = append(services, []string{service.Name, replicas(service) + " running", service.Image})
		for _, container := range service.Containers {
			containers = append(containers, []string{container.Name, container.Node, container.Status})
		}
	}
	return slices.Concat(
		screen.Fields(
			[]string{"Name:", stack.Name},
			[]string{"Status:", stack.Status},
			[]string{"App:", appAt(stack.App, stack.Version)},
			[]string{"VApps:", strings.Join(vapps, ", ")},
			[]string{"Upgrade:", upgrades(stack)},
			[]string{"Revision:", strconv.Itoa(stack.Revision)},
			[]string{"Environment:", stack.Tenant + "/" + stack.Environment},
			[]string{"Runtime:", stack.Runtime + mark(stack.Runtime != spec.Swarm, " on "+strings.Join(stack.Nodes, ", "))},
			[]string{"Created:", moment(stack.CreatedAt) + " by " + stack.CreatedBy},
			[]string{"URLs:", strings.Join(stack.URLs, " ")},
			[]string{"Ports:", strings.Join(stack.Ports, " ")},
		),
		screen.Section("Certificates:", screen.Columns(describeTLS(stack.TLS)...)),
		screen.Section("Services:", screen.Columns(services...)),
		screen.Section("Containers:", screen.Columns(containers...)),
		screen.Section("Integrations:", screen.Columns(links...)),
		describeVars(stack.Vars),
	)
}

func describeTLS(hosts []wire.HostTLS) (rows [][]string) {
	for _, host := range hosts {
		var details []string
		if host.ExpiresAt != nil {
			details = append(details, "until "+moment(*host.ExpiresAt))
		}
		if host.Error != "" {
			details = append(details, host.Error, "next try at "+moment(*host.RetryAt))
		}
		rows = append(rows, []string{host.Host, host.Status, strings.Join(details, "; ")})
	}
	return rows
}

func replicas(services ...wire.Service) string {
	running, wanted := 0, 0
	for _, service := range services {
		running, wanted = running+service.Running, wanted+service.Replicas
	}
	return fmt.Sprintf("%d/%d", running, wanted)
}

func moment(at time.Time) string { return at.Local().Format(time.DateTime) }

func (s *session) power(change client.Power, short string) *cobra.Command {
	var how changing
	var timeout string
	cmd := s.command(string(change)+" STACK", short, func(ctx context.Context, args []string) error {
		return s.change(ctx, how, change.Of(args[0], timeout))
	})
	how.register(cmd, &timeout)
	return cmd
}

func (s *session) stackLogs() *cobra.Command {
	var query wire.LogQuery
	var timestamps bool
	cmd := s.command("logs STACK", "Print the logs of a stack's containers", func(ctx context.Context, args []string) error {
		lines := batch.New(s.out.Writer)
		s.out.Writer, s.out.streaming = lines, true
		err := s.server.Logs(ctx, args[0], query, func(line wire.LogLine) error {
			if !s.out.forPeople() {
				return s.out.print(line)
			}
			text := fmt.Sprintf("%s-%d%s | %s\n", line.Service, line.Replica, mark(line.Node != "" && line.Node != "local", "@"+line.Node), line.Text)
			if timestamps {
				text = line.Time.Local().Format("2006-01-02T15:04:05.000Z07:00 ") + text
			}
			return s.out.Verbatim(text)
		})
		return cmp.Or(lines.Flush(), err)
	})
	cmd.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing new lines")
	cmd.Flags().StringVar(&query.Service, "service", "", "only the service of this `name`")
	cmd.Flags().IntVar(&query.Tail, "tail", 0, "only the last `N` lines of each container (default: all)")
	cmd.Flags().BoolVarP(&timestamps, "timestamps", "t", false, "start each line with its time")
	return cmd
}
