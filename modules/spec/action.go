package spec

import (
	"maps"
	"slices"
)

// Hook names a point in a stack's life.
type Hook string

// The hooks that deployments run.
const (
	PreInstall    Hook = "pre_install"
	PostInstall   Hook = "post_install"
	PreUpgrade    Hook = "pre_upgrade"
	PostUpgrade   Hook = "post_upgrade"
	PreUninstall  Hook = "pre_uninstall"
	PostUninstall Hook = "post_uninstall"
)

// SetsVars reports whether the hook runs while a revision is being made, and so may add to it.
func (h Hook) SetsVars() bool { return h != PreUninstall && h != PostUninstall }

// Hooks are an app's actions by hook, with every {job: NAME} already replaced by that job.
type Hooks map[Hook]Action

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
	// Name labels the step: a job's name, or a node's in Nodes.
	Name    string   `json:"name,omitempty"`
	Timeout Duration `json:"timeout,omitempty"`

	// Run is a command's arguments; a string in app.yaml is ["sh", "-c", string].
	// Exactly one of Service, Image, Exec and Host goes with it.
	Run     []string `json:"run,omitempty"`
	Service string   `json:"service,omitempty"`
	Image   string   `json:"image,omitempty"`
	Exec    string   `json:"exec,omitempty"`
	Host    bool     `json:"host,omitempty"`

	Sequence []Action `json:"sequence,omitempty"`
	Parallel []Action `json:"parallel,omitempty"`
	Try      *Action  `json:"try,omitempty"`
	Catch    *Action  `json:"catch,omitempty"`
	Finally  *Action  `json:"finally,omitempty"`
	Nodes    []Action `json:"nodes,omitempty"`
	// Deps names the siblings in Nodes that come first.
	Deps []string `json:"deps,omitempty"`
}

// Commands returns every command in the action, however deeply nested.
func (a Action) Commands() []Action {
	if len(a.Run) > 0 {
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

// Grant is an operator's permission to reach the host, such as "privileged" or "host-path:/srv".
type Grant string

// The grants that are looked for beyond admission.
const (
	HostAccess    Grant = "host-access"
	DriverOptions Grant = "driver-options"
)
