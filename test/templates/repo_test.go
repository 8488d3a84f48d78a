package templates

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
)

const anyCompose = "services: {web: {image: a}}"

func (f files) names(t *testing.T) (names []string) {
	t.Helper()
	for _, found := range f.scan(t) {
		if names = append(names, found.Name); found.Err != nil {
			names = append(names, "(broken)")
		}
	}
	return names
}

func TestEachLayoutIsRecognised(t *testing.T) {
	for want, repo := range map[string]files{
		"[app-2fauth bolt-diy bolt-diy (broken)]": {
			"templates/compose/2fauth.yml": anyCompose, "templates/compose/Bolt.diy.yaml": anyCompose, "templates/compose/bolt_diy.yaml": anyCompose,
			"templates/compose/old.yaml": "# ignore: true\n{", "docker-compose.yml": anyCompose, "other/nightly/compose.yaml": anyCompose,
		},
		"[odoo-17]":      {"blueprints/odoo_17/template.toml": "[config]", "blueprints/odoo_17/docker-compose.yml": anyCompose, "blueprints/README.md": "", "app/compose.yaml": anyCompose},
		"[home]":         {"public/v4/apps/Home.yml": anyCompose},
		"[my-wiki shop]": {"My_Wiki/docker-compose.yml": anyCompose, "shop/compose.yaml": anyCompose},
		"[own]":          {"own/app.yaml": "version: 1.0.0", "templates/compose/part.yaml": anyCompose},
	} {
		equal(t, repo.names(t), want)
		for _, found := range repo.scan(t) {
			if again, err := manifest.Scan(t.Context(), repo.repo(), "repo", found.Name); err != nil || len(again) == 0 {
				t.Errorf("%s is not found by its name: %v", found.Name, err)
			}
		}
	}
}

// Without its template.toml it would install too, with no passwords.
func TestABlueprintIsOneWhereverTheRepoStarts(t *testing.T) {
	for _, dir := range []string{"", "shop/", "blueprints/shop/"} {
		app := files{dir + "template.toml": `config.env.KEY = "${password}"`, dir + "docker-compose.yml": wholeEnv}.install(t)
		matches(t, app.service("web").Env, map[string]string{"KEY": `\w{16}`})
	}
	other := files{"shop/template.toml": "[template]\nname = 'a'", "shop/.env": "KEY=own", "shop/docker-compose.yml": wholeEnv}
	equal(t, other.install(t).service("web").Env["KEY"], "own")
}

func TestTemplatesDescribeThemselves(t *testing.T) {
	blueprint := dokploy("", anyCompose)
	blueprint["blueprints/shop/meta.json"] = `{"version": "v1.2", "description": "A shop", "tags": ["Sales", "sales", "a,b"], "links": {"docs": 1}}`
	for want, repo := range map[string]files{
		"[ A shop: the best [retail sales web shop]]": coolify("# slogan: old\n# slogan: A shop: the best\n# category: retail\n# tags: sales, web shop\n" + anyCompose),
		"[v1.2 A shop [sales]]":                       blueprint,
		"[ A shop []]":                                caprover(anyCompose + "\ncaproverOneClickApp: {description: A shop}"),
	} {
		found := repo.scan(t)[0]
		equal(t, []any{found.Version, found.Description, found.Tags}, want)
	}
	equal(t, coolify("# arm_only: true\n"+anyCompose).install(t).Platform.Arch, "[arm64]")
}

