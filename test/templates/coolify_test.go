package templates

import (
	"testing"

	"shc/modules/wire"
)

func coolify(text string) files { return files{"templates/compose/shop.yaml": text} }

func TestCoolifySecrets(t *testing.T) {
	app := coolify(`
services:
  web:
    image: a
    command: [serve, "--user=${DB_USER}", "$$HOME"]
    environment:
      - A=$SERVICE_PASSWORD_DB
      - B=${SERVICE_PASSWORD_64_DB}
      - C=${SERVICE_BASE64_64_SESSION_SECRET}
      - D=${SERVICE_REALBASE64_128}
      - E=${SERVICE_REALBASE64_64_X}
      - F=${SERVICE_HEX_32_X}
      - G=${SERVICE_LOWERCASEUSER_X:-ignored}
      - H=${SERVICE_PASSWORDWITHSYMBOLS_X}
      - I=${SERVICE_OPENAI_API_KEY}
      - J=$SERVICE_SUPABASEANON_KEY
      - K=$SERVICE_NAME_THE_DB
      - SERVICE_PASSWORD_BARE
  the-db:
    image: b
    environment: {PASSWORD: $SERVICE_PASSWORD_DB, DB_USER: $SERVICE_USER_DB}
`).install(t)
	web, db := app.service("web"), app.service("the-db")
	matches(t, web.Env, map[string]string{
		"A": `\w{32}`, "B": `\w{64}`, "C": `\w{64}`, "D": `[\w+/]{43}=`, "E": `[\w+/]{86}==`, "F": `[0-9a-f]{32}`, "G": `[a-z0-9]{16}`,
		"H": `\w{16}[-._+]\w{15}`, "I": ``, "K": `the-db`, "SERVICE_PASSWORD_BARE": `\w{32}`,
	})
	matches(t, db.Env, map[string]string{"PASSWORD": web.Env["A"], "DB_USER": `\w{16}`})
	equal(t, web.Command, "[serve --user="+db.Env["DB_USER"]+" $HOME]")
	token := claimsOf(t, web.Env["J"], app.SecretVars()["SERVICE_PASSWORD_JWT"])
	equal(t, []any{token.Iss, token.Role, (token.Exp - token.Iat) / (365 * 86400)}, "[supabase anon 100]")
}

func TestCoolifySettings(t *testing.T) {
	template := coolify(`
services:
  web:
    image: a
    environment:
      - URL=db/$DB_NAME
      - TZ=${TZ:?UTC}
      - MAIL=${MAIL_HOST:?}
      - SMTP_PASSWORD=${SMTP_PASSWORD}
      - OPEN=${DISABLE_PASSWORD:-false}
      - PIN=${ADMIN_PASSWORD:-12345} ${TOKEN_TTL:-60} ${APP_KEYS}
      - SELF=${SELF:-${SELF:-inner}}
  db:
    image: b
    healthcheck: {test: "ready $PATH"}
    environment: {NAME: "${DB_NAME:-shop}", VERSION: 1.10}
`)
	template.refuses(t, "vars.MAIL_HOST: is required")
	const typed = "a \"b\" 'c' #d $TZ ${TZ} \\n\ne "
	app := template.install(t, "MAIL_HOST", "mail", "SMTP_PASSWORD", typed)
	matches(t, app.service("web").Env, map[string]string{"URL": "db/shop", "TZ": "UTC", "OPEN": "false", "SELF": "inner"})
	db := app.service("db").Env
	matches(t, db, map[string]string{"VERSION": `1\.10`, "MAIL_HOST": "mail"})
	equal(t, db["SMTP_PASSWORD"], typed)
	if _, set := db["PATH"]; set {
		t.Error("a name that no environment has reached a service")
	}
	equal(t, app.Masker().Text("false mail https://shop.test"), "false mail https://shop.test")
	matches(t, app.ShownVars(), map[string]string{"SMTP_PASSWORD": `\*+`, "DISABLE_PASSWORD": "false", "ADMIN_PASSWORD": `\*+`, "APP_KEYS": `\*+`, "TOKEN_TTL": "60"})
}

