package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

func (s *session) stackUsage() *cobra.Command {
	var follow bool
	cmd := s.command("usage STACK", "Show the CPU and memory that a stack's services use", func(ctx context.Context, args []string) error {
		enough := errors.New("one is enough")
		err := s.server.Usage(ctx, args[0], func(usage wire.Usage) error {
			err := s.out.print(usage, screen.Table(usage.Services, func(service wire.ServiceUsage) []string {
				return []string{service.Name, fmt.Sprintf("%.2f", service.CPU), units.BytesSize(float64(service.Memory))}
			}, "SERVICE", "CPU", "MEMORY")...)
			if err == nil && !follow {
				return enough
			}
			return err
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on, about every second")
	return cmd
}
