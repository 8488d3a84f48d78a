package catalogue

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// do runs a command line whose arguments hold no spaces.
func do(t *testing.T, server *world.Server, command string, more ...string) string {
	t.Helper()
	return strings.TrimSpace(server.Must(t, append(strings.Fields(command), more...)...))
}

// login is what a stack has been given by its plug db.
type login struct{ host, user, password string }

func loginOf(t *testing.T, server *world.Server, stack string) login {
	t.Helper()
	vars := expect.Stack(t, server, stack).Vars
	return login{vars["db_host"], vars["db_user"], do(t, server, "secret show "+stack+" db_password")}
}

// tries runs a script in a service's container, where it may fail.
func tries(t *testing.T, server *world.Server, stack, service, script string) string {
	t.Helper()
	return expect.Inside(t, server, stack, service, "("+script+") 2>&1 || true")
}

func startOf(t *testing.T, server *world.Server, stack, service string) string {
	t.Helper()
	return world.Docker(t, "inspect", "--format", "{{.Id}} {{.State.StartedAt}}", expect.Container(t, server, stack, service))
}

func TestTwoWordPressSitesShareAMariaDB(t *testing.T) {
	world.OneIn(t, 2)
	withImages(t, "mariadb", "wordpress")
	server := world.Serve(t)
	do(t, server, "install mariadb --stack db")
	started := startOf(t, server, "db", "mariadb")
	sites := map[string]string{"news": "Tom's News", "shop-blog": "Shop"}
	for name, title := range sites {
		do(t, server, "install wordpress --integrate db --stack "+name+" --host "+name+".example.com --var", "title="+title)
	}
	for name, title := range sites {
		page := server.Fetch(fmt.Sprint(name, ".example.com:", server.HTTPPort), "/")
		expect.Words(t, strings.ReplaceAll(page.Body, "&#039;", "'"), "<h1>"+title+"</h1>", "Hello world!")
		expect.Equal(t, "the installer's status", server.Fetch(name+".example.com", "/wp-admin/install.php").Status, http.StatusServiceUnavailable)
	}
	expect.Equal(t, "the database's container", startOf(t, server, "db", "mariadb"), started)
	form := url.Values{"log": {"admin"}, "pwd": {do(t, server, "secret show news admin_password")}}
	expect.Words(t, expect.Inside(t, server, "news", "wordpress", "curl -si -d '"+form.Encode()+"' 127.0.0.1/wp-login.php"), "wordpress_logged_in_")

	news, shop := loginOf(t, server, "news"), loginOf(t, server, "shop-blog")
	posts := func(as login, database string) string {
		return tries(t, server, "db", "mariadb", fmt.Sprintf("mariadb -N -h %s -u %s -p%s -e 'SELECT post_title FROM %s.wp_posts'", as.host, as.user, as.password, database))
	}
	expect.Words(t, posts(news, news.user)+posts(shop, shop.user), "Hello world!")
	expect.Words(t, posts(news, shop.user), "denied")
	expect.Words(t, posts(shop, news.user), "denied")
	expect.Words(t, posts(login{news.host, shop.user, news.password}, shop.user), "Access denied")

	do(t, server, "upgrade db --var root_password=another-password")
	do(t, server, "uninstall shop-blog")
	expect.Words(t, posts(shop, shop.user), "Access denied")
	databases := func() string { return expect.Inside(t, server, "db", "mariadb", "mariadb -Ne 'SHOW DATABASES'") }
	expect.Words(t, databases(), shop.user)
	do(t, server, "volume remove shop-blog --yes")
	expect.Equal(t, "the removed site's database remains", strings.Contains(databases(), shop.user), false)
	expect.Words(t, server.Fetch(fmt.Sprint("news.example.com:", server.HTTPPort), "/").Body, "Hello world!")
}

