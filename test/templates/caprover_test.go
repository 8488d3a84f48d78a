package templates

import (
	"testing"
)

func caprover(text string) files {
	return files{"public/v4/apps/shop.yml": "captainVersion: 4\n" + text}
}

func TestCapRoverServices(t *testing.T) {
	app := caprover(`
services:
  $$cap_appname-db:
    image: b
    command: --quiet
    volumes: ["$$cap_appname-db-data:/data"]
  $$cap_appname:
    image: a:$$cap_version
    command: [run, $HOME]
    privileged: true
    restart: "no"
    documentation: junk
    ports: ["$$cap_port:22"]
    depends_on: [$$cap_appname-db, mistyped]
    environment:
      DB: srv-captain--$$cap_appname-db
      URL: http://$$cap_appname.$$cap_root_domain/a
      API: $$cap_appname-api.$$cap_root_domain
      $$cap_port-key: 1.10
      BOTH: $$cap_port $$cap_port-two
      KEYS: $$cap_gen_random_hex(5) $$cap_gen_random_hex(5)
      FORGOTTEN: $$cap_undeclared
      SHELL: $$ ${A}
      EMPTY:
    caproverExtra: {containerHttpPort: $$cap_http}
  $$cap_appname-api:
    caproverExtra: {containerHttpPort: 9000, notExposeAsWebApp: 'false', dockerfileLines: ["FROM a:$$cap_version", "RUN echo $PATH"]}
  $$cap_appname-migrate: {image: a, restart: on-failure, caproverExtra: {notExposeAsWebApp: 'true'}}
caproverOneClickApp:
  variables:
    - {id: $$cap_version, defaultValue: 1.10}
    - {id: $$cap_port, defaultValue: 2222}
    - {id: $$cap_port-two, defaultValue: $$cap_appname}
    - {id: $$cap_http, defaultValue: 3000}
`).install(t)
	equal(t, app.routes(), "shop.test=app:3000 api.shop.test=app-api:9000 db.shop.test=app-db:80 (optional)")
	web, db := app.service("app"), app.service("app-db")
	matches(t, web.Env, map[string]string{
		"DB": "srv-captain--shop-db", "URL": "https://shop.test/a", "API": "api.shop.test", "2222-key": `1\.10`, "BOTH": "2222 shop",
		"KEYS": `[0-9a-f]{5} [0-9a-f]{5}`, "FORGOTTEN": "", "SHELL": `\$\$ \$\{A\}`, "EMPTY": "",
	})
	equal(t, []any{web.Image, web.Entrypoint, web.Isolation.Privileged, web.Restart.Policy, web.Ports, web.DependsOn[0].Service, len(web.DependsOn)},
		"[a:1.10 [run $HOME] false always [2222/tcp 2222/udp] app-db 1]")
	equal(t, []any{db.Command, db.Mounts[0].Volume, db.Networks[0].Aliases, db.Expose}, "[[--quiet] app-db-data [app-db srv-captain--shop-db shop-db] []]")
	equal(t, app.service("app-migrate").Restart.Policy, "on-failure")
}

func TestCapRoverVariables(t *testing.T) {
	template := caprover(`
services:
  $$cap_appname: {image: a, environment: {ALL: $$cap_key $$cap_mode $$cap_name $$cap_strong $$cap_path $$cap_free}}
caproverOneClickApp:
  variables:
    - {id: $$cap_key, defaultValue: "k-$$cap_gen_random_hex(8)", validRegex: '/^(?=.*\d).{10,}$/'}
    - {id: $$cap_mode, defaultValue: true, validRegex: /^(true|false)$/i}
    - {id: $$cap_name, validRegex: '/.{1,}/'}
    - {id: $$cap_strong, validRegex: '/^(?=.*[a-z)])(?!x).{4,}$/'}
    - {id: $$cap_long, validRegex: '/(?=.{8,})/'}
    - {id: $$cap_path, defaultValue: type-a-path, validRegex: /\/\w+/}
    - {id: $$cap_free, validRegex: '/(.{8,})|(^$)/'}
`)
	for _, name := range []string{"name", "strong", "long", "path"} {
		template.refuses(t, "vars."+name+": is required")
	}
	given := []string{"name", "n", "strong", "abcd", "long", "abcdefgh", "path", "x/y z"}
	app := template.install(t, append(given, "mode", "FALSE")...)
	matches(t, app.service("app").Env, map[string]string{"ALL": `k-[0-9a-f]{8} FALSE n abcd x/y z `})
	equal(t, app.ShownVars()["key"], "********")
	template.refuses(t, "vars.mode: must be a match for (?i)^(true|false)$", append(given, "mode", "falsely")...)
	template.refuses(t, "vars.strong: must be a match", append(given, "strong", "abc")...)
}

func TestCapRoversOwnHostGoesToTheServiceOnTop(t *testing.T) {
	app := caprover(`
services:
  $$cap_appname-search: {image: a, caproverExtra: {containerHttpPort: 9200}}
  $$cap_appname-web: {image: a, depends_on: [$$cap_appname-search], caproverExtra: {containerHttpPort: 81}}
`).install(t)
	equal(t, app.routes(), "shop.test=app-web:81 search.shop.test=app-search:9200")
}
