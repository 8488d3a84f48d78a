package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vishvananda/netlink"

	"shc/modules/platform/disk"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

const scratchDir = "scratch"

// A machine with more is taken at its first ones.
const mostAddresses = 64

// Local is the machine that this process runs on.
type Local struct {
	engine  *docker.Client
	dataDir string
	// engineRoot is known once Facts has been called.
	engineRoot string

	importing sync.Mutex
}

// OpenLocal readies the node's folders in dataDir, an absolute path.
func OpenLocal(engine *docker.Client, dataDir string) (*Local, error) {
	l := &Local{engine: engine, dataDir: dataDir}
	// A killed process leaves its commands' folders behind.
	return l, errors.Join(l.RemoveFiles(scratchDir), l.WriteFiles(scratchDir, nil), l.WriteFiles(spec.RoleGateway, nil), l.WriteFiles(spec.RoleFirewall, nil))
}

// Facts describes the machine.
func (l *Local) Facts(ctx context.Context) (Facts, error) {
	info, err := l.engine.Info(ctx)
	addresses, unread := ownAddresses()
	l.engineRoot = info.Root
	return Facts{
		OS: info.OS, Arch: info.Arch, CPU: int64(info.CPUs) * 1000, Memory: info.Memory, Labels: info.Labels, Addresses: addresses,
		DataDir: l.dataDir, User: fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
	}, cmp.Or(err, unread)
}

func ownAddresses() (own []netip.Addr, _ error) {
	interfaces, err := net.Interfaces()
	for _, face := range interfaces {
		if slices.ContainsFunc([]string{"docker", "br-", "shc", "veth"}, func(prefix string) bool { return strings.HasPrefix(face.Name, prefix) }) {
			continue
		}
		addresses, _ := face.Addrs() // it may just have gone
		for _, address := range addresses {
			if prefix, _ := netip.ParsePrefix(address.String()); prefix.Addr().IsGlobalUnicast() {
				own = append(own, prefix.Addr())
			}
		}
	}
	return own[:min(len(own), mostAddresses)], err
}

// Engine returns the node's engine.
func (l *Local) Engine() *docker.Client { return l.engine }

// ready opens a new connection, since a stopping engine still serves those that it has.
func (l *Local) ready(ctx context.Context) error {
	conn, err := l.engine.Dial(ctx)
	if err != nil {
		return err
	}
	return errors.Join(conn.Close(), l.engine.Ping(ctx))
}

// Serves reports whether the engine runs, and is not stopping.
func (l *Local) Serves(ctx context.Context) bool { return l.ready(ctx) == nil }

// EngineSpace measures the engine's filesystem.
func (l *Local) EngineSpace(context.Context) (disk.Space, error) { return disk.SpaceAt(l.engineRoot) }

// Dial opens a TCP connection from the node.
func (l *Local) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Routes returns LocalRoutes.
func (l *Local) Routes() ([]netip.Prefix, error) { return LocalRoutes() }

// LocalRoutes returns this machine's IPv4 routes, without the default route and the halves of it that VPNs add.
func LocalRoutes() ([]netip.Prefix, error) {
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

// Resolve never fails.
func (l *Local) Resolve(_ context.Context, paths []string) ([]Resolved, error) {
	resolved := make([]Resolved, len(paths))
	for i, path := range paths {
		target, _ := filepath.EvalSymlinks(path) // Stat meets the same error
		info, err := os.Stat(path)
		resolved[i] = Resolved{Path: cmp.Or(target, filepath.Clean(path)), NoFolder: !errors.Is(err, fs.ErrPermission) && (err != nil || !info.IsDir())}
	}
	return resolved, nil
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
