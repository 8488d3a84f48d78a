package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/wire"
)

func (s *session) certificate() *cobra.Command {
	return group("certificate", "Manage the certificates of an environment's hosts",
		s.command("upload NAME CHAIN [KEY]", "Serve the hosts that a certificate is valid for with it; the files are PEM", s.uploadCertificate),
		s.command("list", "List the uploaded certificates", func(ctx context.Context, _ []string) error {
			list, err := s.server.Certificates(ctx)
			if err != nil {
				return err
			}
			return s.out.print(list, certificateTable(list...)...)
		}),
		s.command("remove NAME", "Remove an uploaded certificate", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveCertificate(ctx, args[0]), "Removed certificate %s.", args[0])
		}),
		s.command("retry HOST", "Order a host's certificate again now, after a failure", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RetryCertificate(ctx, args[0]), "Ordering a certificate for %s. `shc stack show` says how that goes.", args[0])
		}),
	)
}

func certificateTable(list ...wire.Certificate) []screen.Line {
	return screen.Table(list, func(c wire.Certificate) []string {
		return []string{c.Name, moment(c.ExpiresAt), c.SetBy, strings.Join(c.Hosts, " ")}
	}, "NAME", "EXPIRES", "BY", "HOSTS")
}

func (s *session) uploadCertificate(ctx context.Context, args []string) (err error) {
	var req wire.CertificateRequest
	if req.Certificate, err = readPEM(args[1]); err == nil && len(args) > 2 {
		req.Key, err = readPEM(args[2])
	}
	if err != nil {
		return err
	}
	stored, err := s.server.UploadCertificate(ctx, args[0], req)
	if err != nil {
		return err
	}
	return s.out.print(stored, certificateTable(stored)...)
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, input.MaxBytes+1))
	}
	if err != nil {
		return "", errs.BadRequest.Newf("cannot read the file: %v", err)
	}
	text, faults := input.Text(path, content)
	return string(text), errs.BadRequest.Faults("cannot read the file", faults)
}

func readPEM(path string) (string, error) {
	text, err := readText(path)
	if coded, ok := errors.AsType[*errs.Error](err); ok && coded.Findings != nil {
		err = errs.InvalidCertificate.Faults("the file is not PEM text; convert DER or PKCS #12 with openssl", coded.Findings)
	}
	return text, err
}

func (s *session) dns() *cobra.Command {
	return group("dns", "Manage the DNS zones in which shc makes the records of stacks' hosts",
		s.setZone(),
		s.command("list", "List the zones", func(ctx context.Context, _ []string) error {
			zones, err := s.server.Zones(ctx)
			if err != nil {
				return err
			}
			return s.out.print(zones, screen.Table(zones, func(z wire.Zone) []string {
				return []string{z.Name, z.Provider, z.Server, strings.Join(z.Targets, " ")}
			}, "ZONE", "PROVIDER", "SERVER", "TARGETS")...)
		}),
		s.command("remove ZONE", "Forget a zone, and leave its records", func(ctx context.Context, args []string) error {
			return s.sayIfDone(s.server.RemoveZone(ctx, args[0]), "Forgot zone %s. Its records stay.", args[0])
		}),
	)
}

func (s *session) setZone() *cobra.Command {
	var req wire.ZoneRequest
	var cmd *cobra.Command
	cmd = s.command("set ZONE", "Give shc a zone; its key or token is asked for, or read from standard input", func(ctx context.Context, args []string) (err error) {
		if req.Provider == "" || len(req.Targets) == 0 {
			return misuse(cmd, "give --provider and --target")
		}
		if req.Secret, err = s.readSecret("the key or token"); err == nil {
			err = s.server.SetZone(ctx, args[0], req)
		}
		return s.sayIfDone(err, "Set zone %s. A stack's hosts get their records at its next install or upgrade.", args[0])
	})
	flags := cmd.Flags()
	flags.StringVar(&req.Provider, "provider", "", "rfc2136 or cloudflare; required")
	flags.StringSliceVar(&req.Targets, "target", nil, "an `address` at which visitors reach the gateway, or one name; required")
	flags.StringVar(&req.Server, "server", "", "for rfc2136, the primary as `HOST[:PORT]`")
	flags.StringVar(&req.KeyName, "key-name", "", "for rfc2136, the TSIG key's `name`")
	flags.StringVar(&req.Algorithm, "algorithm", "", "for rfc2136, the key's algorithm (default: hmac-sha256)")
	return cmd
}
