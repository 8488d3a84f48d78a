// Package console is the web console: pages rendered from calls to the API, with no rules of their own.
package console

import (
	"log/slog"
	"net/http"
	"sync"

	"shc/modules/platform/limit"
	"shc/modules/wire"
)

// Sealer keeps a cookie's content from being read or changed. What is sealed for one owner opens for no other.
type Sealer interface {
	Seal(owner string, plain []byte) []byte
	Open(owner string, sealed []byte) ([]byte, error)
}

type console struct {
	api     http.Handler
	cookies cookies
	log     *slog.Logger
	mux     *http.ServeMux
	// drawing has each tenant's live trees drawn one at a time, so that a crowd of watchers leaves processors for the rest.
	drawing  *limit.Gate
	drawings sync.Map
}

// Paths are the patterns under which the server's router mounts the console.
func Paths() []string {
	return []string{"/", "/t/*", "/sign-in", "/sign-in/*", "/sign-out", "/reference", "/assets/*"}
}

// New returns the console of an API in this process.
func New(api http.Handler, sealer Sealer, log *slog.Logger) http.Handler {
	c := &console{api: api, cookies: cookies{sealer}, log: log, mux: http.NewServeMux(), drawing: limit.NewGate(1)}
	c.mux.HandleFunc("GET /assets/{name}", serveAsset)
	c.routeOpen()
	c.routeStacks()
	c.routeAdministration()
	return guard(c.mux)
}

func (c *console) routeOpen() {
	c.open("GET /sign-in", signInPage)
	c.open("POST /sign-in", c.signIn)
	c.open("GET /sign-in/check", c.checkSignIn)
	c.open("GET /sign-in/oidc", c.beginOIDC)
	c.open("GET "+wire.OIDCCallback, c.finishOIDC)
	c.open("POST /sign-out", c.signOut)
	c.open("GET /reference", new(reference).page)
	c.signedIn("GET /{$}", home)
	c.signedIn("GET /", missingPage)
	c.signedIn("GET "+inScope+"/{$}", home)
	c.signedIn("GET "+inScope+"/", missingPage)
}

func (c *console) routeStacks() {
	c.page("/stacks", stacksPage, nil)
	c.page("/stacks/{name}", overviewPage, actions{"stop": power, "start": power, "restart": power})
	c.page("/stacks/{name}/logs", logsPage, nil)
	c.page("/stacks/{name}/vars", varsPage, actions{"reveal": reveal})
	c.page("/stacks/{name}/hosts", hostsPage, actions{"retry": retryCertificate, "upload": uploadCertificate, "remove": removeCertificate})
	c.page("/stacks/{name}/integrations", integrationsPage, nil)
	c.page("/stacks/{name}/jobs", jobsPage, actions{"run": runJob})
	c.page("/stacks/{name}/volumes", stackVolumesPage, nil)
	c.page("/stacks/{name}/backups", backupsPage, actions{
		"back-up": backUp, "restore": restoreOver, "copy": restoreAsNew, "delete": deleteBackup, "schedule": setSchedule, "unschedule": removeSchedule,
	})
	c.page("/stacks/{name}/history", historyPage, nil)
	c.page("/stacks/{name}/upgrade", upgradePage, reviewed(upgradeOrder))
	c.page("/stacks/{name}/rollback", rollbackPage, reviewed(rollbackOrder))
	c.page("/stacks/{name}/uninstall", uninstallPage, actions{"uninstall": uninstall})
	c.page("/catalogue", cataloguePage, nil)
	c.page("/catalogue/{app...}", appPage, reviewed(appOrder))
	c.page("/compose", composePage, reviewed(composeOrder))
	c.page("/deployments", deploymentsPage, nil)
	c.page("/deployments/{id}", deploymentPage, actions{"cancel": cancelDeployment})
	c.page("/volumes", volumesPage, actions{"delete": deleteData})
	c.signedIn("GET "+inScope+"/stacks/{name}/usage/live", followUsage)
	c.signedIn("GET "+inScope+"/stacks/{name}/logs/live", followLogs)
	c.signedIn("GET "+inScope+"/deployments/{id}/live", c.followDeployment)
}

func (c *console) routeAdministration() {
	c.page("/secrets", secretsPage, actions{"set": setSecret, "remove": removeSecret, "set-registry": setRegistry, "remove-registry": removeRegistry})
	c.page("/repos", reposPage, actions{"add": addRepo, "sync": syncRepo, "remove": removeRepo})
	c.page("/quota", quotaPage, actions{"set": setQuota})
	c.page("/members", membersPage, actions{"add": addMember, "password": setPassword, "remove": removeMember})
	c.page("/tokens", tokensPage, actions{"create": createToken, "revoke": revokeToken})
	c.page("/grants", grantsPage, actions{"allow": changeAllowance, "disallow": changeAllowance})
	c.page("/environments", environmentsPage, actions{"create": createEnvironment, "remove": removeEnvironment})
	c.page("/audit", auditPage, nil)
	c.page("/account", accountPage, actions{"password": changePassword})
	c.page("/tenants", tenantsPage, actions{"create": createTenant, "remove": removeTenant})
	c.page("/nodes", nodesPage, actions{"invite": inviteNode})
	c.page("/nodes/{name}", nodePage, actions{"drain": drainNode, "activate": activateNode})
}
