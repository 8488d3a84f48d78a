// Package wire holds the requests and replies of the HTTP API.
package wire

import (
	"fmt"
	"time"

	"shc/modules/platform/errs"
)

// StackRequest asks for a stack. Only the server defaults and validates it.
type StackRequest struct {
	Name    string `json:"name,omitempty" doc:"Defaults to the app's name, else the folder's."`
	App     string `json:"app,omitempty" doc:"An app of the catalogue. Give this or bundle. A VApp is PARENT/CHILD, and is laid over the stack that name gives."`
	Repo    string `json:"repo,omitempty" doc:"NAME, or TENANT/NAME."`
	Version string `json:"version,omitempty" doc:"An exact version, or a constraint such as ^1.2."`
	Bundle  string `json:"bundle,omitempty" doc:"The digest of an uploaded bundle."`
	Folder  string `json:"folder,omitempty" doc:"The name of the bundle's folder; it names an app that has no app.yaml."`

	Vars      map[string]string `json:"vars,omitempty"`
	Secrets   map[string]string `json:"secrets,omitempty" doc:"Vars that take the value of one of the environment's secrets, which each names."`
	Hosts     []string          `json:"hosts,omitzero" doc:"Each is NAME[/PATH][=SERVICE[:PORT]]."`
	Ports     []string          `json:"ports,omitzero" doc:"Each is N/tcp or N/tcp=SERVICE:PORT; udp works too."`
	Scale     map[string]int    `json:"scale,omitempty" doc:"Replicas by service."`
	Images    map[string]string `json:"images,omitempty" doc:"Images by service, in place of those in the compose file."`
	Integrate []string          `json:"integrate,omitempty" maxItems:"100" doc:"Stacks to connect the app's plugs to. Each is STACK[/SOCKET][:PLUG]."`
	Allow     []string          `json:"allow,omitempty" doc:"Grants. Only an operator may give them."`

	Segments        []string          `json:"segments,omitzero" maxItems:"1000" doc:"Segments of virtual networks to join. Each is NETWORK/SEGMENT[=SERVICE]."`
	PlainHosts      []string          `json:"plain_hosts,omitzero" maxItems:"1000" doc:"Host names that get no certificate, and are served over plain HTTP."`
	SecretVars      []string          `json:"secret_vars,omitempty" maxItems:"10000" doc:"Those of vars that are secret, whatever the app says."`
	Env             map[string]string `json:"env,omitempty" doc:"What each ${env:NAME} of the compose files stands for. The values are secret."`
	Files           map[string]string `json:"files,omitempty" doc:"What each ${file:PATH} stands for, by its path from the bundle's top, unless the bundle has it. The contents are secret."`
	Runtime         string            `json:"runtime,omitempty" doc:"compose, the default, or swarm."`
	HA              *bool             `json:"ha,omitempty" doc:"On Swarm, run each stateless service on two nodes at least."`
	Nodes           []string          `json:"nodes,omitempty" maxItems:"100" doc:"The nodes that each get a whole copy; on Swarm, those that replicas may go to."`
	Disk            string            `json:"disk,omitempty" doc:"A size such as 5GiB."`
	StorageProvider string            `json:"storage_provider,omitempty" doc:"local, nfs or shared."`

	Imports map[string]Import `json:"imports,omitempty" maxProperties:"100" doc:"For an install: what fills each named volume, or relative bind such as ./data, before anything starts."`

	SkipPostInstall bool   `json:"skip_post_install,omitempty"`
	NoRollback      bool   `json:"no_rollback,omitempty" doc:"Leave a failed deployment in place, to look at."`
	Timeout         string `json:"timeout,omitempty" doc:"Bounds the whole deployment, such as 10m."`
}

// Import is where a new volume's data comes from. It has one of its fields.
type Import struct {
	Volume string `json:"volume,omitempty" doc:"A Docker volume on the stack's node. For operators only."`
	Folder string `json:"folder,omitempty" doc:"The absolute path of a folder on the stack's node. For operators only."`
	Upload string `json:"upload,omitempty" doc:"The id of an uploaded archive."`
}

func (i Import) String() string {
	switch {
	case i.Volume != "":
		return "Docker volume " + i.Volume
	case i.Folder != "":
		return "folder " + i.Folder
	}
	return fmt.Sprintf("upload %.12s", i.Upload)
}

