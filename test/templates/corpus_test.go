package templates

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pelletier/go-toml/v2"

	"shc/modules/lint"
	"shc/modules/manifest"
	"shc/modules/spec"
	"shc/modules/wire"
)

// catalogue is a folder of the corpus, described apart from the importers.
type catalogue struct {
	folder, templates string
	// placeholder finds what should have been filled in, and random what asks for a secret.
	placeholder, random *regexp.Regexp
}

var catalogues = []catalogue{
	{"coolify", "templates/compose/*", regexp.MustCompile(`\$\{?((?:SERVICE|COOLIFY)_\w+)`), regexp.MustCompile(`(?m)^[^#\n]*[^$]\$\{?SERVICE_(PASSWORD|USER|BASE64|REALBASE64|HEX)_`)},
	{"dokploy", "blueprints/*/template.toml", regexp.MustCompile(`\$\{(?:domain|password|base64|hash|email|username|uuid|randomPort|jwt|timestamp\w*)[:}]|\.\./files/|\\u0000`), regexp.MustCompile(`\$\{(password|base64|hash|jwt)\b`)},
	{"caprover", "public/v4/apps/*", regexp.MustCompile(`\$cap_|\$\{?shc_`), regexp.MustCompile(`(?m)^[^#\n]*\$\$cap_gen_random`)},
}

// corpus returns a folder of the one that SHC_CORPUS names, which holds copies of the public catalogues.
func corpus(t *testing.T, folder string) fs.FS {
	t.Helper()
	if os.Getenv("SHC_CORPUS") == "" {
		t.Skip("SHC_CORPUS names no corpus")
	}
	return os.DirFS(filepath.Join(os.Getenv("SHC_CORPUS"), folder))
}

func TestThePublicCatalogues(t *testing.T) {
	for _, c := range catalogues {
		t.Run(c.folder, func(t *testing.T) {
			repo := corpus(t, c.folder)
			reports, err := lint.Folder(t.Context(), repo, c.folder, fstest.MapFS{})
			found, unread := manifest.Scan(t.Context(), repo, c.folder, "")
			if err != nil || unread != nil || len(reports) != c.visible(t, repo) {
				t.Fatalf("found %d of %d apps: %v, %v", len(reports), c.visible(t, repo), err, unread)
			}
			var ok, free int
			for i, report := range reports {
				if !report.OK {
					requireReasons(t, report)
					continue
				}
				if ok++; len(report.Grants) == 0 {
					free++
				}
				t.Run(report.Name, func(t *testing.T) { c.check(t, repo, found[i], report.Grants) })
			}
			if t.Logf("of %d apps, %d are ok, and %d of those need no grant", len(reports), ok, free); 100*ok < 97*len(reports) || 100*free < 80*len(reports) {
				t.Error("97% must be ok, and 80% need no grant")
			}
		})
	}
}

func TestThePublicPlainFolders(t *testing.T) {
	repo := corpus(t, "awesome-compose")
	folders, _ := fs.Glob(repo, "*/*compose.y*ml")
	reports, err := lint.Folder(t.Context(), repo, "plain", fstest.MapFS{})
	if err != nil || len(reports) != len(folders) {
		t.Fatalf("found %d of %d apps: %v", len(reports), len(folders), err)
	}
	for _, report := range reports {
		for _, problem := range report.Problems { // the corpus has no sources to build
			if !strings.HasSuffix(problem.Field, ".build") && !strings.Contains(problem.Message, `"~/`) {
				t.Errorf("%s: %s", report.Name, problem)
			}
		}
	}
}

func (c catalogue) visible(t *testing.T, repo fs.FS) (count int) {
	t.Helper()
	names, _ := fs.Glob(repo, c.templates)
	for _, name := range names {
		if !strings.Contains("\n"+read(t, repo, name), "\n# ignore: true") {
			count++
		}
	}
	return count
}

