package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"shc/modules/lint"
	"shc/test/world"
)

const (
	templatesName = "templates"
	lintTarget    = 3 * time.Second
	// The corpus has about half of each catalogue, so two copies are as large as the whole.
	wholeCopies = 2
)

// catalogueTiming has the lints of one catalogue at its whole size and at ten times that, and its adds and searches as a folder.
type catalogueTiming struct {
	name               string
	apps, ok, free     int
	whole, tenfold     sample
	adding, searchings sample
}

type catalogueTimings []catalogueTiming

func timeTemplates(o options, server *world.Server) (timings catalogueTimings) {
	for _, c := range [][2]string{{"coolify", "templates/compose"}, {"dokploy", "blueprints"}, {"caprover", "public/v4/apps"}} {
		t, folder := catalogueTiming{name: c[0]}, filepath.Join(os.Getenv("SHC_CORPUS"), c[0])
		linted := func(folder string) (reports []lint.Report) {
			must(json.Unmarshal([]byte(server.Run("app", "lint", folder, "--format", "json").Stdout), &reports))
			return reports
		}
		for _, report := range linted(folder) {
			if t.apps++; report.OK {
				if t.ok++; len(report.Grants) == 0 {
					t.free++
				}
			}
		}
		whole := copies(folder, c[1], wholeCopies)
		for range o.runs {
			t.whole = append(t.whole, clock(func() { linted(whole) }))
			t.adding = append(t.adding, clock(func() { server.Must(console{}, "repo", "add", "templates", whole) }))
			t.searchings = append(t.searchings, clock(func() { server.Must(console{}, "app", "search", "wiki") }))
			server.Must(console{}, "repo", "remove", "templates")
		}
		tenfold := copies(folder, c[1], 10*wholeCopies)
		t.tenfold = sample{clock(func() { linted(tenfold) })}
		timings = append(timings, t)
	}
	return timings
}

// copies returns a catalogue that has each template so many times, under names of their own.
func copies(catalogue, dir string, count int) string {
	files, templates := map[string]string{}, os.DirFS(filepath.Join(catalogue, dir))
	must(fs.WalkDir(templates, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(templates, name)
		for i := range count {
			files[path.Join(dir, fmt.Sprint("c", i, "-", name))] = string(content)
		}
		return err
	}))
	return world.Folder(console{}, "catalogue", files)
}

func (t catalogueTiming) missed() bool { return median(t.whole) >= lintTarget }

func (timings catalogueTimings) missed() bool {
	return slices.ContainsFunc(timings, catalogueTiming.missed)
}

func (timings catalogueTimings) print() {
	fmt.Print("\n| Catalogue | Apps | Ok | With no grant | Lint twice as many, in seconds | Twenty times | Add twice as many | Search them | Target |\n|---|---|---|---|---|---|---|---|---|\n")
	for _, t := range timings {
		fmt.Printf("| %s | %d | %d | %d | %.2f | %.1f | %.2f | %.2f | a lint in %s, %s |\n",
			t.name, t.apps, t.ok, t.free, t.whole.median(), t.tenfold.median(), t.adding.median(), t.searchings.median(), lintTarget, outcome(t.missed()))
	}
}
