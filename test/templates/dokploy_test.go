package templates

import (
	"cmp"
	"testing"

	"shc/modules/wire"
)

func dokploy(toml, compose string) files {
	return files{"blueprints/shop/template.toml": cmp.Or(toml, "[config]"), "blueprints/shop/docker-compose.yml": compose}
}

const wholeEnv = "services: {web: {image: a, env_file: .env}}"

func TestDokployHelpers(t *testing.T) {
	env := dokploy(`
[variables]
short = "${password:4}"
key = "${base64:3}"
login = "admin:${hash}"
password = "${password:20}"
secret = "${jwt:2}"
payload = '{"role": "anon", "exp": ${timestamps:2040-01-01T00:00:00Z}}'
token = "${jwt:secret:payload}"
url = "u:${password}@db"
other = "${password}"
skipped = 1
[config.env]
SHORT = "${short}"
KEY = "${key}"
LOGIN = "${login}"
ONE = "${password}"
SAME = "${password}"
OTHER = "${password:16} ${password:16}"
MAIL = "${email}"
ID = "${uuid}"
PORT = "${randomPort}"
SECRET = "${secret}"
TOKEN = "${token}"
URL = "${url} ${other}"
ON = true
COUNT = 3
"a.b-c" = "dotted"
`, wholeEnv).install(t).service("web").Env
	matches(t, env, map[string]string{
		"SHORT": `[a-z0-9]{4}`, "KEY": `[\w+/]{4}`, "LOGIN": `admin:[0-9a-f]{8}`, "ONE": `[a-z0-9]{20}`, "SAME": env["ONE"], "URL": "u:" + env["ONE"] + `@db \w{16}`,
		"OTHER": `\w{16} \w{16}`,
		"MAIL":  `[a-z]+@example\.com`, "ID": `[0-9a-f-]{36}`, "PORT": `2\d{4}`, "SECRET": `[0-9a-f]{4}`, "ON": "true", "COUNT": "3", "a.b-c": "dotted", "APP_NAME": "shop",
	})
	equal(t, env["OTHER"][:16] == env["OTHER"][17:], "false")
	token := claimsOf(t, env["TOKEN"], env["SECRET"])
	equal(t, []any{token.Iss, token.Role, token.Exp}, "[dokploy anon 2208988800]")
}

func TestDokployEnv(t *testing.T) {
	template := dokploy(`
[variables]
db_password = "${password}"
user = "shop"
hidden = "only in this file"
[config]
env = [
  "# a comment", "", "QUOTED=\"a b\"", "SINGLE='c'", "NOTE=d # e", "COLOUR=#fff", "HASH=$2y$10$abc", "FORMAT=${level}",
  "DB_PASSWORD=${db_password}", "DB_USER=${user}", "URL=${user}:${db_password}@${DB_USER}", "API_KEY=${API_KEY}", "TWICE=1", "TWICE=2", {TABLE = "f"},
  "BOTH='x' # y", "OWN=${OWN:-${user}}", "NESTED=${OTHER:-${user}}", "BARE=$BARE",
]
[[config.domains]]
serviceName = "web"
port = 80
env = ["MISPLACED=g"]
`, `
services:
  web:
    image: a
    env_file: [./.env]
    environment: {H: "${hidden:-unset}", I: "${SIZE-1} ${SIZE-2}"}
  plain: {image: "a:${TAG}"}
`)
	template.refuses(t, "vars.TAG: is required")
	app := template.install(t, "TAG", "1", "DB_PASSWORD", "mine", "DB_USER", "me")
	matches(t, app.service("web").Env, map[string]string{
		"QUOTED": "a b", "SINGLE": "c", "NOTE": "d", "COLOUR": "#fff", "HASH": `\$2y\$10\$abc`, "FORMAT": `\$\{level\}`, "URL": "me:mine@me",
		"API_KEY": "", "TWICE": "2", "TABLE": "f", "MISPLACED": "g", "H": "unset", "I": "1 2",
		"BOTH": "x", "OWN": "me", "NESTED": "me", "BARE": `\$BARE`,
	})
	equal(t, app.service("plain").Env, "map[]")
}