func read(t *testing.T, repo fs.FS, name string) string {
	t.Helper()
	content, err := fs.ReadFile(repo, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func requireReasons(t *testing.T, report lint.Report) {
	t.Helper()
	for _, problem := range report.Problems {
		if t.Logf("%s: %s", report.Name, problem); problem.File == "" || problem.Line == 0 && problem.Field == "" {
			t.Errorf("%s: the problem has no place", report.Name)
		}
	}
}

func (c catalogue) check(t *testing.T, repo fs.FS, found manifest.Found, grants []string) {
	declared, req := declaredBy(t, repo, found), wire.StackRequest{Allow: grants, Vars: map[string]string{}}
	for i, v := range declared.Vars {
		if v.Required {
			req.Vars[v.Name] = fitting(v, i)
		}
	}
	must := func(earlier *spec.Stack) *spec.Stack {
		stack, err := admit(repo, found, req, earlier)
		if err != nil {
			t.Fatal(err)
		}
		return stack
	}
	first := must(nil)
	second, upgraded := must(nil), must(first)
	template := read(t, repo, found.Folder)
	c.requireFilledIn(t, first, template)
	generated := slices.DeleteFunc(declared.Vars, func(v wire.AppVar) bool { return !v.Generated })
	for _, v := range generated {
		if value := first.SecretVars()[v.Name]; value == "" || len(value) >= 8 && value == second.SecretVars()[v.Name] { // a shorter one may repeat by chance
			t.Errorf("two installs both have %s=%q", v.Name, value)
		}
	}
	if c.folder != "dokploy" && c.random.MatchString(template) && len(generated) == 0 { // a blueprint may leave one unused
		t.Error("the template asks for secrets, and the app generates none")
	}
	equal(t, running(upgraded), running(first))
	for _, route := range first.Routes {
		if service, exists := first.Service(route.Service); !exists || service.Replicas == 0 || route.Port == 0 || !spec.IsHostName(route.Host) {
			t.Errorf("the route %+v leads nowhere", route)
		}
	}
}

func declaredBy(t *testing.T, repo fs.FS, found manifest.Found) wire.Declared {
	t.Helper()
	translated, err := found.Files(repo)
	if err != nil {
		t.Fatal(err)
	}
	app, err := found.Read(translated)
	if err != nil {
		t.Fatal(err)
	}
	return app.Describe()
}

// fitting returns a value that the var's pattern takes. Each number gives another port.
func fitting(v wire.AppVar, number int) string {
	candidates := []string{strconv.Itoa(2000 + number), "true", "word", "a@example.com", "https://example.com", "./some/path", "postgres://a/b", strings.Repeat("a1", 16), "Aa1!Aa1!"}
	pattern := regexp.MustCompile("^(?:" + v.Pattern + ")$")
	return candidates[max(0, slices.IndexFunc(candidates, pattern.MatchString))]
}

// running is all that reaches the engine.
func running(stack *spec.Stack) string {
	encoded, _ := json.Marshal([]any{stack.Services, stack.Volumes, stack.Routes})
	return string(encoded)
}

func (c catalogue) requireFilledIn(t *testing.T, stack *spec.Stack, template string) {
	t.Helper()
	var blueprint struct{ Variables map[string]any }
	_ = toml.Unmarshal([]byte(template), &blueprint) // only Dokploy's have these
	check := func(text string, env map[string]string) {
		for _, match := range c.placeholder.FindAllStringSubmatch(text, -1) {
			if _, forTheShell := env[match[len(match)-1]]; !forTheShell {
				t.Errorf("%s is left in the plan", match[0])
			}
		}
		for name := range blueprint.Variables {
			if _, forTheShell := env[name]; !forTheShell && strings.Contains(text, "${"+name+"}") {
				t.Errorf("${%s} is left in the plan", name)
			}
		}
	}
	for _, service := range stack.Services {
		encoded, _ := json.Marshal(service)
		check(string(encoded), service.Env)
		check(strings.Join(spec.Environ(service.Env), "\n"), nil)
		for _, volume := range stack.Volumes {
			for _, file := range volume.Files {
				if slices.ContainsFunc(service.Mounts, func(m spec.Mount) bool { return m.Volume == volume.Name && (m.File == "" || m.File == file.Path) }) {
					check(string(file.Content), service.Env)
				}
			}
		}
	}
	for _, note := range stack.Notes {
		if strings.Contains(note.Message, "counts as empty") {
			t.Errorf("%s: %s", note.Field, note.Message)
		}
	}
}