func TestKeycloakKeepsItsDatabaseInPostgres(t *testing.T) {
	world.OneIn(t, 2)
	withImages(t, "postgres", "keycloak")
	server := world.Serve(t)
	expect.Refusal(t, server, "install keycloak", 2, "plugs.db", "interface postgres", "no stack yet")
	do(t, server, "install postgres --stack pg")
	expect.Refusal(t, server, "install keycloak", 2, "interface postgres, which is offered by pg", "--integrate")
	started := startOf(t, server, "pg", "postgres")
	made := func() string {
		const list = `SELECT 'role ' || rolname FROM pg_roles WHERE oid >= 16384 UNION ALL SELECT 'database ' || datname FROM pg_database WHERE oid >= 16384`
		return expect.Inside(t, server, "pg", "postgres", `psql -At -U postgres -c "`+list+`"`)
	}

	problem := expect.Failure(t, server, expect.Upload(t, server, "broken", expect.Files{"app.yaml": `
vars: {url: {default: "integration+db://url"}}
plugs: {db: {interface: postgres}}
hooks:
  pre_install: {image: "postgres:17.7-alpine", run: 'psql "$url" -c "CREATE TABLE half (done int)"; echo "$url"; exit 3'}
`}, "pg"), errs.HookFailed, "exit code 3", "CREATE TABLE", "********")
	expect.Equal(t, "the undo", world.Step(t, server.Deployment(t, problem.Deployment), "connect db to pg").Undo.Status, "done")
	expect.Equal(t, "what the failed install left in the provider", made(), "")

	install := "install keycloak --integrate pg --host id.example.com"
	do(t, server, install)
	do(t, server, "install keycloak --stack other --integrate pg/db:db")
	expect.Words(t, server.Fetch("id.example.com", "/realms/master").Body, "admin at http://id.example.com", "start 1")
	own, other := loginOf(t, server, "keycloak"), loginOf(t, server, "other")
	opens := func(as login, database string) string {
		return tries(t, server, "pg", "postgres", fmt.Sprintf("psql -At postgres://%s:%s@%s/%s -c 'SELECT 6*7'", as.user, as.password, as.host, database))
	}
	expect.Equal(t, "its own database", opens(own, own.user), "42")
	expect.Words(t, opens(own, other.user), "permission denied")
	expect.Words(t, opens(own, "postgres"), "permission denied")
	expect.Refusal(t, server, "uninstall pg", 4, string(errs.HasConsumers), "keycloak, other")

	do(t, server, "uninstall keycloak")
	expect.Words(t, opens(own, own.user), "not permitted to log in")
	expect.Words(t, do(t, server, "volume list"), "(db in pg)")
	do(t, server, install)
	expect.Words(t, server.Fetch("id.example.com", "/realms/master").Body, "start 2")
	expect.Equal(t, "the provider's container", startOf(t, server, "pg", "postgres"), started)

	do(t, server, "upgrade pg --var password=another-password")
	expect.Equal(t, "the superuser's new password", opens(login{own.host, "postgres", "another-password"}, "postgres"), "42")
	do(t, server, "uninstall keycloak --volumes --yes")
	do(t, server, "uninstall other --volumes --yes")
	expect.Equal(t, "what is left in the provider", made(), "")
	do(t, server, "uninstall pg --volumes --yes")
	server.RequireInventory(t, nil)
}

func TestRedisGivesEachConsumerALogin(t *testing.T) {
	withImages(t, "redis")
	server := world.Serve(t)
	do(t, server, "install redis")
	server.Install(t, expect.Upload(t, server, "user", expect.Files{
		"app.yaml":     "vars: {url: {default: 'integration+cache://url'}}\nplugs: {cache: {interface: redis}}",
		"compose.yaml": "services: {web: {image: 'redis:7.4.7-alpine', entrypoint: [testapp], expose: [8080], environment: {URL: $url}}}",
	}, "redis"))
	address := do(t, server, "secret show user url")
	asks := func(stack, service, command string) string {
		return tries(t, server, stack, service, "unset REDISCLI_AUTH; redis-cli --no-auth-warning -u "+address+" "+command)
	}
	expect.Equal(t, "a write", asks("user", "web", "SET kept yes"), "OK")
	expect.Words(t, asks("user", "web", "FLUSHALL"), "NOPERM")
	do(t, server, "upgrade redis --var password=another-password")
	expect.Equal(t, "a read after the provider was replaced", asks("user", "web", "GET kept"), "yes")
	expect.Words(t, tries(t, server, "redis", "redis", "unset REDISCLI_AUTH; redis-cli GET kept"), "NOAUTH")
	do(t, server, "upgrade user --disconnect cache")
	expect.Words(t, asks("redis", "redis", "GET kept"), "WRONGPASS")
}