func TestCoolifyHosts(t *testing.T) {
	template := coolify(`# port: 3000
services:
  mail:
    image: a
    environment: [SERVICE_FQDN_MAIL_8025, SERVICE_FQDN_MAIL_1080]
  web:
    image: a
    environment:
      - SERVICE_URL_SHOP
      - OWN=$SERVICE_URL_SHOP_3000
      - HOST=$SERVICE_FQDN_SHOP
      - MAIL=$SERVICE_URL_MAIL
      - SMTP=$SERVICE_URL_MAIL_1080
      - PLAIN=http://$SERVICE_FQDN_SHOP/a
      - NOWHERE=$SERVICE_URL_CDN
  api:
    image: a
    expose: [9000]
    environment: {SERVICE_URL_SHOP: /api/}
  files:
    image: a
    environment: [PUBLIC=$SERVICE_URL_FILES]
  agent:
    image: a
    network_mode: none
    environment: [SERVICE_URL_AGENT_1]
`)
	app := template.install(t)
	equal(t, app.routes(), "shop.test=web:3000 mail.shop.test=mail:8025 mail-1080.shop.test=mail:1080 shop.test/api=api:9000 files.shop.test=files:3000")
	matches(t, app.service("web").Env, map[string]string{
		"SERVICE_URL_SHOP": "https://shop.test", "OWN": "https://shop.test", "HOST": "shop.test", "MAIL": "https://mail.shop.test", "NOWHERE": "https://cdn.shop.test",
		"SMTP": "https://mail-1080.shop.test", "PLAIN": "https://shop.test/a",
	})
	moved, err := admit(template.repo(), template.scan(t)[0], wire.StackRequest{Hosts: []string{"a.example"}, Vars: map[string]string{"files_web_port": "81"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	matches(t, installed{moved, t}.service("files").Env, map[string]string{"PUBLIC": "https://files.a.example"})
	equal(t, moved.Routes[4].Host+" "+moved.Routes[4].Service, "files.a.example files")
	equal(t, moved.Routes[4].Port, "81")
	equal(t, len(template.install(t, "files_web_port", "").Routes), "4")
}

func TestCoolifyNamesAndFoldersInOtherSpellings(t *testing.T) {
	app := coolify(`services: {a: {image: a, environment: [SERVICE_URL_MY-APP_81], volumes: ["${D:-./dd}:/d"]}, b: {image: a, volumes: ["./dd:/d"]}}`).install(t)
	equal(t, []any{app.routes(), app.service("a").Env["SERVICE_URL_MY-APP_81"], len(app.Volumes)}, "[shop.test=a:81 https://shop.test 1]")
}

func TestCoolifyFilesAndServices(t *testing.T) {
	app := coolify(`
x-shared: &shared [ONE=1]
services:
  web:
    image: a
    environment:
      <<: *shared
      TWO: 2
    depends_on: {migrate: {condition: service_completed_successfully}}
    volumes: &mounts
      - {type: bind, source: ./app.yaml, target: /etc/app.yaml, mode: 420, content: "a: ${B} $$ {{.c}}\n"}
      - {type: bind, source: /etc/page.tmpl, target: /page.tmpl, content: "{{{ .x }}} {$y}"}
      - {type: bind, source: ~/run.sh, target: /run.sh, content: "#!/bin/sh\n"}
      - {type: bind, source: ../outside, target: /data, isDirectory: true}
      - cache/:/cache
  migrate:
    image: a
    volumes: {<<: *mounts}
  setup: {image: a, exclude_from_hc: true, volumes_from: [web]}
`).install(t)
	equal(t, string(app.file("web", "/etc/app.yaml").Content), "a: ${B} $$ {{.c}}\n")
	equal(t, string(app.file("migrate", "/page.tmpl").Content), "{{{ .x }}} {$y}")
	equal(t, app.file("setup", "/run.sh").Mode == 0o755, "true")
	equal(t, app.service("web").Mounts[3].Volume+" "+app.service("web").Mounts[4].Volume, "./files/outside ./files/cache")
	matches(t, app.service("web").Env, map[string]string{"ONE": "1", "TWO": "2"})
	equal(t, []string{app.service("web").Restart.Policy, app.service("migrate").Restart.Policy, app.service("setup").Restart.Policy}, "[unless-stopped on-failure on-failure]")
}
