// Package node is the only way to a machine: its engine, network, files, commands, gateway and firewall.
package node

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/netip"
	"slices"

	"shc/modules/placement"
	"shc/modules/platform/disk"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

// LocalName is the node of the server's own engine.
const LocalName = "local"

// Machine is what can be done on a node, by this process or by its agent.
type Machine interface {
	Engine() *docker.Client
	// SelfImage returns the image of the shc binary, making it if the engine lacks it.
	SelfImage(context.Context) (string, error)
	Dial(ctx context.Context, address string) (net.Conn, error)
	// Routes are the address ranges that the node already reaches.
	Routes() ([]netip.Prefix, error)
	// WriteFiles and RemoveFiles take paths inside the node's data directory.
	WriteFiles(dir string, files []spec.File) error
	RemoveFiles(paths ...string) error
	// Serves reports whether the engine runs, and is not stopping.
	Serves(context.Context) bool
	// EngineSpace measures the filesystem that holds the engine's images and volumes.
	EngineSpace(context.Context) (disk.Space, error)
	// Has reports whether the node has a file, at an absolute path.
	Has(path string) bool
	// Resolve follows the symbolic links in each of the absolute paths.
	Resolve(ctx context.Context, paths []string) ([]Resolved, error)
	Command(context.Context, Command) (Result, error)
	// Control makes a call of the gateway or the firewall.
	Control(ctx context.Context, role, path string, in json.RawMessage) (json.RawMessage, error)
}

// Resolved is where a path leads. One that the node's user may not look at is taken as it was given.
type Resolved struct {
	Path string `json:"path"`
	// NoFolder says that it is known to be missing, or to be something else.
	NoFolder bool `json:"no_folder,omitempty"`
}

// Command is a program to run on the node, in a temporary folder that holds Files.
type Command struct {
	Args  []string
	Env   []string
	Files []spec.File
	Log   io.Writer `json:"-"`
	// OutputVar names the variable that gets the path of a file, whose first MaxOutput bytes are returned.
	OutputVar string
	MaxOutput int64
}

// Result is how a command ended.
type Result struct {
	ExitCode int
	Output   []byte
}

// Facts are what a machine says of itself. Their JSON is a stored format.
type Facts struct {
	OS     string   `json:"os"`
	Arch   string   `json:"arch"`
	CPU    int64    `json:"cpu_millis"`
	Memory int64    `json:"memory"`
	Labels []string `json:"labels,omitempty"`
	// Addresses are those of its own interfaces, apart from its engine's bridges.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// DataDir belongs to User, which is UID:GID.
	DataDir string `json:"data_dir"`
	User    string `json:"user"`
}

// Host is one node, as it was when it was looked up.
type Host struct {
	Machine
	Record
	instance string
	// Present says that it answers.
	Present bool
}

// Describe returns what placement knows of the node.
func (h Host) Describe() placement.Node {
	labels := slices.Concat(h.Facts.Labels, spec.Environ(h.Record.Labels))
	return placement.Node{Name: h.Name, OS: h.Facts.OS, Arch: h.Facts.Arch, Labels: labels, Size: placement.Resources{CPU: h.Facts.CPU, Memory: h.Facts.Memory}}
}

// Instance is the value of spec.LabelInstance on all that this installation makes.
func (h Host) Instance() string { return h.instance }

// Labels returns a new set with the installation's and the environment's labels.
func (h Host) Labels(scope spec.Scope) docker.Labels {
	return docker.Labels{spec.LabelInstance: h.instance, spec.LabelTenant: scope.Tenant, spec.LabelEnvironment: scope.Environment}
}

// Stopped reports whether the operator has said that nothing runs on the node any more, by removing it, or by draining it while it is silent.
func (h Host) Stopped() bool { return h.State == Removed || h.State == Halted }
