// Package lint finds what would keep an app from being installed, with no server and no engine.
package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"shc/modules/bundle"
	"shc/modules/importer"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/wire"
)

// Report is what was found in one version of an app.
type Report struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Folder  string `json:"folder"`
	// OK says that it loads and passes policy, given values for its required vars and the Grants.
	OK     bool     `json:"ok"`
	Grants []string `json:"grants"`
	// Problems have paths that start at the app's folder.
	Problems []errs.Finding `json:"problems"`
	// Unchecked says what could not be looked at.
	Unchecked string `json:"unchecked,omitempty"`
	// Services are those that it has, and Segments those that it joins.
	Services []string `json:"-"`
	Segments []string `json:"-"`
}

// shelf is a repo, with its apps.
type shelf struct {
	files fs.FS
	apps  []manifest.Found
}

// Folder checks one app, or each app of a repo. A VApp is laid over its parent, from the folder or else from builtin.
func Folder(ctx context.Context, folder fs.FS, name string, builtin fs.FS) ([]Report, error) {
	own, err := manifest.Scan(ctx, folder, name, "")
	known, unread := manifest.Scan(ctx, builtin, "", "")
	if err := cmp.Or(err, unread); err != nil {
		return nil, err
	} else if len(own) == 0 {
		return nil, errs.InvalidBundle.Newf("there is no app in %s", name).Hint("an app's folder has an app.yaml or a compose.yaml, and a repo has APP/ or APP/VERSION/ folders")
	}
	reports := make([]Report, len(own))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, app := range own {
		group.Go(func() error {
			reports[i] = check(app, []shelf{{folder, own}, {builtin, known}})
			return nil
		})
	}
	return reports, group.Wait()
}

func check(found manifest.Found, shelves []shelf) Report {
	r := Report{Name: found.Name, Version: found.Version, Folder: found.Folder, Grants: []string{}, Problems: []errs.Finding{}}
	if found.Err != nil && len(errs.From(found.Err, errs.InvalidApp).Findings) == 0 { // any others come again below, in full
		r.add(found.Err)
	}
	if files, err := found.Files(shelves[0].files); err != nil {
		r.add(err)
	} else if app, err := found.Read(files); r.add(err) || !app.Parsed {
		r.Unchecked = "its other files, since its own cannot be read"
	} else {
		r.loadWhole(files, app, func(vapp *manifest.App) (manifest.Found, *bundle.Bundle, error) { return parentOf(vapp, shelves) })
	}
	if found.Template != nil {
		r.blame(*found.Template)
	}
	return r.finished()
}

// blame points at the template's own files, since nobody sees the lines of its translation.
func (r *Report) blame(template importer.Template) {
	r.Folder = path.Dir(template.Path)
	for i, problem := range r.Problems {
		switch problem.File {
		case path.Base(template.Path), path.Base(template.Compose), "meta.json":
		case "app.yaml", "":
			r.Problems[i].File, r.Problems[i].Line = path.Base(template.Path), 0
		case "compose.yaml":
			r.Problems[i].File, r.Problems[i].Line = path.Base(template.Compose), 0
		default: // a file that the template holds
			r.Problems[i] = errs.Finding{File: path.Base(template.Path), Field: fmt.Sprint(problem.File, ":", problem.Line), Message: problem.Message}
		}
	}
}

func (r *Report) finished() Report {
	slices.SortStableFunc(r.Problems, errs.ByPlace)
	slices.Sort(r.Grants)
	r.OK, r.Grants = len(r.Problems) == 0, slices.Compact(r.Grants)
	return *r
}

