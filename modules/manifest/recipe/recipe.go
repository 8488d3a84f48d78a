// Package recipe turns a service's build section into all that its image is made of. It does no I/O.
package recipe

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

const (
	usualDockerfile = "Dockerfile"
	ignoreFile      = ".dockerignore"
)

// Settings are those of a build section that the engine is told.
type Settings struct {
	Args, Labels map[string]string
	ExtraHosts   []string
	ShmSize      int64
	// Offline builds with no network.
	Offline, NoCache bool
	// Pull has the registries asked about the base images.
	Pull bool
}

// Request is a build section, with the files that it is among.
type Request struct {
	Settings
	Files *bundle.Bundle
	// Context is a folder of Files, and Dockerfile a path from there.
	Context, Dockerfile, Inline, Target string
	// HasCommand says that the service needs none from its image.
	HasCommand bool
	// Private chooses the files that describe the stack, which may hold secrets. A Dockerfile that shc writes copies none.
	Private func(path string) bool
	// At is the section's place.
	At errs.Finding
}

// Recipe is a Dockerfile that the engine's classic builder can run, and its context.
type Recipe struct {
	Settings
	// Service is the first that is built of it.
	Service string
	// Bases are the images that it starts or copies from.
	Bases []string
	// Ports are those that its own EXPOSE lines name.
	Ports []uint16
	// Downloads are the lines that have the engine itself fetch a URL.
	Downloads []errs.Finding
	// Files have the paths that its lines use.
	Files []bundle.File

	// Secrets are the stack's, which its log must not show.
	Secrets []string

	escape rune
	lines  []Line
}

// Has reports whether the request's Dockerfile is there.
func (req Request) Has() bool {
	file, found := req.Files.File(path.Join(req.Context, req.Dockerfile))
	return req.Inline != "" || found && !file.Dir
}

func (req Request) fault(format string, args ...any) []errs.Finding {
	req.At.Message = fmt.Sprintf(format, args...)
	return []errs.Finding{req.At}
}

// Read returns the recipe, or every fault.
func Read(req Request) (*Recipe, []errs.Finding) {
	name := path.Join(req.Context, req.Dockerfile)
	if folder, _ := req.Files.File(req.Context); !fs.ValidPath(req.Context) || !fs.ValidPath(name) || path.IsAbs(req.Dockerfile) {
		return nil, req.fault("the context and the Dockerfile must be inside the app's folder")
	} else if !folder.Dir && (strings.Contains(req.Context, ":/") || strings.HasPrefix(req.Context, "git@")) {
		return nil, req.fault("a context cannot be a URL; put a copy of that repository in the app's folder")
	} else if !folder.Dir && req.Context != "." {
		return nil, req.fault("the app's folder has no folder %.200s to build", req.Context)
	}
	context, faults := req.context(name)
	if faults != nil {
		return nil, faults
	}
	file, _ := req.Files.File(name)
	switch {
	case req.Inline != "":
		name, file.Content = "dockerfile_inline", []byte(req.Inline)
	case req.Has():
	case req.Dockerfile != usualDockerfile:
		return nil, req.fault("the app's folder has no file %.200s", name)
	default:
		p := project(slices.DeleteFunc(context, func(f bundle.File) bool { return req.Private(path.Join(req.Context, f.Path)) }))
		written, fault := p.dockerfile(req.HasCommand)
		if name, file.Content, context = "(shc's Dockerfile)", []byte(written), p.copied(req.HasCommand); fault != "" {
			return nil, req.fault("%s has no %s, and %s", path.Join("./", req.Context), usualDockerfile, fault)
		}
	}
	text, faults := input.Text(name, file.Content)
	if faults != nil {
		return nil, faults
	}
	return translate(name, input.Lines(text), context, req)
}

// context returns the files that .dockerignore leaves.
func (req Request) context(dockerfile string) ([]bundle.File, []errs.Finding) {
	name := dockerfile + ignoreFile
	list, found := req.Files.File(name)
	if !found {
		name = path.Join(req.Context, ignoreFile)
		list, _ = req.Files.File(name)
	}
	files := req.Files.Files()
	if req.Context != "." {
		files = req.Files.Under(req.Context)
	}
	files, err := bundle.Unlisted(files, name, list.Content)
	if err == nil {
		return files, nil
	} else if refusal := errs.From(err, errs.InvalidBundle); len(refusal.Findings) > 0 {
		return nil, refusal.Findings
	}
	return nil, req.fault("%s", errs.From(err, errs.InvalidBundle).Message)
}

// Hash covers the Dockerfile, the arguments and the context. The salt keeps it from giving a secret argument away.
func (r *Recipe) Hash(salt string) string {
	settings, hash := r.Settings, sha256.New()
	settings.NoCache, settings.Pull = false, false
	described, _ := json.Marshal(settings) // plain data always encodes
	text, _ := r.Dockerfile(nil, nil)
	fmt.Fprintf(hash, "%q %q %s\n", salt, text, described)
	bundle.HashFiles(hash, r.Files)
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

// Dockerfile writes it out, and returns the line behind each of its instructions. ids has the image that each base stands
// for. Every stage starts with the labels, so that it shares no cached step with a build that has others.
func (r *Recipe) Dockerfile(ids, labels map[string]string) (string, []Line) {
	text := fmt.Appendf(nil, "# escape=%c\n", r.escape)
	for _, line := range r.lines {
		text = append(text, line.before...)
		if id := ids[line.image]; id != "" {
			line.image = id
		}
		text = append(text, line.image+line.after...)
		if line.marks {
			for _, key := range slices.Sorted(maps.Keys(labels)) {
				text = fmt.Appendf(text, ` %s="%s"`, key, labels[key])
			}
		}
		text = append(text, '\n')
	}
	return string(text), r.lines
}
