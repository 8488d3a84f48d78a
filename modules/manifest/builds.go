package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/manifest/recipe"
	"shc/modules/spec"
)

// Each hashes its context.
const maxBuilds = 100

// findBuilds gives each service that is built its image's name.
func (c *composing) findBuilds(project *types.Project, in Input) {
	for name, service := range project.DisabledServices {
		service.Build = nil
		project.DisabledServices[name] = service
	}
	stands := map[string]string{}
	for _, name := range project.ServiceNames() {
		if service := project.Services[name]; service.Build != nil && c.inTime(nil) {
			if ref := c.build(&service, in); ref != "" {
				stands[service.Image], service.Image, service.PullPolicy = ref, ref, ""
			}
			project.Services[name] = service
		}
	}
	for name, service := range project.Services { // a worker often names the image that its sibling builds
		if ref := stands[service.Image]; ref != "" && service.Image != "" && service.Build == nil {
			service.Image, service.PullPolicy = ref, ""
			project.Services[name] = service
		}
	}
}

// build returns "" for a service that is not built after all.
func (c *composing) build(service *types.ServiceConfig, in Input) (ref string) {
	req := c.buildRequest(service, in)
	if service.Image != "" && service.PullPolicy != types.PullPolicyBuild && (service.PullPolicy != "" || !req.Has()) {
		c.note("services."+service.Name+".build", "has no effect: the service's image is pulled, since it has a pull_policy or its Dockerfile is not in the folder")
		service.Build = nil
		return ""
	} else if len(c.recipes) >= maxBuilds {
		c.tooLarge(nil, "a stack may build %d images", maxBuilds)
		return ""
	}
	for name, value := range req.Args {
		if fault := CheckValue(value); fault != "" {
			c.faultAt([]string{"services", service.Name, "build", "args", name}, "%s", fault)
		}
	}
	made, faults := recipe.Read(req)
	if len(faults) > 0 {
		if c.pass(faults...) {
			return Unknown
		}
		return ""
	}
	made.Secrets = slices.Concat(c.secrets, c.refs.values, slices.Collect(maps.Values((&spec.Stack{Vars: c.vars.sorted()}).SecretVars())))
	made.Service, ref = service.Name, spec.BuiltImage(in.Request.Name, made.Hash(in.Salt))
	if c.recipes[ref] = cmp.Or(c.recipes[ref], made); in.Built != nil {
		in.Built(ref, c.recipes[ref])
	}
	return ref
}

func (c *composing) buildRequest(service *types.ServiceConfig, in Input) recipe.Request {
	b := service.Build
	req := recipe.Request{
		Files: c.files, Context: b.Context, Dockerfile: b.Dockerfile, Inline: b.DockerfileInline, Target: b.Target,
		HasCommand: len(service.Command)+len(service.Entrypoint) > 0, At: c.locate("services", service.Name, "build"),
		Args: map[string]string{}, Labels: b.Labels, ExtraHosts: slices.Sorted(slices.Values(b.ExtraHosts.AsList(":"))),
		ShmSize: int64(b.ShmSize), Offline: b.Network == "none", NoCache: b.NoCache, Pull: b.Pull,
		Private: func(name string) bool {
			_, referred := in.Request.Files[name]
			return referred || c.consumed[name] || definesApp(name) || IsDeployFile(name) || name == choiceFile || strings.HasPrefix(name, "compose.") || strings.HasPrefix(name, "docker-compose.")
		},
	}
	maps.Copy(req.Args, b.Args.ToMapping())
	return req
}
