// Package node is the only way to a machine: its engine, network, files, commands, gateway and firewall.
package node

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/spec"
	"shc/modules/wire"
)

// LocalName is the node of the server's own engine.
const LocalName = "local"

// Host is one node.
type Host interface {
	Describe() placement.Node
	// Instance is the value of spec.LabelInstance on all that this installation makes.
	Instance() string
	// Labels returns a new set with the installation's and the environment's labels.
	Labels(spec.Scope) docker.Labels

	Engine() *docker.Client
	// SelfImage returns the image of the shc binary, making it if the engine lacks it.
	SelfImage(context.Context) (string, error)

	Dial(ctx context.Context, address string) (net.Conn, error)
	// Routes are the address ranges that the node already reaches.
	Routes() ([]netip.Prefix, error)

	// WriteFiles and RemoveFiles take paths inside the node's data directory.
	WriteFiles(dir string, files []spec.File) error
	RemoveFiles(paths ...string) error
	// Has reports whether the node has a file, at an absolute path.
	Has(path string) bool
	Command(context.Context, Command) (Result, error)

	// Home is the directory that the gateway's or the firewall's container mounts, and the user who owns it.
	Home(role string) (dir, user string)
	Drain(context.Context, wire.Drain) (wire.Drained, error)
	// These three return once what they send is on disk and in force.
	SendTLS(context.Context, wire.TLSTable) error
	SendRoutes(context.Context, wire.RouteTable) error
	SendRules(context.Context, wire.FirewallRules) error
}

// Command is a program to run on the node, in a temporary folder that holds Files.
type Command struct {
	Args  []string
	Env   []string
	Files []spec.File
	Log   io.Writer
	// OutputVar names the variable that gets the path of a file, whose first MaxOutput bytes are returned.
	OutputVar string
	MaxOutput int64
}

// Result is how a command ended.
type Result struct {
	ExitCode int
	Output   []byte
}

// Nodes finds hosts by name.
type Nodes struct{ local Host }

// NewNodes makes the set that holds the server's own node.
func NewNodes(local Host) *Nodes { return &Nodes{local} }

// Host returns the node that a stored row names.
func (n *Nodes) Host(string) Host { return n.local }

// Lock makes other transactions that reserve on the node wait for this one.
func Lock(tx *gorm.DB, name string) error {
	locked := tx.Exec("UPDATE nodes SET name = name WHERE name = ?", name)
	if locked.Error == nil && locked.RowsAffected == 0 {
		return fmt.Errorf("there is no node %q", name)
	}
	return locked.Error
}

type installation struct {
	ID   int
	Name string
}

func (installation) TableName() string { return "installation" }

// Instance returns the name that tells this installation's objects from another's on one engine.
func Instance(ctx context.Context, database *db.DB) (string, error) {
	var row installation
	err := database.Write(ctx, func(tx *gorm.DB) error {
		if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&installation{1, spec.NewID()}).Error; err != nil {
			return err
		}
		return tx.Take(&row).Error
	})
	return row.Name, err
}
