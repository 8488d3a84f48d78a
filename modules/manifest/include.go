package manifest

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"shc/modules/platform/input"
)

// inBundle resolves a path that a file in dir gives.
func (c *composing) inBundle(at *input.Node, dir string, env map[string]string) string {
	text := (&interpolation{composing: c, env: env}).substitute(at)
	name := path.Join(dir, text)
	if !fs.ValidPath(name) || !isRelative(text) {
		c.fault(at, "must be a path inside the app's folder")
	}
	return name
}

func (c *composing) include(item *input.Node, dir string, env map[string]string) dict {
	before := len(c.faults)
	paths := func(n *input.Node) (names []string) {
		for _, entry := range list(cmp.Or(n, &input.Node{})) {
			names = append(names, c.inBundle(entry, dir, env))
		}
		return names
	}
	names := paths(cmp.Or(item.Get("path"), item))
	if len(c.faults) > before || len(names) == 0 {
		return dict{}
	}
	if slices.Contains(c.including, names[0]) {
		c.fault(item, "%s includes itself", names[0])
		return dict{}
	}
	c.including = append(c.including, names[0])
	defer func() { c.including = c.including[:len(c.including)-1] }()
	home := append(paths(item.Get("project_directory")), path.Dir(names[0]))[0]
	envFiles, own := paths(item.Get("env_file")), map[string]string{}
	if _, found := c.files.File(path.Join(home, ".env")); found && envFiles == nil {
		envFiles = []string{path.Join(home, ".env")}
	}
	for _, name := range envFiles {
		maps.Copy(own, c.envFile(item.Fault(""), name, env))
	}
	maps.Copy(own, env)
	return c.layered(item, names, home, own)
}

// extend returns a copy of the service, laid over the one that it extends.
func (c *composing) extend(s *source, name string, env map[string]string, chain []string) dict {
	service, _ := clone(section(section(s.model, "services"), name)).(dict)
	at, target := s.root.Get("services").Get(name).Get("extends"), section(service, "extends")
	if delete(service, "extends"); target == nil || !c.inTime(at) {
		return service
	}
	if chain = append(chain, s.root.File+":"+name); slices.Contains(chain[:len(chain)-1], chain[len(chain)-1]) {
		c.fault(at, "extends goes in a circle: %s", strings.Join(chain, " → "))
		return service
	}
	if c.extended++; c.extended > maxExtends {
		c.tooLarge(at, "services are extended more than %d times", maxExtends)
		return service
	}
	from := s
	if file := at.Get("file"); file != nil {
		other := c.inBundle(file, s.dir, env)
		if from = c.base(file, other, env); from == nil {
			return service
		}
	}
	baseName, _ := target["service"].(string)
	if section(section(from.model, "services"), baseName) == nil {
		c.fault(at, "%s has no service %q", from.root.File, baseName)
		return service
	}
	base := c.extend(from, baseName, env, chain)
	if c.copied += countValues(base); c.copied > maxCopied {
		c.tooLarge(at, "extends copies more than %d values", maxCopied)
		return service
	}
	for _, keys := range s.resets {
		if len(keys) > 2 && keys[0] == "services" && keys[1] == name {
			remove(base, keys[2:])
		}
	}
	merged := c.merge(at, dict{"services": dict{name: base}}, dict{"services": dict{name: service}})
	return section(section(merged, "services"), name)
}

// base reads a file that services extend, once.
func (c *composing) base(at *input.Node, name string, env map[string]string) *source {
	key := strings.Join(append(slices.Clone(c.including), name), "\n") // an included file has vars of its own
	s, read := c.bases[key]
	if !read {
		s = c.read(at, name, path.Dir(name), env)
		c.bases[key] = s
	}
	return s
}

func clone(value any) any {
	switch v := value.(type) {
	case dict:
		copied := make(dict, len(v))
		for key, item := range v {
			copied[key] = clone(item)
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = clone(item)
		}
		return copied
	}
	return value
}

func countValues(value any) int {
	count := 1
	switch v := value.(type) {
	case dict:
		for _, item := range v {
			count += countValues(item)
		}
	case []any:
		for _, item := range v {
			count += countValues(item)
		}
	}
	return count
}

func isRelative(name string) bool { return !path.IsAbs(name) && !strings.HasPrefix(name, "~") }

// rebase makes the relative paths of a file in dir start from the bundle's top.
func rebase(model dict, dir string) {
	moved := func(value any) any {
		if name, ok := value.(string); ok && isRelative(name) {
			return path.Join(dir, name)
		}
		return value
	}
	move := func(owner any, key string) {
		if entry, _ := owner.(dict); entry[key] != nil && (key != "source" || entry["type"] == "bind") {
			entry[key] = moved(entry[key])
		}
	}
	for name := range section(model, "services") {
		service := section(section(model, "services"), name)
		for field, key := range map[string]string{"volumes": "source", "env_file": "path"} {
			entries, _ := service[field].([]any)
			for _, entry := range entries {
				move(entry, key)
			}
		}
		if build := section(service, "build"); build != nil {
			if build["context"] == nil && service["extends"] == nil && dir != "." {
				build["context"] = "."
			}
			move(build, "context")
		}
		labelFiles, _ := service["label_file"].([]any)
		for i, file := range labelFiles {
			labelFiles[i] = moved(file)
		}
	}
	for _, kind := range []string{"configs", "secrets"} {
		for _, entry := range section(model, kind) {
			move(entry, "file")
		}
	}
}
