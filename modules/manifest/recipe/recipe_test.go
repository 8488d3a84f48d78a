package recipe

import (
	"fmt"
	"strings"
	"testing"

	"shc/modules/bundle"
)

type files = map[string]string

func read(t *testing.T, folder files, change ...func(*Request)) (*Recipe, string) {
	t.Helper()
	var all []bundle.File
	for name, text := range folder {
		all = append(all, bundle.File{Path: name, Content: []byte(text)})
	}
	assembled, err := bundle.Assemble(all)
	if err != nil {
		t.Fatal(err)
	}
	req := Request{Files: assembled, Context: ".", Dockerfile: usualDockerfile, Args: files{}, Private: func(name string) bool { return name == "compose.yaml" }}
	for _, apply := range change {
		apply(&req)
	}
	made, faults := Read(req)
	if len(faults) > 0 {
		return nil, fmt.Sprint(faults)
	}
	text, _ := made.Dockerfile(files{"base:2": "sha256:22"}, files{"owner": "us"})
	return made, text
}

func TestOnlyTheStagesThatTheTargetNeedsAreWritten(t *testing.T) {
	const dockerfile = `ARG V=1
FROM base:${V} AS Tools
ARG PORT=81
EXPOSE $PORT 53/udp
FROM other AS tests
RUN --mount=type=ssh true
FROM tools AS app
COPY --chown=1:1 --from=0 /a \
  /b
COPY --from=extra:1 /c /d
COPY ../up *.txt .
RUN --mount=type=cache,target=/x cat <<-A > /f
	text
	A
FROM later
`
	const want = `# escape=\
ARG V=1
FROM sha256:22 AS shc-stage-1
LABEL owner="us"
ARG PORT=81
EXPOSE $PORT 53/udp
FROM shc-stage-1 AS shc-stage-3
LABEL owner="us"
ARG PORT=81
COPY --chown=1:1 --from=shc-stage-1 ["/a","/b"]
COPY --from=extra:1 ["/c","/d"]
COPY ["context/up","context/*.txt","./"]
RUN ["/bin/sh","-c","cat \u003c\u003c-A \u003e /f\ntext\nA"]
`
	for _, text := range []string{dockerfile, "\ufeff" + strings.ReplaceAll(dockerfile, "\n", "\r\n")} {
		made, got := read(t, files{"Dockerfile": text}, func(r *Request) { r.Target, r.Args["V"] = "app", "2" })
		if got != want {
			t.Fatalf("got:\n%s\nwant:\n%s", got, want)
		}
		if got := fmt.Sprint(made.Bases, made.Ports); got != "[base:2 extra:1] [81]" {
			t.Errorf("the bases and ports are %s", got)
		}
	}
}

func TestTheHashHasTheDockerfileTheArgumentsAndTheContext(t *testing.T) {
	hash := func(name, text, argument string) string {
		folder := files{"Dockerfile": "FROM a\nCOPY . .", ".dockerignore": "logs\n!logs/kept", "logs/new": "", "logs/kept": "", "main": ""}
		folder[name] = text
		made, _ := read(t, folder, func(r *Request) { r.Args["A"] = argument })
		return made.Hash("salt")
	}
	plain := hash("main", "", "")
	for what, other := range map[string]string{
		"the Dockerfile": hash("Dockerfile", "FROM b\nCOPY . .", ""), "a file": hash("main", "x", ""), "an exception": hash("logs/kept", "x", ""), "an argument": hash("main", "", "x"),
	} {
		if other == plain {
			t.Errorf("a change to %s leaves the hash as it is", what)
		}
	}
	if hash("logs/new", "x", "") != plain {
		t.Error("a change to an ignored file changes the hash")
	}
}