// UpgradeRequest changes a stack. What it omits is kept: its maps, integrate and allow add to the stack's, and its other lists replace them.
type UpgradeRequest struct {
	StackRequest
	Tag         string   `json:"tag,omitempty" doc:"A new tag for the app's own image: that of its first route's service, else its only one."`
	Pull        bool     `json:"pull,omitempty" doc:"Ask the registries what each image's tag stands for now."`
	Unset       []string `json:"unset,omitempty" doc:"Vars that go back to their defaults."`
	Disconnect  []string `json:"disconnect,omitempty" maxItems:"100" doc:"Plugs, or their providers, to disconnect. Their data is kept."`
	RemoveVApps []string `json:"remove_vapps,omitempty" maxItems:"100" doc:"VApps to take out of the stack. Their data is kept."`
	Clear       []string `json:"clear,omitempty" enum:"hosts,ports,scale,images,allow,nodes,segments" doc:"Fields whose earlier values are dropped."`

	SkipHooks        bool `json:"skip_hooks,omitempty" doc:"Do not run pre_upgrade and post_upgrade."`
	ExpectedRevision int  `json:"expected_revision,omitempty" minimum:"1" doc:"Refuse unless the stack has this revision."`
}

// DeployRequest installs a stack or upgrades it. What an earlier one declared and this one omits is dropped, and what was set by other means stays.
type DeployRequest struct {
	StackRequest
	Replace          bool   `json:"replace,omitempty" doc:"Services that have a writable volume or a host port may be recreated."`
	Service          string `json:"service,omitempty" doc:"Deploy only this service, and drop nothing."`
	Pull             bool   `json:"pull,omitempty" doc:"Ask the registries what each image's tag stands for now, and build again."`
	ExpectedRevision int    `json:"expected_revision,omitempty" minimum:"1" doc:"Refuse unless the stack has this revision."`
}

// RollbackRequest returns a stack to an earlier revision, which it makes anew.
type RollbackRequest struct {
	To               int    `json:"to,omitempty" minimum:"1" doc:"Defaults to the last good revision before the present one."`
	Force            bool   `json:"force,omitempty" doc:"Go back although the app says revert: false."`
	SkipHooks        bool   `json:"skip_hooks,omitempty" doc:"Do not run pre_upgrade and post_upgrade."`
	NoRollback       bool   `json:"no_rollback,omitempty" doc:"Leave a failed deployment in place, to look at."`
	Timeout          string `json:"timeout,omitempty" doc:"Bounds the whole deployment, such as 10m."`
	ExpectedRevision int    `json:"expected_revision,omitempty" minimum:"1" doc:"Refuse unless the stack has this revision."`
}

// Removal says how to uninstall a stack. Its fields are query parameters.
type Removal struct {
	Volumes   bool   `query:"volumes" doc:"Also delete the stack's volumes and secrets."`
	SkipHooks bool   `query:"skip_hooks" doc:"Do not run pre_uninstall and post_uninstall, and go on if a provider's disconnect or purge fails."`
	Timeout   string `query:"timeout" doc:"Bounds the whole deployment, such as 10m."`
}

// Stack is an installed app.
type Stack struct {
	Name        string    `json:"name"`
	Tenant      string    `json:"tenant"`
	Environment string    `json:"environment"`
	Status      string    `json:"status" enum:"created,running,degraded,split,stopped,down,failed"`
	Revision    int       `json:"revision"`
	App         string    `json:"app"`
	Version     string    `json:"version"`
	Listed      bool      `json:"listed,omitempty" doc:"The app is from the catalogue, and not from a folder."`
	Repo        string    `json:"repo,omitempty" doc:"The repo that a listed app came from."`
	Upgrade     string    `json:"upgrade,omitempty" doc:"A higher version, which an upgrade to latest would take."`
	VApps       []VApp    `json:"vapps,omitempty"`
	Sockets     []Socket  `json:"sockets,omitempty"`
	Runtime     string    `json:"runtime"`
	Node        string    `json:"node" doc:"The first of nodes."`
	Nodes       []string  `json:"nodes" doc:"Each has a whole copy. On Swarm, the one with the stack's volumes and hooks."`
	Storage     string    `json:"storage_provider,omitempty" doc:"Lists leave this out."`
	Services    []Service `json:"services"`
	URLs        []string  `json:"urls"`
	TLS         []HostTLS `json:"tls" doc:"What each host has for HTTPS. It is empty where the gateway serves none."`
	Ports       []string  `json:"ports" doc:"The node's ports that the stack holds, such as 5432/tcp."`
	CreatedBy   string    `json:"created_by"`
	CreatedAt   time.Time `json:"created_at"`

	Vars         map[string]string `json:"vars,omitempty" doc:"Secrets are masked. Lists leave this out."`
	Integrations []Integration     `json:"integrations,omitempty" doc:"Those of its plugs and its sockets. Lists leave this out."`
}