func TestDokployHosts(t *testing.T) {
	template := dokploy(`
[variables]
main_domain = "${domain}"
api_domain = "${domain}"
example = "chat.example.com"
unused = "${domain}"
[config.env]
ALL = "http://${main_domain}/a ${api_domain} https://db.${main_domain} ${example} cdn.${main_domain} ${unused} http://${main_domain}:22 http://${main_domain}:3000/b"
[[config.domains]]
serviceName = "web"
port = "3000"
host = "${main_domain}"
path = "/"
[[config.domains]]
serviceName = "the-api"
port = 8_080
host = "${api_domain}"
path = "/v1/"
[[config.domains]]
serviceName = "inner"
port = 1
host = "db.${main_domain}"
[[config.domains]]
serviceName = "web"
port = 2
host = "${example}"
`, `
services:
  web: {image: a, env_file: .env, networks: [dokploy-network]}
  api: {image: a, container_name: the-api}
  inner: {image: a, network_mode: "service:api"}
`)
	app := template.install(t)
	equal(t, app.routes(), "shop.test=web:3000 api.shop.test/v1=api:8080 db.shop.test=api:1 example.shop.test=web:2")
	equal(t, app.service("web").Env["ALL"], "https://shop.test/a api.shop.test https://db.shop.test example.shop.test cdn.shop.test shop.test http://shop.test:22 https://shop.test/b")
	template["blueprints/shop/template.toml"] += "[[config.domains]]\nserviceName = 'gone'"
	template.refuses(t, `template.toml: config.domains[4]: the compose file has no service "gone"`)
}

func TestDokployFiles(t *testing.T) {
	app := dokploy(`
[variables]
key = "${password}"
[config]
env = ["KEY=${key}", "UPLOADS=../files/uploads"]
mounts = []
[[config.mounts]]
[[config.mounts]]
name = "invented"
[[config.mounts]]
filePath = "conf"
content = ""
[[config.mounts]]
filePath = "/conf/site.conf"
content = """key {${key}} $host ${unknown} {{ .Go }} \d \\ $$"""
[[config.mounts]]
filePath = "./plain.txt"
content = 'a\b'
`, `
services:
  web:
    image: a
    environment: [KEY]
    volumes: [../files/conf:/conf, ./plain.txt:/plain.txt, "${UPLOADS}:/uploads", {type: bind, source: ../files/data, target: /data}]
`).install(t)
	web := app.service("web")
	equal(t, string(app.file("web", "/conf/site.conf").Content), "key {"+web.Env["KEY"]+`} $host ${unknown} {{ .Go }} \d \ $$`)
	equal(t, string(app.file("web", "/plain.txt").Content), `a\b`)
	equal(t, web.Mounts[2].Volume+" "+web.Mounts[3].Volume, "./files/uploads ./files/data")
	nearby := dokploy("", "services: {web: {image: a, volumes: [../other:/x, {type: bind, source: ~/music, target: /y}]}}").install(t)
	equal(t, nearby.Volumes[0].Name+" "+nearby.Volumes[1].Name, "./outside/music ./outside/other")
	dokploy("", "services: {web: {image: a, volumes: [../../other:/x]}}").refuses(t, "is outside the app's folder")
}

func TestDokploySecretsOutliveChangesToTheTemplate(t *testing.T) {
	const compose = "services: {web: {image: a, env_file: .env, volumes: [../files/conf:/conf]}}"
	before := dokploy(`
variables.old = "${password}"
config.env = ["USER=${username}", "RENAMED=${old}"]
config.mounts = [{filePath = "conf", content = "db=${password}\n"}]`, compose).install(t)
	changed := dokploy(`
variables = {user = "${username}", new = "${password}"}
config.env = ["USER=${user}", "RENAMED=${new}"]
config.mounts = [{filePath = "conf", content = "api=${password}\ndb=${password}\n"}]`, compose)
	upgraded, err := admit(changed.repo(), changed.scan(t)[0], wire.StackRequest{}, before.Stack)
	if err != nil {
		t.Fatal(err)
	}
	after := installed{upgraded, t}
	equal(t, after.service("web").Env["USER"], before.service("web").Env["USER"])
	equal(t, string(after.file("web", "/conf").Content[len("api=")+17:]), string(before.file("web", "/conf").Content))
	equal(t, []any{upgraded.Notes[0].Field, upgraded.Notes[1].Field, len(upgraded.Notes)}, "[vars.new vars.conf_api_random 2]")
}

func TestDokployDeclaresOnlyVarsThatCount(t *testing.T) {
	template := dokploy(`
variables = {DB_PASS = "${password}", main = "${domain}", port = "81", unused = "${password}"}
config.env = ["URL=u:${DB_PASS}@${main}", "PORT=${port}"]`, `services: {web: {image: a, env_file: .env, volumes: ["${PWD}/data:/data"]}}`)
	app := template.install(t, "DB_PASS", "a-password")
	equal(t, app.service("web").Env["URL"], "u:a-password@shop.test")
	equal(t, app.ShownVars(), "map[DB_PASS:******** PORT:81 PWD:. URL:******** shc_host:shop.test shc_stack:shop shc_url:https://shop.test]")
}