func TestAProblemNamesTheTemplatesOwnFile(t *testing.T) {
	for want, repo := range map[string]files{
		"templates/compose shop.yaml:2: is indented with a tab":                    coolify("services:\n\tweb: {}"),
		"templates/compose shop.yaml:1: services.web.user: starts with !":          coolify("services: {web: {image: a, user: !root }}"),
		"templates/compose shop.yaml:1: has no services":                           coolify(""),
		"templates/compose shop.yaml: services.web.oom_kill_disable: can hang":     coolify("services: {web: {image: a, oom_kill_disable: true}}"),
		"blueprints/shop template.toml:1: is empty":                                dokploy("\n", anyCompose),
		"blueprints/shop template.toml:1: has a no-break space":                    dokploy("a =\u00a01", anyCompose),
		"blueprints/shop template.toml:2: is not valid TOML":                       dokploy("[variables]\na = ", anyCompose),
		"blueprints/shop docker-compose.yml: services.web.build: a context cannot": dokploy("", "services: {web: {build: 'https://example.com/a.git'}}"),
		"public/v4/apps shop.yml: dockerfile_inline:2: ONBUILD":                    caprover("services: {a: {caproverExtra: {dockerfileLines: ['FROM a:$$cap_tag', ONBUILD RUN b]}}}"),
		"public/v4/apps shop.yml: services.app: needs an image":                    caprover("services: {$$cap_appname: {}}"),
	} {
		report := repo.lint(t)[0]
		if got := fmt.Sprint(report.Folder, " ", report.Problems); report.OK || !strings.HasPrefix(strings.Replace(got, "[", "", 1), want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestATemplatePastALimitIsRefused(t *testing.T) {
	numbered := func(format string, count int) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	large := strings.Repeat("x", 300_000)
	for limit, repo := range map[string]files{
		"2000 vars":           coolify("services: {web: {command: '" + numbered("$V%d", 2001) + "'}}"),
		"500 services":        caprover("services: {" + numbered("s%d: {},", 501) + "}"),
		"vars times services": coolify("services: {web: {environment: [" + numbered("V%d,", 501) + "]}," + numbered("s%d: {},", 100) + "}"),
		"200 routes":          dokploy(strings.Repeat("[[config.domains]]\n", 201), anyCompose),
		"aliases expanded":    coolify("x-a: &a " + large + "\nservices: {web: {command: [*a, *a, *a, *a]}}"),
		"variables filled in": dokploy("variables.a = '"+large+"'\nconfig.mounts = [{content = '', filePath = '"+strings.Repeat("${a}", 20)+"'}]", anyCompose),
	} {
		if err := repo.scan(t)[0].Err; !errs.Is(err, errs.TooLarge) || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: got %.200v", limit, err)
		}
	}
}

func TestTemplatesAsWindowsSavesThem(t *testing.T) {
	for _, clean := range []files{
		coolify("# slogan: A shop\n# port: 81\nservices:\n  web:\n    image: a\n    environment: [SERVICE_URL_WEB]\n    volumes:\n      - source: ./a\n        target: /a\n        content: |\n          one\n          two\n"),
		dokploy("[config]\nenv = ['A=${password}']\n[[config.mounts]]\nfilePath = 'a'\ncontent = '''\none\ntwo\n'''\n", wholeEnv),
		caprover("services:\n  $$cap_appname:\n    image: a\n"),
	} {
		saved := maps.Clone(clean)
		for name, text := range saved {
			saved[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		equal(t, saved.digest(t), clean.digest(t))
	}
}

func (f files) digest(t *testing.T) string {
	t.Helper()
	translated, err := f.scan(t)[0].Files(f.repo())
	if err != nil {
		t.Fatal(err)
	}
	return translated.Digest()
}

// FuzzTemplates takes each text for a template of every format.
func FuzzTemplates(f *testing.F) {
	f.Add("services: {web: {image: a, environment: [SERVICE_URL_A_80=/b, 'C=${D:-${SERVICE_PASSWORD_E}}'], volumes: [{source: ./a, target: /a, content: '{$'}]}}",
		"[variables]\na = '${b}.${domain}'\nb = '${jwt:a:b}'\n[config]\nenv = ['A=${a}']\n[[config.domains]]\nhost = '${a}'\n[[config.mounts]]\nfilePath = 'a'\ncontent = \"${a} \\q\"")
	f.Add("services: {$$cap_appname: {image: $$cap_a, ports: ['1:2'], command: [a]}}\ncaproverOneClickApp: {variables: [{id: $$cap_a, defaultValue: $$cap_a, validRegex: /a/}]}", "")
	f.Fuzz(func(t *testing.T, yaml, toml string) {
		for _, repo := range []files{coolify(yaml), caprover(yaml), dokploy(toml, yaml)} {
			for _, found := range repo.scan(t) {
				if _, err := found.Files(repo.repo()); err == nil {
					equal(t, repo.digest(t), repo.digest(t))
					repo.lint(t)
				}
			}
		}
	})
}
