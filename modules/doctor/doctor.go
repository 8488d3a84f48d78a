// Package doctor checks what a server needs of its machine, whether or not one runs there. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"strings"
	"time"

	"shc/modules/ingress"
	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/secret"
	"shc/modules/wire"
)

// patience bounds each check.
const patience = 20 * time.Second

// Settings are those of the server.
type Settings struct {
	DataDir, KeyFile string
	// DatabaseFile is used if there is no DatabaseURL.
	DatabaseURL, DatabaseFile string
	Migrations                fs.FS
	Vault                     secret.VaultSettings

	Listen string
	// ListensWithTLS says that the address which the server publishes for its CLI is another than Listen.
	ListensWithTLS bool
	Site           ingress.Site
	// Directory is the URL that certificates are ordered from, if any are.
	Directory string
	Pools     []netip.Prefix
	// DiskFloor is the free space below which the server refuses new work.
	DiskFloor int64
}

// examination keeps what earlier checks have found for later ones.
type examination struct {
	Settings
	// serverAt is the address at which the data directory's server answers, if it runs.
	serverAt string
	// engine is nil if it does not answer.
	engine  *docker.Client
	machine docker.Info
	// database is nil if it is new or, as databaseFailed then says, cannot be read.
	database       *db.DB
	databaseFailed bool
	instance       string
}

// Examine runs every check.
func Examine(ctx context.Context, settings Settings) (checks []wire.Check) {
	e := &examination{Settings: settings, serverAt: findServer(ctx, settings.DataDir)}
	defer e.close()
	for _, topic := range []struct {
		name  string
		check func(context.Context) []wire.Check
	}{
		{"engine", e.checkEngine}, {"database", e.checkDatabase}, {"secrets", e.checkSecrets},
		{"ports", e.checkPorts}, {"disk", e.checkDisk}, {"subnets", e.checkSubnets}, {"dns", e.checkDNS},
	} {
		ctx, cancel := context.WithTimeout(ctx, patience)
		for _, found := range topic.check(ctx) {
			found.Name = topic.name
			checks = append(checks, found)
		}
		cancel()
	}
	return checks
}

func (e *examination) close() {
	if e.engine != nil {
		_ = e.engine.Close()
	}
	if e.database != nil {
		_ = e.database.Close()
	}
}

func finding(status wire.Verdict, fix, format string, args ...any) []wire.Check {
	return []wire.Check{{Status: status, Message: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "), Fix: fix}}
}

func passed(format string, args ...any) []wire.Check {
	return finding(wire.CheckPassed, "", format, args...)
}

func skipped(needs string) []wire.Check { return finding(wire.CheckSkipped, "", "it needs %s", needs) }

// remedy says what to do about a finding.
type remedy string

func fix(format string, args ...any) remedy { return remedy(fmt.Sprintf(format, args...)) }

func (r remedy) failed(format string, args ...any) []wire.Check {
	return finding(wire.CheckFailed, string(r), format, args...)
}

func (r remedy) warned(format string, args ...any) []wire.Check {
	return finding(wire.CheckWarned, string(r), format, args...)
}

// failedWith prefers the error's own hint.
func (r remedy) failedWith(err error) []wire.Check {
	if coded, ok := errors.AsType[*errs.Error](err); ok {
		return cmp.Or(remedy(coded.Next), r).failed("%s", coded.Message)
	}
	return r.failed("%v", err)
}

const asServersUser remedy = "run doctor as the server's user, which for the package is root; if this is that user, give it access"
