package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/platform/input"
)

// The images that a source with no Dockerfile is built on. A project may choose another version of the last two.
const (
	GoImage     = "golang:1.27-alpine"
	SmallImage  = "alpine:3"
	StaticImage = "nginx:1.28.2-alpine"
	NodeImage   = "node:26-slim"
	PythonImage = "python:3.14-slim"
)

const (
	workIn    = "WORKDIR /app\n"
	listening = "ENV PORT=8080\nEXPOSE 8080\n"
	serving   = "FROM " + StaticImage + "\nEXPOSE 80\nCOPY %s /usr/share/nginx/html\n"
)

var (
	mainPackage = regexp.MustCompile(`(?m)^package main\b`)
	neverBuilt  = regexp.MustCompile(`(?m)^//go:build (ignore|tools|mage)\b`)
	// These may need more of the project than its list of dependencies.
	localRequirement = regexp.MustCompile(`(?m)^\s*[-.]|/`)
	localModule      = regexp.MustCompile(`=>\s*\.`)
	localPackage     = regexp.MustCompile(`"(workspaces|(pre|post)?install|prepare)"|"(file|link):`)
	webProcess       = regexp.MustCompile(`(?m)^web:[ \t]*(.*\S)`)
	nodeVersion      = regexp.MustCompile(`^v?(\d+)\b`)
	pythonVersion    = regexp.MustCompile(`^(3\.\d+)\b`)
	// What an editor or a package manager has left is of no use in an image, and hidden files hold secrets.
	leftOut = regexp.MustCompile(`(^|/)(node_modules|__pycache__|\.venv|\.env(\.[^/]*)?)(/|$)`)
	// Any YAML file at the top may be another stack's shc.yaml.
	unpublished = regexp.MustCompile(`(^|/)\.|^[^/]*\.(?i:ya?ml)$`)
)

// IsProject reports whether a folder with a file of that name can be built.
func IsProject(name string) bool {
	return slices.Contains([]string{usualDockerfile, "go.mod", "package.json", "requirements.txt", "pyproject.toml", "index.html"}, name)
}

// Unneeded returns the patterns of what no build of the whole folder would copy, so that it need not be read at all.
func Unneeded(folder fs.FS) []string {
	if _, err := fs.Stat(folder, usualDockerfile); err != nil {
		return []string{"**/node_modules", "**/.venv", "**/__pycache__"}
	} else if _, err := fs.Stat(folder, usualDockerfile+ignoreFile); err == nil {
		return nil
	}
	content, _ := input.ReadStart(folder, ignoreFile)
	patterns, _ := bundle.Patterns(ignoreFile, content)
	if _, err := bundle.Unlisted(nil, ignoreFile, content); err != nil { // the build reports it
		return nil
	} else if slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasPrefix(pattern, "!") }) { // one may reach into any folder
		return nil
	}
	return append(patterns, "!"+usualDockerfile, "!"+ignoreFile, "!.env", "!*.yaml")
}

// project is a build's context.
type project []bundle.File

// text is empty for a file that is absent, or is no text.
func (p project) text(name string) string {
	at := slices.IndexFunc(p, func(f bundle.File) bool { return f.Path == name })
	if at < 0 {
		return ""
	}
	text, _ := input.Text(name, p[at].Content)
	return string(text)
}

// first returns the first of the files that there is.
func (p project) first(names ...string) string {
	for _, name := range names {
		if slices.ContainsFunc(p, func(f bundle.File) bool { return f.Path == name && !f.Dir }) {
			return name
		}
	}
	return ""
}

func (p project) kind(hasCommand bool) string {
	kind, page := p.first("go.mod", "requirements.txt", "pyproject.toml", "package.json"), p.first("public/index.html", "index.html")
	if described, err := p.nodePackage(); kind == "package.json" && err == nil && !hasCommand && described.Scripts.Build == "" && len(described.Dependencies) == 0 && described.command(p) == nil && p.first("Procfile") == "" {
		return cmp.Or(page, kind) // it only lists the author's tools
	}
	return cmp.Or(kind, page)
}

func (p project) copied(hasCommand bool) []bundle.File {
	published := strings.HasSuffix(p.kind(hasCommand), ".html")
	return slices.DeleteFunc(slices.Clone(p), func(f bundle.File) bool {
		return leftOut.MatchString(f.Path) || published && unpublished.MatchString(strings.Replace(f.Path, ".well-known", "", 1))
	})
}

