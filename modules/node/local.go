package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"

	"github.com/vishvananda/netlink"

	"shc/modules/placement"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

const scratchDir = "scratch"

// Local is the machine that this process runs on.
type Local struct {
	engine   *docker.Client
	instance string
	dataDir  string
	facts    placement.Node

	importing sync.Mutex
}

// OpenLocal readies the node's folders in dataDir, an absolute path.
func OpenLocal(ctx context.Context, engine *docker.Client, instance, dataDir string) (*Local, error) {
	info, err := engine.Info(ctx)
	if err != nil {
		return nil, err
	}
	l := &Local{engine: engine, instance: instance, dataDir: dataDir, facts: placement.Node{
		Name: LocalName, OS: info.OS, Arch: info.Arch, Labels: info.Labels,
		Size: placement.Resources{CPU: int64(info.CPUs) * 1000, Memory: info.Memory},
	}}
	// A killed server leaves its commands' folders behind.
	return l, errors.Join(l.RemoveFiles(scratchDir), l.WriteFiles(scratchDir, nil), l.WriteFiles(spec.RoleGateway, nil), l.WriteFiles(spec.RoleFirewall, nil))
}

// Describe returns what the engine said of the machine when the server started.
func (l *Local) Describe() placement.Node { return l.facts }

// Instance names the installation.
func (l *Local) Instance() string { return l.instance }

// Labels returns the installation's and the environment's labels.
func (l *Local) Labels(scope spec.Scope) docker.Labels {
	return docker.Labels{spec.LabelInstance: l.instance, spec.LabelTenant: scope.Tenant, spec.LabelEnvironment: scope.Environment}
}

// Engine returns the node's engine.
func (l *Local) Engine() *docker.Client { return l.engine }

// Dial opens a TCP connection from the node.
func (l *Local) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Routes returns the node's IPv4 routes, without the default route and the halves of it that VPNs add.
func (l *Local) Routes() ([]netip.Prefix, error) {
	routes, err := netlink.RouteList(nil, netlink.FAMILY_V4)
	// An interrupted dump may miss a route that is just being added; the engine catches those overlaps.
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return nil, fmt.Errorf("list the node's routes: %w", err)
	}
	var prefixes []netip.Prefix
	for _, route := range routes {
		if prefix, err := netip.ParsePrefix(route.Dst.String()); err == nil && prefix.Bits() >= 8 {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes, nil
}

// WriteFiles makes the folder and writes the files in it, for the server's user alone.
func (l *Local) WriteFiles(dir string, files []spec.File) error {
	dir = filepath.Join(l.dataDir, dir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if file.Dir {
			err = root.MkdirAll(file.Path, 0o700)
		} else if err = root.MkdirAll(filepath.Dir(file.Path), 0o700); err == nil {
			err = root.WriteFile(file.Path, file.Content, fs.FileMode(file.Mode)&0o100|0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether the file exists.
func (l *Local) Has(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// RemoveFiles removes each path with what is inside it. Absent counts as removed.
func (l *Local) RemoveFiles(paths ...string) error {
	root, err := os.OpenRoot(l.dataDir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if err := root.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
