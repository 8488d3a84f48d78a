package repo

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/manifest"
	"shc/modules/wire"
)

func TestSourcesAreToldApart(t *testing.T) {
	for given, want := range map[string]string{
		"https://git.example.com/apps":              "git https://git.example.com/apps as :",
		"https://bot:pw@git.example.com/apps.git":   "git https://git.example.com/apps.git as bot:pw",
		"https://a-token@git.example.com/apps.git":  "git https://git.example.com/apps.git as a-token:",
		"git@git.example.com:team/apps.git":         "git git@git.example.com:team/apps.git as :",
		"ssh://git@git.example.com:2222/apps.git":   "git ssh://git@git.example.com:2222/apps.git as :",
		"https://example.com/apps.TGZ?signature=pw": "archive https://example.com/apps.TGZ as :",
		"http://bot:pw@example.com/apps.zip":        "would send the login in the clear",
		"https://git.example.com/apps#main":         "has a #",
		"file:///srv/apps.git":                      "is not a git URL",
		"ftp://bot:pw@example.com/apps.zip":         "cannot be fetched by ftp",
		"/srv/apps":                                 "only an operator",
		"apps":                                      "is not a git URL",
	} {
		repo, source, err := Author{}.describe(wire.RepoRequest{Name: "r", Source: given})
		got := fmt.Sprintf("%s %s as %s:%s", repo.Kind, repo.Source, source.User, source.Password)
		if err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "pw")) || err == nil && got != want {
			t.Errorf("%s: got %s (%v), want %s", given, got, err, want)
		}
	}
}

func TestAppsAreFoundInEachLayout(t *testing.T) {
	const vapp = "extends: {app: wiki}"
	for want, files := range map[string]map[string]string{
		"blog, wiki 1.0.0, wiki v2": {"blog/compose.yml": "", "wiki/1.0.0/compose.yaml": "", "wiki/v2/compose.yaml": "", ".github/app.yaml": "", "docs/a.md": ""},
		"wiki 1.0.0, wiki/sso 3.0.0, wiki/theme": {
			"wiki/1.0.0/compose.yaml": "", "wiki/sso/3.0.0/app.yaml": vapp, "wiki/theme/app.yaml": vapp, "README": "",
		},
		"wiki/sso, wiki, wiki/theme 1.1.0": {
			"sso/app.yaml": vapp, "wiki/compose.yaml": "", "wiki/config/app.yaml": "debug: true", "wiki/vapps/theme/1.1.0/app.yaml": vapp,
		},
		"handbook 2.0.0":         {"wiki-main/app.yaml": "name: handbook\nversion: 2.0.0", "wiki-main/tests/compose.yaml": ""},
		"wiki":                   {"wiki/compose.yaml": ""},
		"wiki 1.0.0":             {"wiki/1.0.0/compose.yaml": ""},
		"blog, wiki":             {"apps-1.2/compose.yaml": "", "apps-1.2/blog/compose.yaml": "", "apps-1.2/wiki/compose.yaml": ""},
		"ours":                   {"compose.yaml": "", "tests/docker-compose.yml": "", "ci/a/compose.yaml": "", "ci/b/compose.yaml": ""},
		"ours 1.0.0, wiki 2.0.0": {"1.0.0/compose.yaml": "", "2.0.0/app.yaml": "name: wiki"},
		"wiki, wiki/bad broken, wiki/typo broken": {"wiki/compose.yaml": "", "wiki/vapps/bad/app.yaml": "{", "wiki/vapps/typo/app.yaml": "name: typo"},
		"wiki 4.0.0":               {"wiki/stable/app.yaml": "name: wiki\nversion: 4.0.0", "README": ""},
		"my-app, apps/wiki broken": {"apps/wiki/app.yaml": "name: wiki", "My_App/compose.yaml": ""},
	} {
		archive := fstest.MapFS{}
		for name, content := range files {
			archive[name] = &fstest.MapFile{Data: []byte(content)}
		}
		folder, name, err := appsFolder(archive, Repo{Name: "ours", Kind: Archive})
		if err != nil {
			t.Fatal(err)
		}
		all, _ := manifest.Scan(t.Context(), folder, name, "")
		var listed []string
		for _, app := range all {
			listed = append(listed, strings.TrimSpace(app.Name+" "+app.Version)+map[bool]string{true: " broken"}[app.Err != nil])
			if alone, _ := manifest.Scan(t.Context(), folder, name, app.Name); len(alone) == 0 {
				t.Errorf("%s is listed, and not found by its name", app.Name)
			}
		}
		if got := strings.Join(listed, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
