package manifest

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// An env file's other values, such as "production", would blot out ordinary words in the logs.
var secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|salt|credential|auth|dsn|url|uri`)

// content returns a file that the field at names.
func (c *composing) content(at errs.Finding, name string) []byte {
	file, found := c.files.File(name)
	if c.consumed[name] = true; !found || file.Dir {
		at.Message = "the app's folder has no file " + name
		if file.Dir {
			at.Message = name + " is a folder, and this takes a file"
		}
		c.faults = append(c.faults, at)
	}
	if c.interpolated += min(len(file.Content), input.MaxBytes); c.interpolated > maxInterpolated {
		c.tooLarge(nil, "with their env files, configs and secrets, the compose files pass %d MiB", maxInterpolated>>20)
		return nil
	}
	return file.Content
}

func (c *composing) envFile(at errs.Finding, name string, env map[string]string) map[string]string {
	content := c.content(at, name)
	values, faults := input.Env(name, content, env)
	c.faults = append(c.faults, faults...)
	c.hide(values)
	return values
}

func (c *composing) hide(values map[string]string) {
	for name, value := range values {
		v, isVar := c.vars[name]
		passedOn := isVar && c.app.declared && v.Value == value // its declaration says whether it is secret
		if c.interpolated += len(value); !passedOn && secretName.MatchString(name) {
			c.secrets = append(c.secrets, value)
		}
	}
}

func (c *composing) rawEnvFile(at errs.Finding, name string, known map[string]string) map[string]string {
	content := c.content(at, name)
	text, faults := input.Text(name, content)
	c.faults = append(c.faults, faults...)
	values := map[string]string{}
	for line := range strings.Lines(string(input.Lines(text))) {
		key, value, found := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		if key = strings.TrimSpace(key); !found {
			value, found = known[key]
		}
		if found && !strings.HasPrefix(key, "#") {
			values[key] = value
		}
	}
	c.hide(values)
	return values
}

// requireInside stands in for fillEnvironment where a service is left out, and its files need not exist.
func (c *composing) requireInside(service types.ServiceConfig) {
	files := map[string][]string{"label_file": service.LabelFiles}
	for _, file := range service.EnvFiles {
		if file.Required {
			files["env_file"] = append(files["env_file"], file.Path)
		}
	}
	for _, key := range []string{"env_file", "label_file"} {
		if slices.ContainsFunc(files[key], func(name string) bool { return !fs.ValidPath(name) || !isRelative(name) }) {
			c.faultAt([]string{"services", service.Name, key}, "must be a path inside the app's folder")
		}
	}
}

// fillEnvironment folds a service's env files and label files into its environment and labels.
func (c *composing) fillEnvironment(service *types.ServiceConfig, env map[string]string) {
	at, values := c.locate("services", service.Name, "env_file"), map[string]string{}
	for _, file := range service.EnvFiles {
		if !c.inTime(nil) {
			return
		}
		known := maps.Clone(values)
		maps.Copy(known, service.Environment.ToMapping())
		maps.Copy(known, env)
		switch _, found := c.files.File(file.Path); {
		case !found && !bool(file.Required):
		case file.Format == "raw":
			maps.Copy(values, c.rawEnvFile(at, file.Path, known))
		case file.Format == "":
			maps.Copy(values, c.envFile(at, file.Path, known))
		default:
			c.faultAt([]string{"services", service.Name, "env_file"}, "the only format is raw")
		}
		if file.Path == ".env" {
			maps.Copy(values, c.overDotEnv)
		}
	}
	environment := types.Mapping(values).ToMappingWithEquals()
	for name, value := range service.Environment {
		if environment[name] = value; value == nil {
			delete(environment, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		if fault := CheckValue(*environment[name]); fault != "" {
			c.faultAt([]string{"services", service.Name, "environment", name}, "%s", fault)
		}
	}
	labels := types.Labels{}
	for _, name := range service.LabelFiles {
		maps.Copy(labels, c.envFile(c.locate("services", service.Name, "label_file"), name, env))
	}
	maps.Copy(labels, service.Labels)
	service.Environment, service.Labels, service.EnvFiles, service.LabelFiles = environment, labels, nil, nil
}

// fillFiles gives each config and secret that a service uses its content.
func (c *composing) fillFiles(project *types.Project, env map[string]string) {
	fill := func(kind, name string, object types.FileObjectConfig) types.FileObjectConfig {
		if object.File != "" && object.Content+object.Environment != "" {
			c.faultAt([]string{kind, name}, "has a file and another source; put !override on the later one")
		} else if object.File != "" {
			content := c.content(c.locate(kind, name, "file"), object.File)
			object.Content = string(content)
		} else if _, set := env[object.Environment]; object.Environment != "" && !set && object.Content == "" {
			c.faultAt([]string{kind, name, "environment"}, "the var %s is not set", object.Environment)
		}
		if object.File, object.Environment = "", ""; kind == "secrets" {
			c.secrets = append(c.secrets, object.Content)
		}
		return object
	}
	for _, service := range project.Services {
		for _, use := range service.Configs {
			if config, declared := project.Configs[use.Source]; declared {
				project.Configs[use.Source] = types.ConfigObjConfig(fill("configs", use.Source, types.FileObjectConfig(config)))
			}
		}
		for _, use := range service.Secrets {
			if secret, declared := project.Secrets[use.Source]; declared {
				project.Secrets[use.Source] = types.SecretConfig(fill("secrets", use.Source, types.FileObjectConfig(secret)))
			}
		}
	}
}