func TestAJobPushesToTheRegistry(t *testing.T) {
	world.OneIn(t, 2)
	withImages(t, "registry")
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	address := fmt.Sprint("127.0.0.1:", world.Port())
	do(t, server, "install registry --host images.example.com --port "+address[10:]+"/tcp")
	expect.Equal(t, "the status with no login", server.Fetch("images.example.com", "/v2/").Status, http.StatusUnauthorized)
	do(t, server, "upgrade registry --var password=another-password")

	member := server.Tenant(t, "acme")
	req := expect.Upload(t, member, "shop", expect.Files{
		"app.yaml":     "vars: {to: {}}\njobs:\n  publish: {push: web, to: '${to}/shop:1'}",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080]}}",
	})
	req.Vars = map[string]string{"to": address}
	member.Install(t, req)
	expect.Refusal(t, member, "run shop publish", 5, string(errs.NotAllowed), "--registry "+address)
	do(t, server, "tenant allow acme --registry "+address)
	expect.Refusal(t, member, "run shop publish", 5, string(errs.PushFailed), "401 Unauthorized")
	expect.Equal(t, "the login", member.Call(http.MethodPut, "/api/v1/tenants/acme/registries/"+address, wire.RegistryRequest{User: "registry", Password: "another-password"}).Status, http.StatusNoContent)
	expect.Words(t, do(t, member, "run shop publish"), "pushed "+address+"/shop:1 as sha256:")
	expect.Equal(t, "the node's tags of that name", world.Docker(t, "images", "--quiet", address+"/shop"), "")
	do(t, member, "upgrade shop --image web="+address+"/shop:1")
	expect.Equal(t, "the pushed image's stack", expect.Stack(t, member, "shop").Status, "running")
}

func TestTraefikServesAStaticSiteWithItsAcmeVApp(t *testing.T) {
	world.OneIn(t, 2)
	withImages(t, "static-site", "traefik")
	server := (&world.Server{Public: true}).Start(t)
	do(t, server, "install static-site --stack site --host direct.example.com --var", "title=Fish & <chips>")
	expect.Words(t, server.Fetch("direct.example.com", "/").Body, "<h1>Fish &amp; &lt;chips&gt;</h1>")
	do(t, server, "install --stack site", world.Folder(t, "pages", map[string]string{"app.yaml": "extends: {app: static-site}", "public/index.html": "Our own page"}))

	plain, secure := world.Port(), world.Port()
	do(t, server, fmt.Sprintf("install traefik --integrate site --host proxy.example.com --var domain=www.example.org --var http_port=%d --var https_port=%d", plain, secure))
	curl := func(args string) string {
		return world.Run(exec.Command("sh", "-c", "curl -sS "+args)).Stdout
	}
	served := func(what, args string) { world.Await(t, what, func() bool { return curl(args) == "Our own page" }) }
	served("the site over HTTP", fmt.Sprint("-H Host:www.example.org 127.0.0.1:", plain))
	expect.Equal(t, "the dashboard's status with no login", server.Fetch("proxy.example.com", "/api/version").Status, http.StatusUnauthorized)
	expect.Words(t, curl(fmt.Sprintf("-u admin:%s -H Host:proxy.example.com 127.0.0.1:%d/api/http/routers", do(t, server, "secret show traefik dashboard_password"), server.HTTPPort)), "upstream@file")

	authority := world.StartAuthority(t, world.StartDNS(t, map[string]string{"example.org": "www A " + world.OnLAN}), plain, time.Hour)
	roots, err := os.ReadFile(authority.Flags[3])
	if err != nil {
		t.Fatal(err)
	}
	expect.Refusal(t, server, "install traefik/acme", 2, "acme_email", "is required")
	do(t, server, "install traefik/acme --stack traefik --var acme_email=ops@example.org --var acme_directory="+authority.Flags[1], "--var", "acme_ca_cert="+string(roots))
	trusting := fmt.Sprintf("--cacert %s/root --resolve www.example.org:%d:127.0.0.1 https://www.example.org:%[2]d", world.Folder(t, "ca", map[string]string{"root": authority.Root}), secure)
	served("the site with its certificate", trusting)

	do(t, server, "uninstall traefik/acme")
	served("the site with Traefik's own certificate", "-k "+trusting)
	expect.Equal(t, "the page for a client that checks", curl(trusting), "")
	do(t, server, "rollback traefik")
	served("the site with its certificate again", trusting)
}
