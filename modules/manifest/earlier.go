package manifest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/distribution/reference"

	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Earlier is what an upgrade adds to an Input.
type Earlier struct {
	// Given is what was asked for this time. The rest of the request is the stack's own, and is dropped
	// with a note where the new files have no use for it. It is nil for an install.
	Given *wire.StackRequest
	// Displaced has the image that the earlier compose file had for each service of Request.Images.
	Displaced map[string]string
	// Retag gives Tag to every image of that repository.
	Retag, Tag string
}

func inherited[V any](e Earlier, field func(*wire.StackRequest) map[string]V, name string) bool {
	if e.Given == nil {
		return false
	}
	_, given := field(e.Given)[name]
	return !given
}

func (in *Input) dropVars(app *App) (notes []spec.Note) {
	req := &in.Request
	req.Vars, req.Secrets = maps.Clone(req.Vars), maps.Clone(req.Secrets)
	for _, name := range slices.Sorted(maps.Keys(req.Vars)) {
		if app.declared && app.byName[name] == nil &&
			inherited(in.Earlier, func(r *wire.StackRequest) map[string]string { return r.Vars }, name) &&
			inherited(in.Earlier, func(r *wire.StackRequest) map[string]string { return r.Secrets }, name) {
			delete(req.Vars, name)
			delete(req.Secrets, name)
			notes = append(notes, spec.Note{Field: "vars." + name, Message: "is dropped: the app no longer declares it"})
		}
	}
	return notes
}

// Repository returns an image's name without its tag and digest, or "" for one that is malformed.
func Repository(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	return reference.FamiliarName(named)
}

// override puts the request's images in place of the compose file's.
func (l *Loaded) override(c *composing, in Input) error {
	req, services := &l.Request, l.Project.Services
	req.Scale, req.Images, l.Displaced = maps.Clone(req.Scale), map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(req.Scale)) {
		if _, found := services[name]; !found && inherited(in.Earlier, func(r *wire.StackRequest) map[string]int { return r.Scale }, name) {
			delete(req.Scale, name)
			c.note("scale."+name, "is dropped: there is no longer such a service")
		}
	}
	earlier := func(name string) bool {
		return inherited(in.Earlier, func(r *wire.StackRequest) map[string]string { return r.Images }, name)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Request.Images)) {
		switch service, found := services[name]; {
		case earlier(name) && (!found || service.Image != in.Displaced[name]):
			c.note("images."+name, "is dropped: the compose file has changed that image itself")
		case !found:
			return errs.BadRequest.Newf("--image %.60s=… needs one of the services %s", name, listed(services))
		default:
			req.Images[name] = in.Request.Images[name]
		}
	}
	retagged := false
	for name, service := range services {
		if in.Tag != "" && Repository(cmp.Or(req.Images[name], service.Image)) == in.Retag && earlier(name) {
			req.Images[name], retagged = in.Retag+":"+in.Tag, true
		}
		if image, given := req.Images[name]; given {
			l.Displaced[name], service.Image = service.Image, image
			services[name] = service
		}
	}
	if in.Tag != "" && !retagged {
		return errs.BadRequest.Newf("--tag is for the image %s, and no service takes it", in.Retag).Hint("name the service with --image SERVICE=IMAGE:TAG")
	}
	return nil
}
