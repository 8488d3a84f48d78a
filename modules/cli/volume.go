package cli

import (
	"context"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) volume() *cobra.Command {
	return group("volume", "Look at stacks' data, and delete what an uninstall kept",
		s.command("list", "List volumes, in use and kept", s.listVolumes),
		s.removeVolume(),
	)
}

func (s *session) listVolumes(ctx context.Context, _ []string) error {
	volumes, err := s.server.FindVolumes(ctx, wire.VolumeQuery{})
	if err != nil {
		return err
	}
	return s.out.print(volumes, screen.Table(volumes, func(v wire.Volume) []string {
		return []string{v.Stack, v.Name, v.App, v.Status, moment(v.CreatedAt)}
	}, "STACK", "VOLUME", "APP", "STATUS", "CREATED")...)
}

func (s *session) removeVolume() *cobra.Command {
	var yes consent
	cmd := s.command("remove STACK [VOLUME]", "Delete one kept volume, or all of a stack's and its secrets", func(ctx context.Context, args []string) error {
		data, remove := "every volume and secret kept under "+args[0], func() error { return s.server.RemoveData(ctx, args[0]) }
		if len(args) > 1 {
			data, remove = "volume "+args[1]+" of "+args[0], func() error { return s.server.RemoveVolume(ctx, args[0], args[1]) }
		}
		if err := s.confirm(yes, data); err != nil {
			return err
		}
		return s.sayIfDone(remove(), "Deleted %s.", data)
	})
	yes.register(cmd)
	return cmd
}