// dockerfile writes one, or says why it cannot.
func (p project) dockerfile(hasCommand bool) (text, fault string) {
	var command []string
	switch kind := p.kind(hasCommand); path.Base(kind) {
	case "go.mod":
		text, fault = p.inGo()
		command = []string{"server"}
	case "package.json":
		return p.inNode(hasCommand)
	case "requirements.txt", "pyproject.toml":
		install := "python -m pip install --no-cache-dir " + map[string]string{"requirements.txt": "-r requirements.txt", "pyproject.toml": "."}[kind]
		text = "FROM " + p.version(PythonImage, ".python-version", pythonVersion) + "\nENV PYTHONUNBUFFERED=1\n" +
			installing(install, kind, kind == "requirements.txt" && !localRequirement.MatchString(p.text(kind)))
		if script := p.first("main.py", "app.py", "server.py"); script != "" {
			command = []string{"python", script}
		}
	case "index.html":
		return fmt.Sprintf(serving, path.Dir(kind)), ""
	default:
		return "", "no go.mod, package.json, requirements.txt, pyproject.toml or index.html either"
	}
	text, unstarted := p.started(text, command, hasCommand)
	return text, cmp.Or(fault, unstarted)
}

// installing copies the project and installs its dependencies. If their lists alone will do, that step stays cached until those change.
func installing(command, lists string, listsAlone bool) string {
	if listsAlone {
		return workIn + "COPY " + lists + " ./\nRUN " + command + "\nCOPY . .\n"
	}
	return workIn + "COPY . .\nRUN " + command + "\n"
}

// started ends a Dockerfile with the Procfile's command, else the usual one.
func (p project) started(text string, command []string, hasCommand bool) (_, fault string) {
	if match := webProcess.FindStringSubmatch(p.text("Procfile")); match != nil {
		command = []string{"sh", "-c", match[1]}
	}
	if command != nil {
		return text + listening + "CMD " + list(command) + "\n", ""
	} else if hasCommand {
		return text + listening, ""
	}
	return "", "nothing says how it starts; give the service a command, or add a Procfile with a line such as `web: python main.py`"
}

func (p project) version(usual, file string, pattern *regexp.Regexp) string {
	if match := pattern.FindStringSubmatch(p.text(file)); match != nil {
		name, _, _ := strings.Cut(usual, ":")
		return name + ":" + match[1] + "-slim"
	}
	return usual
}

func (p project) inGo() (text, fault string) {
	programs := map[string]bool{}
	for _, file := range p {
		dir := path.Dir(file.Path)
		if (dir == "." || path.Dir(dir) == "cmd") && path.Ext(file.Path) == ".go" && !strings.HasSuffix(file.Path, "_test.go") &&
			mainPackage.Match(file.Content) && !neverBuilt.Match(file.Content) {
			programs["./"+dir] = true
		}
	}
	names := slices.Sorted(maps.Keys(programs))
	if !programs["./."] && len(names) != 1 {
		return "", fmt.Sprintf("%d Go programs in cmd/ and none at its top, so it is not clear which to build", len(names))
	}
	chosen, download := ".", "go mod download"
	if !programs["./."] {
		chosen = names[0]
	}
	if p.first("vendor/modules.txt") != "" {
		download = "true"
	}
	return "FROM " + GoImage + " AS build\nENV CGO_ENABLED=0 GOTOOLCHAIN=auto\n" + installing(download, "go.*", !localModule.MatchString(p.text("go.mod"))) +
		"RUN " + list([]string{"go", "build", "-o", "/server", chosen}) + "\n" +
		"FROM " + SmallImage + "\n" + workIn + "COPY . .\nCOPY --from=build /server /bin/server\n", ""
}

type nodePackage struct {
	Main         string
	Dependencies map[string]string
	Scripts      struct{ Start, Build string }
}

func (p project) nodePackage() (described nodePackage, _ error) {
	err := json.Unmarshal([]byte(p.text("package.json")), &described)
	return described, err
}

func (n nodePackage) command(p project) []string {
	if script := p.first(path.Clean(n.Main), "server.js", "index.js"); n.Scripts.Start != "" {
		return []string{"npm", "start"}
	} else if script != "" && !strings.Contains(p.text("index.html"), script) { // else it is the page's
		return []string{"node", script}
	}
	return nil
}

func (p project) inNode(hasCommand bool) (text, fault string) {
	described, err := p.nodePackage()
	if err != nil {
		return "", fmt.Sprintf("its package.json cannot be read: %v", err)
	}
	install := map[string]string{
		"": "npm install", "package-lock.json": "npm ci", "yarn.lock": "npx --yes yarn install --frozen-lockfile", "pnpm-lock.yaml": "npx --yes pnpm install --frozen-lockfile",
	}[p.first("package-lock.json", "pnpm-lock.yaml", "yarn.lock")]
	text = "FROM " + p.version(NodeImage, ".nvmrc", nodeVersion) + " AS build\n" +
		installing(install, "package*.json .npmrc*", strings.HasPrefix(install, "npm ") && !localPackage.MatchString(p.text("package.json"))) +
		"RUN npm run build --if-present\nENV NODE_ENV=production\n"
	command := described.command(p)
	if command == nil && described.Scripts.Build != "" && !hasCommand && p.first("Procfile") == "" { // it makes a site
		return text + "RUN mv dist /site || mv build /site\n" + fmt.Sprintf(serving, "--from=build /site"), ""
	}
	return p.started(text, command, hasCommand)
}