func TestWhatCannotBeBuiltSaysWhy(t *testing.T) {
	doubling := "FROM a\nENV A=1234567890\n" + strings.Repeat("ENV A=$A$A\n", 200) + "FORM b"
	for want, folder := range map[string]files{
		"Dockerfile:2: FORM is not an instruction":   {"Dockerfile": "FROM a\nFORM b"},
		"Dockerfile:13: by here the Dockerfile":      {"Dockerfile": doubling},
		"Dockerfile:2: by here the Dockerfile":       {"Dockerfile": "FROM a\nLABEL a=${A//x/$A}"},
		"Dockerfile:13: by here":                     {"Dockerfile": strings.ReplaceAll(doubling, "$A", "$A²")},
		"Dockerfile:13: by":                          {"Dockerfile": strings.NewReplacer("$A", "$1x", "A=", "1=").Replace(doubling)},
		"Dockerfile:3: by here":                      {"Dockerfile": "FROM a\nENV Log:Level=${V%.*} 2FA=1\nENV B=${A##" + strings.Repeat("*a", 50) + "}"},
		"is not a variable's name":                   {"Dockerfile": "FROM a\nENV $A=b"},
		"the context is too large":                   {"Dockerfile": "FROM a\nCOPY --chmod=755" + strings.Repeat(" .", 2000)},
		"write RUN PROGRAM <<EOF":                    {"Dockerfile": "FROM a\nRUN <<EOF\n#!/usr/bin/env node\nEOF"},
		"Dockerfile:1: only ARG":                     {"Dockerfile": "RUN true\nFROM a"},
		"Dockerfile:2: unterminated heredoc":         {"Dockerfile": "FROM a\nRUN <<EOF\n"},
		"Dockerfile:2: --chmod=755 needs BuildKit":   {"Dockerfile": "FROM a\nCOPY --from=b --chmod=755 /a /b"},
		"--platform=linux/mips is not supported":     {"Dockerfile": "FROM --platform=linux/mips a"},
		"more than 1000 instructions":                {"Dockerfile": strings.Repeat("FROM a\n", 1001)},
		"no go.mod, package.json":                    {"README": ""},
		"2 Go programs in cmd/":                      {"go.mod": "", "cmd/a/a.go": "package main", "cmd/b/b.go": "package main"},
		"its package.json cannot be read":            {"package.json": "{,}"},
		"nothing says how it starts; give the servi": {"requirements.txt": "flask"},
	} {
		if _, got := read(t, folder); !strings.Contains(got, want) {
			t.Errorf("got %.300s, want %s", got, want)
		}
	}
}

func TestAProjectGetsTheDockerfileOfItsKind(t *testing.T) {
	for want, folder := range map[string]files{
		`COPY ["context/go.*","./"]`:                 {"go.mod": "", "main.go": "package main", "package.json": "{}"},
		"FROM python:3.12-slim":                      {"pyproject.toml": "", ".python-version": "3.12.1\n", "app.py": ""},
		`COPY ["context/requirements.txt","./"]`:     {"requirements.txt": "flask==3.0\n", "main.py": ""},
		"FROM node:24-slim":                          {"package.json": `{"main": "./a.js"}`, ".nvmrc": "v24.1.0", "a.js": ""},
		`CMD ["node","index.js"]`:                    {"package.json": "{}", "index.js": "", "index.html": "<script src=chat.js>"},
		"pnpm install --frozen-lockfile":             {"package.json": `{"scripts": {"start": "x"}}`, "pnpm-lock.yaml": ""},
		`["/site","/usr/share/nginx/html"]`:          {"package.json": `{"scripts": {"build": "vite build"}}`, "index.html": ""},
		`["context/public","/usr/share/nginx/html"]`: {"public/index.html": "", "package.json": `{"scripts": {"lint": "x"}}`, "staging.yml": "private"},
		`"/server","./cmd/a"]`:                       {"go.mod": "", "gen.go": "//go:build ignore\n\npackage main", "cmd/a/a.go": "package main"},
		`CMD ["sh","-c","gunicorn -b :$PORT \"a\""]`: {"requirements.txt": "", "Procfile": "worker: x\nweb: gunicorn -b :$PORT \"a\"\r\n"},
	} {
		folder[".env"], folder["compose.yaml"], folder["node_modules/a"] = "private", "private", "private"
		made, got := read(t, folder)
		if !strings.Contains(got, want) {
			t.Fatalf("%s is missing from:\n%s", want, got)
		}
		for _, file := range made.Files {
			if string(file.Content) == "private" {
				t.Errorf("%s is copied", file.Path)
			}
		}
	}
}
