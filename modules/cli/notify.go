package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (s *session) notify() *cobra.Command {
	return group("notify", "Manage the webhooks that hear of failures: a tenant's, or for an operator without --tenant, of all",
		s.command("add NAME [URL]", "Add a receiver, and print the secret of its signatures; a URL left out is asked for, or read from standard input", s.addReceiver),
		s.command("list", "List the receivers, and how the last delivery to each went", s.listReceivers),
		s.command("test NAME", "Send a receiver a notification now", s.testReceiver),
		s.command("remove NAME", "Remove a receiver", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveReceiver(ctx, args[0]), "Removed receiver %s.", args[0])
		}),
	)
}

func (s *session) addReceiver(ctx context.Context, args []string) (err error) {
	var url string
	if len(args) > 1 {
		url = args[1]
	} else if url, err = s.readSecret("the URL"); err != nil {
		return err
	}
	added, err := s.server.AddReceiver(ctx, wire.ReceiverRequest{Name: args[0], URL: strings.TrimSpace(url)})
	if err != nil {
		return err
	}
	s.say("Added receiver %s. The secret of its signatures is shown only now:", added.Name)
	return s.out.print(added, screen.Text(added.Secret))
}

func (s *session) listReceivers(ctx context.Context, _ []string) error {
	receivers, err := s.server.Receivers(ctx)
	if err != nil {
		return err
	}
	return s.out.print(receivers, screen.Table(receivers, func(r wire.Receiver) []string {
		last := "none"
		if r.Last != nil {
			last = moment(r.Last.Time) + ", " + mark(!r.Last.Delivered, "failed: ") + oneLine(r.Last.Outcome)
		}
		return []string{r.Name, r.Host, strconv.Itoa(r.Waiting), strconv.Itoa(r.Dropped), last}
	}, "NAME", "HOST", "WAITING", "DROPPED", "LAST DELIVERY")...)
}

func (s *session) testReceiver(ctx context.Context, args []string) error {
	delivery, err := s.server.TestReceiver(ctx, args[0])
	if err != nil {
		return err
	} else if !delivery.Delivered {
		return errs.NotDelivered.Newf("receiver %s was not notified: %s", args[0], delivery.Outcome)
	}
	return s.out.print(delivery, screen.Text("Receiver "+args[0]+" "+delivery.Outcome+"."))
}
