// Package server is `shc serve`: the wiring, and the order of starting and stopping.
package server

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shc/modules/backup"
	"shc/modules/build"
	"shc/modules/client"
	"shc/modules/network"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/storage"
)

type options struct {
	dataDir, listen, http, https, domain, db, logLevel string
	subnetPools                                        []string
	drain                                              time.Duration
	localImages                                        []string
	callsPerSecond, deploymentsAtOnce                  int
	vault                                              secret.VaultSettings
	oidc                                               oidcOptions
	upkeep                                             upkeepOptions

	trusted                                  []string
	publicScheme, advertise, tlsCert, tlsKey string
	acme, acmeEmail, acmeRoots               string

	providers          storage.Providers
	backups            backup.Settings
	uploadLimit        int64
	minFreeDisk        int64
	nodePatience       time.Duration
	builds             build.Limits
	firewall           string
	openPorts, blocked []string
}

func (o *options) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.dataDir, "data-dir", client.DataDir(), "where the database, keys and stacks' directories are kept")
	flags.StringVar(&o.listen, "listen", client.DefaultAddress, "the address of the API")
	flags.StringVar(&o.http, "http", ":80", "the address at which the gateway serves apps")
	flags.StringVar(&o.https, "https", "", "the address at which the gateway serves HTTPS, or off (default: port 443 if --http is on port 80, else off)")
	flags.StringSliceVar(&o.trusted, "trusted-proxy", nil, "the address or `range` of a proxy in front of the gateway, whose forwarding headers are believed")
	flags.StringVar(&o.publicScheme, "public-scheme", "", "https, if that proxy ends TLS")
	flags.StringVar(&o.acme, "acme", certmagic.LetsEncryptProductionCA, "the `URL` of the ACME directory to order certificates from, which accepts its terms; or off")
	flags.StringVar(&o.acmeEmail, "acme-email", "", "the `address` that the authority may write to")
	flags.StringVar(&o.acmeRoots, "acme-ca-cert", "", "a PEM `file` of the roots that the directory's own certificate comes from (default: the system's)")
	flags.StringVar(&o.advertise, "advertise", "", "the API's public `URL`, which join tokens carry; with https, the API is served over TLS with a certificate for that name")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "serve the API over TLS with the chain in this PEM `file`")
	flags.StringVar(&o.tlsKey, "tls-key", "", "the PEM `file` of that chain's key")
	flags.StringVar(&o.domain, "domain", "", "what default host names end in (default: sslip.io on a public address, else localhost)")
	flags.StringVar(&o.db, "db", "", "a postgres:// URL (default: SQLite in the data directory)")
	flags.StringSliceVar(&o.subnetPools, "subnet-pool", network.DefaultPools(), "the IPv4 ranges that stacks' networks are taken from")
	flags.StringSliceVar(&o.localImages, "local-images", nil, "a `pattern` of the node's own images that every tenant may run; * stands for any text")
	flags.IntVar(&o.callsPerSecond, "rate-limit", 100, "how many reads a second a tenant may make; a change counts for ten, and 0 is no limit")
	flags.IntVar(&o.deploymentsAtOnce, "tenant-deployments", 4, "how many of a tenant's deployments run at once; the rest are queued")
	flags.StringVar(&o.firewall, "firewall", "on", "off lets containers reach the node's own services")
	flags.StringSliceVar(&o.openPorts, "firewall-open", nil, "a `port` of the node, such as 443/tcp, that containers may reach")
	flags.StringSliceVar(&o.blocked, "firewall-block", nil, "a `range` of addresses, such as 10.0.0.0/8, that containers may not reach")
	flags.StringVar(&o.vault.URL, "vault", "", "the `URL` of a Vault to keep secrets in (default: encrypted, in the database)")
	flags.StringVar(&o.vault.Mount, "vault-mount", "secret", "where Vault's KV version 2 engine is mounted")
	flags.StringVar(&o.vault.TokenFile, "vault-token-file", "", "the `file` that holds Vault's token (default: the token in VAULT_TOKEN)")
	flags.StringVar(&o.vault.RoleID, "vault-role-id", "", "log in to Vault as the AppRole of this `id`")
	flags.StringVar(&o.vault.SecretIDFile, "vault-secret-id-file", "", "the `file` that holds that role's secret id (default: the one in SHC_VAULT_SECRET_ID)")
	o.oidc.register(flags)
	o.upkeep.register(flags)
	flags.StringVar(&o.providers.Shared, "storage-shared", "", "the `path` at which every node has one cluster filesystem mounted, for the storage provider shared")
	flags.StringVar(&o.providers.NFS, "storage-nfs", "", "`HOST:/EXPORT[,OPTION...]`, for the storage provider nfs")
	flags.DurationVar(&o.nodePatience, "node-patience", 15*time.Minute, "how long a deployment waits for a silent node before it names it, and may be deleted")
	sizeVar(flags, &o.uploadLimit, "upload-limit", 10<<30, "the `size` that an archive to import may have; a tenant may hold twice that")
	sizeVar(flags, &o.minFreeDisk, "min-free-disk", 1<<30, "the `size` that must be free in the data directory and on a node's engine for new work to be taken")
	flags.StringVar(&o.backups.To, "backup-to", "", "the absolute `path` of a folder, or s3://BUCKET[/PREFIX][?endpoint=URL&region=REGION], to keep backups in (default: backups in the data directory)")
	sizeVar(flags, &o.backups.Limit, "backup-limit", 100<<30, "the `size` of a tenant's backups beyond which its members can make no more")
	sizeVar(flags, &o.builds.Memory, "build-memory", 2<<30, "the `size` of the memory that a build may use")
	flags.DurationVar(&o.builds.Time, "build-timeout", 30*time.Minute, "how long a build may take")
	flags.DurationVar(&o.drain, "drain", 30*time.Second, "how long a stop waits for deployments; the next start takes up the rest")
	flags.StringVar(&o.logLevel, "log-level", "info", "debug, info, warn or error")
}

// Command returns `shc serve`. intercept stands around every step, and is nil outside tests.
func Command(intercept steps.Interceptor) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long:  "Run the server, on the engine that DOCKER_HOST names.\nEach flag is also read from SHC_<FLAG>, such as SHC_DATA_DIR.",
		Args:  cobra.NoArgs,
	}
	o.register(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := readEnvironment(cmd.LocalNonPersistentFlags()); err != nil {
			return err
		}
		var level slog.Level
		if level.UnmarshalText([]byte(o.logLevel)) != nil {
			return errs.BadRequest.Newf("--log-level %q is not debug, info, warn or error", o.logLevel)
		}
		log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal kills, which is safe too
		if err := run(ctx, o, log, intercept); err != nil {
			return errs.From(err, errs.CannotStart)
		}
		return nil
	}
	return cmd
}

func sizeVar(flags *pflag.FlagSet, size *int64, name string, usual int64, usage string) {
	*size = usual
	flags.Func(name, usage+" (default: "+units.BytesSize(float64(usual))+")", func(text string) (err error) {
		*size, err = units.RAMInBytes(text)
		return err
	})
}

func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "SHC_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if bad := flag.Value.Set(value); bad != nil {
				err = cmp.Or(err, error(errs.BadRequest.Newf("%s: %v", name, bad)))
			}
		}
	})
	return err
}
