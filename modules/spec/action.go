package spec

import (
	"maps"
	"slices"
	"strings"
)

// Hook says when an action runs: at a point in a stack's life, as a job or a workflow, or for a socket.
type Hook string

// The hooks that deployments run.
const (
	PreInstall    Hook = "pre_install"
	PostInstall   Hook = "post_install"
	PreUpgrade    Hook = "pre_upgrade"
	PostUpgrade   Hook = "post_upgrade"
	PreUninstall  Hook = "pre_uninstall"
	PostUninstall Hook = "post_uninstall"
	PreBackup     Hook = "pre_backup"
	PostBackup    Hook = "post_backup"
	PreRestore    Hook = "pre_restore"
	PostRestore   Hook = "post_restore"
)

// The sections of app.yaml whose actions run by name.
const (
	Jobs      = "jobs"
	Workflows = "workflows"
	Sockets   = "sockets"
)

// The actions of a socket.
const (
	Connect    = "connect"
	Disconnect = "disconnect"
	Purge      = "purge"
	Dump       = "dump"
	Load       = "load"
)

// HookAt returns the Hook of the action under those keys of app.yaml. No key holds a dot.
func HookAt(keys ...string) Hook { return Hook(strings.TrimPrefix(strings.Join(keys, "."), "hooks.")) }

// Keys is the reverse of HookAt.
func (h Hook) Keys() []string {
	if !strings.Contains(string(h), ".") {
		return []string{"hooks", string(h)}
	}
	return strings.Split(string(h), ".")
}

// Section is the hook's first key.
func (h Hook) Section() string { return h.Keys()[0] }

// Name is the hook's last key.
func (h Hook) Name() string { return string(h[strings.LastIndex(string(h), ".")+1:]) }

// SetsVars reports whether the hook runs while a revision is being made, and so may add to it.
func (h Hook) SetsVars() bool {
	return slices.Contains([]Hook{PreInstall, PostInstall, PreUpgrade, PostUpgrade}, h)
}

// Hooks are an app's actions, with every {job: NAME} and {workflow: NAME} already replaced.
type Hooks map[Hook]Action

// Names returns those of the jobs, or of the workflows, in order.
func (h Hooks) Names(section string) (names []string) {
	for _, hook := range slices.Sorted(maps.Keys(h)) {
		if hook.Section() == section {
			names = append(names, hook.Name())
		}
	}
	return names
}

// Commands returns the commands of every hook, in the order of the hooks' names.
func (h Hooks) Commands() []Action {
	var commands []Action
	for _, hook := range slices.Sorted(maps.Keys(h)) {
		commands = append(commands, h[hook].Commands()...)
	}
	return commands
}

// Action is a command, or a block of further actions.
type Action struct {
	// Name labels the step: it is the author's, or that of the job that the action stands for.
	Name    string   `json:"name,omitempty"`
	Timeout Duration `json:"timeout,omitempty"`
	// Job is the job that the action stands for, which never runs beside itself.
	Job string `json:"job,omitempty"`

	// Run is a command's arguments; a string in app.yaml is ["sh", "-c", string].
	// Exactly one of Service, Image, Exec and Host goes with it.
	Run     []string `json:"run,omitempty"`
	Service string   `json:"service,omitempty"`
	Image   string   `json:"image,omitempty"`
	Exec    string   `json:"exec,omitempty"`
	Host    bool     `json:"host,omitempty"`

	// Push is a service whose image goes to a registry, under the name To.
	Push string `json:"push,omitempty"`
	To   string `json:"to,omitempty"`

	Sequence []Action `json:"sequence,omitempty"`
	Parallel []Action `json:"parallel,omitempty"`
	Try      *Action  `json:"try,omitempty"`
	Catch    *Action  `json:"catch,omitempty"`
	Finally  *Action  `json:"finally,omitempty"`
	Nodes    []Action `json:"nodes,omitempty"`
	// Deps names the siblings in Nodes that come first.
	Deps []string `json:"deps,omitempty"`
}

// IsCommand reports whether the action is no block.
func (a Action) IsCommand() bool { return len(a.Run) > 0 || a.Push != "" }

// Commands returns every command in the action, however deeply nested.
func (a Action) Commands() []Action {
	if a.IsCommand() {
		return []Action{a}
	}
	var commands []Action
	for _, block := range [][]Action{a.Sequence, a.Parallel, a.Nodes} {
		for _, child := range block {
			commands = append(commands, child.Commands()...)
		}
	}
	for _, phase := range []*Action{a.Try, a.Catch, a.Finally} {
		if phase != nil {
			commands = append(commands, phase.Commands()...)
		}
	}
	return commands
}

// Map returns a copy of the action, with change applied to each command.
func (a Action) Map(change func(Action) Action) Action {
	if a.IsCommand() {
		return change(a)
	}
	for _, block := range []*[]Action{&a.Sequence, &a.Parallel, &a.Nodes} {
		*block = slices.Clone(*block)
		for i, child := range *block {
			(*block)[i] = child.Map(change)
		}
	}
	for _, phase := range []**Action{&a.Try, &a.Catch, &a.Finally} {
		if *phase != nil {
			*phase = new((*phase).Map(change))
		}
	}
	return a
}

// Grant is an operator's permission to reach the host, such as "privileged" or "host-path:/srv".
type Grant string

// The grants that are looked for beyond admission.
const (
	HostAccess    Grant = "host-access"
	DriverOptions Grant = "driver-options"
)
