package world

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/crypto/bcrypt"
)

// PostgreSQL refuses to run as root.
const nobody = 65534

func postgresCommand(name string, args ...string) *exec.Cmd {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		name = found[len(found)-1]
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

var startPostgres = sync.OnceValue(func() error {
	dir := home("postgres")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Chown(dir, nobody, nobody)); err != nil {
		return err
	}
	if _, err := output(postgresCommand("initdb", "-D", dir, "-U", "shc", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync")); err != nil {
		return err
	}
	return runPostgres()
})

func runPostgres() error {
	return startDaemon(postgresCommand("postgres", "-D", home("postgres"), "-k", home("postgres"), "-h", "127.0.0.1"), func() bool {
		return postgresCommand("pg_isready", "-h", "127.0.0.1", "-U", "shc").Run() == nil
	})
}

// StopPostgres stops it in one of pg_ctl's modes: fast, or immediate for a crash. The test's end starts it, if start has not.
func StopPostgres(t T, mode string) (start func()) {
	t.Helper()
	_, err := output(postgresCommand("pg_ctl", "stop", "-D", home("postgres"), "-m", mode))
	must(t, err)
	start = sync.OnceFunc(func() { must(t, runPostgres()) })
	t.Cleanup(start)
	return start
}

// Postgres returns the URL of a new, empty database.
func Postgres(t T) string {
	t.Helper()
	name := fmt.Sprintf("shc%d", Port())
	err := startPostgres()
	if err == nil {
		_, err = output(postgresCommand("createdb", "-h", "127.0.0.1", "-U", "shc", name))
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return "postgres://shc@127.0.0.1/" + name + "?sslmode=disable"
}

const (
	registryAddress        = "127.0.0.1:5000"
	privateRegistryAddress = "127.0.0.1:5001"
	// RegistryUser and RegistryPassword open PrivateRegistry.
	RegistryUser, RegistryPassword = "puller", "pull-these-images"
)

func serveRegistry(name, address, settings string) error {
	config := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\n%s", home(name), address, settings)
	if err := os.WriteFile(home(name+".yaml"), []byte(config), 0o600); err != nil {
		return err
	}
	return startDaemon(exec.Command("docker-registry", "serve", home(name+".yaml")), func() bool { return Accepts(address) })
}

var startRegistry = sync.OnceValue(func() error { return serveRegistry("registry", registryAddress, "") })

var startPrivateRegistry = sync.OnceValue(func() error { return servePrivately("private-registry", privateRegistryAddress) })

func servePrivately(name, address string) error {
	hash, err := bcrypt.GenerateFromPassword([]byte(RegistryPassword), bcrypt.MinCost)
	if err := errors.Join(err, os.WriteFile(home("htpasswd"), fmt.Appendf(nil, "%s:%s\n", RegistryUser, hash), 0o600)); err != nil {
		return err
	}
	return serveRegistry(name, address, fmt.Sprintf("auth: {htpasswd: {realm: tests, path: %q}}\n", home("htpasswd")))
}

// Registry returns the address of an image registry.
func Registry(t T) string {
	t.Helper()
	must(t, startRegistry())
	return registryAddress
}

// PrivateRegistry returns the address of one that needs a login.
func PrivateRegistry(t T) string {
	t.Helper()
	must(t, startPrivateRegistry())
	return privateRegistryAddress
}

// Accepts reports whether something listens at the address.
func Accepts(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