// VApp is an app that is laid over a stack's own.
type VApp struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Upgrade string `json:"upgrade,omitempty" doc:"A higher version in the catalogue."`
}

// Service is one service of a stack, as the engine reports it.
type Service struct {
	Name       string      `json:"name"`
	Image      string      `json:"image"`
	Replicas   int         `json:"replicas"`
	Running    int         `json:"running"`
	Containers []Container `json:"containers"`
}

// Container is one replica.
type Container struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Replica int    `json:"replica"`
	Node    string `json:"node,omitempty"`
	State   string `json:"state" doc:"The engine's state, such as running or exited."`
	Status  string `json:"status" doc:"The engine's sentence, such as Up 2 minutes (healthy)."`
}

// Bundle is an uploaded app folder.
type Bundle struct {
	Digest string `json:"digest"`
}

// Upload is an archive of data, for an Import.
type Upload struct {
	ID string `json:"id" doc:"The SHA-256 of its bytes."`
}

// Volume is a stack's volume, in use or kept after an uninstall.
type Volume struct {
	Stack      string    `json:"stack"`
	Name       string    `json:"name"`
	App        string    `json:"app"`
	EngineName string    `json:"engine_name"`
	Node       string    `json:"node,omitempty" doc:"Empty for one that its provider keeps for every node."`
	Provider   string    `json:"provider"`
	Status     string    `json:"status" enum:"in use,kept"`
	CreatedAt  time.Time `json:"created_at"`
}

// LogQuery selects container logs. Its fields are query parameters.
type LogQuery struct {
	Service string `query:"service" doc:"Only this service."`
	Follow  bool   `query:"follow"`
	Tail    int    `query:"tail" minimum:"0" doc:"Only the last lines of each container; 0 gives all."`
}

// LogLine is one line of the logs reply, which is a JSON object a line.
type LogLine struct {
	Time    time.Time `json:"time"`
	Service string    `json:"service"`
	Replica int       `json:"replica"`
	Node    string    `json:"node,omitempty"`
	Stream  string    `json:"stream" enum:"stdout,stderr"`
	Text    string    `json:"text"`
	// Error ends a reply that broke off.
	Error *errs.Error `json:"error,omitempty"`
}

// ExecRequest is the first JSON value in the body of an exec call. ExecInput values may follow it
// while the reply streams; the end of the body ends the command's input.
type ExecRequest struct {
	Service string    `json:"service"`
	Replica int       `json:"replica,omitempty" doc:"Defaults to the first that runs."`
	Node    string    `json:"node,omitempty" doc:"Chooses among the copies of a stack on several nodes."`
	Command []string  `json:"command"`
	TTY     *Terminal `json:"tty,omitempty"`
}

// Terminal is the size of a terminal.
type Terminal struct {
	Rows    uint `json:"rows"`
	Columns uint `json:"columns"`
}

// ExecInput carries input, or a new terminal size.
type ExecInput struct {
	Stdin  []byte    `json:"stdin,omitempty"`
	Resize *Terminal `json:"resize,omitempty"`
}

// ExecOutput is one line of an exec reply. The last has ExitCode or Error.
type ExecOutput struct {
	Stdout   []byte      `json:"stdout,omitempty"`
	Stderr   []byte      `json:"stderr,omitempty"`
	ExitCode *int        `json:"exit_code,omitempty"`
	Error    *errs.Error `json:"error,omitempty"`
}
