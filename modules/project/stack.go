// Package project reads the folders that are deployed: which stacks they hold, and the request for each.
package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/lint"
	"shc/modules/manifest"
	"shc/modules/manifest/recipe"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Options say how to read.
type Options struct {
	// Stack and Chosen are for one stack alone: its name, and the shc.yaml or the compose files to read in place of the usual ones.
	Stack  string
	Chosen []string
	// Service is one that the files must have.
	Service string
	// Only names the folders or stacks of a tree to read.
	Only []string
	// NamesOnly reads no more than a stack's name and its providers need.
	NamesOnly bool
	Env       func(name string) (string, error)
	// Others returns the vars that a stack already has. It is asked only if the files do not load without them, and may be nil.
	Others func(stack string) map[string]string
}

// Stack is what one folder declares.
type Stack struct {
	Name string
	// App is empty for a folder that does not say which app it is.
	App string
	// Folder and the paths of Problems start at the root that was read.
	Folder  string
	Request wire.DeployRequest
	// Files is nil for an app of the catalogue.
	Files            *bundle.Bundle
	Segments, Grants []string
	Problems         []errs.Finding

	Options
	root   fs.FS
	choice manifest.Choice
	// top has the folder's own YAML files.
	top []bundle.File
	// secrets are the values that its references have had.
	secrets []string
}

// Refusal is nil if there are no problems.
func Refusal(problems []errs.Finding) error {
	return errs.InvalidFiles.Faults("the files have faults", problems)
}

// ReadStack reads one folder of root, which is called name. No file outside root is read.
func ReadStack(root fs.FS, dir, name string, o Options) *Stack {
	s := &Stack{Folder: dir, Options: o, root: root}
	if !s.identify(name, true) {
		s.problem("", "has no shc.yaml, no compose file and no other YAML file, and is no project that shc can build")
	}
	s.load()
	return s
}

// Providers are the stacks that it plugs into.
func (s *Stack) Providers() (names []string) {
	for _, text := range s.Request.Integrate {
		names = append(names, strings.TrimSpace(text[:strings.IndexAny(text+"/", "/:")]))
	}
	return names
}

func (s *Stack) problem(file, format string, args ...any) {
	s.add(errs.Finding{File: file, Message: fmt.Sprintf(format, args...)})
}

func (s *Stack) add(findings ...errs.Finding) {
	for _, finding := range findings {
		if finding.File = path.Join(s.Folder, finding.File); !slices.Contains(s.Problems, finding) {
			s.Problems = append(s.Problems, finding)
		}
	}
}

func (s *Stack) fail(err error) {
	coded := errs.From(err, errs.InvalidFiles)
	if s.add(coded.Findings...); len(coded.Findings) == 0 {
		s.problem("", "%s", coded.Line())
	}
}

// outside keeps in values what it finds, unless that is nil.
func (s *Stack) outside(env, files map[string]string) manifest.Outside {
	if s.NamesOnly {
		return s.lenient()
	}
	return manifest.Outside{
		Env: func(name string) (string, error) {
			value, err := s.Env(name)
			if s.secrets = append(s.secrets, value); err == nil && env != nil {
				env[name] = value
			}
			return value, err
		},
		File: func(name string) ([]byte, error) {
			content, err := s.read(name)
			if text, faults := input.Text(name, content); err == nil && faults == nil {
				files[name], s.secrets = string(text), append(s.secrets, string(text))
			}
			return content, err
		},
	}
}

// unknown makes no valid name of any that it is in.
const unknown = "UNKNOWN"

// lenient lets a stack be taken down without the secrets that it was deployed with. A name that needs one is then no name.
func (s *Stack) lenient() manifest.Outside {
	return manifest.Outside{
		Env: func(name string) (string, error) {
			if value, err := s.Env(name); err == nil {
				return value, nil
			}
			return unknown, nil
		},
		File: func(name string) ([]byte, error) {
			if content, err := s.read(name); err == nil {
				return content, nil
			}
			return []byte(unknown), nil
		},
	}
}

func (s *Stack) read(name string) ([]byte, error) {
	if name = path.Join(s.Folder, name); !fs.ValidPath(name) { // a clone of someone else's must not send this user's files
		return nil, errors.New("it is outside the folder that is deployed")
	}
	return input.ReadStart(s.root, name)
}

// load reads the whole folder, and loads it as the server will.
func (s *Stack) load() {
	defer s.maskProblems()
	req := &s.Request
	for _, text := range req.Segments {
		segment, _, _ := strings.Cut(strings.TrimSpace(text), "=")
		s.Segments = append(s.Segments, segment)
	}
	if req.Name = s.Name; req.App != "" || s.NamesOnly || s.top == nil && !s.choice.Project {
		req.Files = nil
		return
	}
	folder, err := fs.Sub(s.root, s.Folder)
	if err == nil && s.choice.Project { // nothing but its build uses its files
		s.Files, err = bundle.FromFS(folder, recipe.Unneeded(folder)...)
	} else if err == nil {
		s.Files, err = bundle.FromFS(folder)
	}
	if err != nil {
		s.fail(err)
		return
	} else if s.choice.Project || s.choice.Files != nil {
		s.Files = s.choice.In(s.Files)
	}
	req.Bundle, req.Env = s.Files.Digest(), map[string]string{}
	checked := req.StackRequest
	checked.Name = s.Name
	if spec.CheckName("", s.Name) != nil {
		checked.Name = "unnamed"
	}
	report := lint.Request(s.Files, checked, s.outside(req.Env, req.Files))
	if !report.OK && s.Others != nil && s.Problems == nil {
		if others := s.Others(s.Name); len(others) > 0 {
			maps.Copy(others, req.Vars)
			checked.Vars = others
			report = lint.Request(s.Files, checked, s.outside(req.Env, req.Files))
		}
	}
	if s.add(report.Problems...); report.OK && s.Service != "" && !slices.Contains(report.Services, s.Service) {
		s.problem("", "has no service %.100q, only %s", s.Service, strings.Join(report.Services, ", "))
	}
	s.Grants, s.Segments = report.Grants, slices.Concat(s.Segments, report.Segments)
}

// maskProblems leaves those that are about a reference itself, which quote no value, and may name what one holds.
func (s *Stack) maskProblems() {
	if s.Problems == nil {
		return
	}
	mask := spec.NewMasker(s.secrets)
	for i, problem := range s.Problems {
		if !strings.Contains(problem.Message, "${") {
			s.Problems[i].Message = mask.Text(problem.Message)
		}
	}
}

// Referred gives a request what the ${env:…} and ${file:…} in a folder's compose files stand for. The server reports what is missing.
func Referred(folder fs.FS, files *bundle.Bundle, env func(string) (string, error), req *wire.StackRequest) {
	if !slices.ContainsFunc(files.Files(), func(f bundle.File) bool { return manifest.Merges(path.Base(f.Path)) && refers(f) }) {
		return
	}
	s, checked := &Stack{Folder: ".", Env: env, root: folder}, *req
	checked.Name, req.Env, req.Files = "unnamed", map[string]string{}, map[string]string{}
	lint.Request(files, checked, s.outside(req.Env, req.Files))
}

func refers(file bundle.File) bool {
	text, _ := input.Text(file.Path, file.Content)
	return bytes.Contains(text, []byte("${")) && manifest.HasReference(text)
}