// add takes an error's findings, and reports whether it says that a limit was passed.
func (r *Report) add(err error) (overLimit bool) {
	if err == nil {
		return false
	}
	coded := errs.From(err, errs.InvalidApp)
	findings := coded.Findings
	if len(findings) == 0 {
		findings = []errs.Finding{{Message: coded.Line()}}
	}
	for _, finding := range findings {
		if finding.File = manifest.OwnPath(finding.File); finding.Grant != "" {
			r.Grants = append(r.Grants, finding.Grant)
		} else if !slices.Contains(r.Problems, finding) {
			r.Problems = append(r.Problems, finding)
		}
	}
	return coded.Code == errs.TooLarge
}

func (r *Report) load(files *bundle.Bundle, app *manifest.App) {
	sample := func(string) (string, error) { return manifest.Unknown, nil }
	outside := manifest.Outside{Env: sample, File: func(string) ([]byte, error) { return []byte(manifest.Unknown), nil }}
	r.loadAs(files, app, manifest.Input{Request: wire.StackRequest{Name: "lint"}, Outside: &outside})
}

func (r *Report) loadAs(files *bundle.Bundle, app *manifest.App, in manifest.Input) {
	in.DefaultHost, in.GatewayPort, in.GatewayTLSPort = "lint.example.com", 80, 443
	in.URL, in.Lint = func(route string, _ bool) string { return "https://" + route }, func(err error) { r.add(err) }
	loaded, err := manifest.Load(files, app, in)
	if r.add(err); err == nil {
		r.add(policy.Admit(loaded.Stack, policy.InputOf(loaded, nil)))
		r.Services, r.Segments = loaded.Stack.Order(), loaded.Stack.Segments()
	}
}

// Request checks a folder as the request would deploy it.
func Request(files *bundle.Bundle, req wire.StackRequest, outside manifest.Outside) Report {
	r, vars := Report{Name: req.Name}, map[string]string{}
	for name := range req.Secrets {
		vars[name] = manifest.Unknown
	}
	maps.Copy(vars, req.Vars)
	req.Vars = vars
	if app, err := manifest.ReadApp(files, req.Name); !r.add(err) && app.Parsed {
		r.loadAs(files, app, manifest.Input{Request: req, Whole: true, Outside: &outside})
	}
	return r.finished()
}

// Parent finds the app that a VApp extends.
type Parent func(vapp *manifest.App) (manifest.Found, *bundle.Bundle, error)

// App checks one that has been read.
func App(files *bundle.Bundle, app *manifest.App, parent Parent) Report {
	r := Report{Name: app.Name}
	r.loadWhole(files, app, parent)
	return r.finished()
}

func (r *Report) loadWhole(files *bundle.Bundle, app *manifest.App, parent Parent) {
	if app.Extends == "" {
		r.load(files, app)
	} else {
		r.loadOverParent(files, app, parent)
	}
}

func (r *Report) loadOverParent(files *bundle.Bundle, vapp *manifest.App, find Parent) {
	parent, parentFiles, err := find(vapp)
	if err != nil {
		r.Unchecked = "how it suits " + vapp.Extends + ", " + err.Error()
		return
	}
	if files, err = manifest.Extend(parentFiles, files, vapp); r.add(err) || err != nil {
		return
	}
	app, err := parent.Read(files)
	r.add(err)
	r.load(files, app)
}

// parentOf takes the newest version that the VApp says it suits.
func parentOf(vapp *manifest.App, shelves []shelf) (manifest.Found, *bundle.Bundle, error) {
	for _, s := range shelves {
		suited := slices.DeleteFunc(slices.Clone(s.apps), func(f manifest.Found) bool { return f.Name != vapp.Extends || !vapp.Suits(f.Version) })
		if len(suited) == 0 {
			continue
		}
		parent := slices.MaxFunc(suited, func(a, b manifest.Found) int { return manifest.CompareVersions(a.Version, b.Version) })
		files, err := parent.Files(s.files)
		if err != nil || parent.Err != nil {
			return parent, nil, errors.New("which has faults of its own")
		}
		return parent, files, nil
	}
	return manifest.Found{}, nil, errors.New("which is neither here nor built in, in a version that it suits")
}
