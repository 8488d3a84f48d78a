package world

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Server is an `shc serve` process with a data directory of its own. Servers share the world's
// engine, and engines below 23 can hang when two remove containers at once, so tests run one at a time.
type Server struct {
	// These may be set before Start.
	Program  string // shc, unless set
	Postgres string // a URL; empty for SQLite
	Flags    []string
	Env      []string
	Public   bool // has the gateway serve on every address, and not only on loopback
	// User runs the server, instead of root.
	User *syscall.Credential
	// From is the loopback address that calls come from.
	From net.IP

	DataDir string
	// Listen is --listen as an http:// URL. URL is where calls go, which differs where that has TLS.
	Listen, URL string
	Token       string
	HTTPPort    int

	tenant, environment string
	// view says that the CLI needs Token.
	view bool

	process *exec.Cmd
	ended   chan struct{}
}

// Serve starts a server on SQLite.
func Serve(t T) *Server {
	t.Helper()
	return new(Server).Start(t)
}

// NoHealing is the flag for a test that looks at a damaged stack.
const NoHealing = "--heal=off"

// ServeUnhealed is like Serve, with NoHealing.
func ServeUnhealed(t T) *Server {
	t.Helper()
	return (&Server{Flags: []string{NoHealing}}).Start(t)
}

// Start starts the server, or starts it again. The test's end removes all that it made.
func (s *Server) Start(t T) *Server {
	t.Helper()
	s.Settle(t)
	log, err := os.OpenFile(s.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer log.Close()
	args := []string{
		"serve", "--data-dir", s.DataDir, "--listen", strings.TrimPrefix(s.Listen, "http://"),
		"--http", fmt.Sprintf("127.0.0.1:%d", s.HTTPPort), "--db", s.Postgres,
	}
	if s.Public {
		args = append(args, "--http", fmt.Sprint(":", s.HTTPPort), "--domain", "localhost")
	}
	process, ended := exec.Command(cmp.Or(s.Program, Program("shc")), append(args, s.Flags...)...), make(chan struct{})
	process.Env, process.Stdout, process.Stderr = slices.Concat(os.Environ(), []string{"GOGC="}, s.Env), log, log // its memory is under test
	if process.SysProcAttr = (&syscall.SysProcAttr{Credential: s.User}); s.User != nil {
		must(t, os.Chown(s.DataDir, int(s.User.Uid), int(s.User.Gid)))
	}
	if err := process.Start(); err != nil {
		t.Fatalf("%v", err)
	}
	s.process, s.ended = process, ended
	go func() { _ = process.Wait(); close(ended) }()
	Await(t, "the server to start", func() bool {
		published, _ := os.ReadFile(filepath.Join(s.DataDir, "server.url")) // it may not be there yet
		s.URL = cmp.Or(strings.TrimSpace(string(published)), s.URL)
		return !s.Running() || s.healthy()
	})
	token, err := os.ReadFile(filepath.Join(s.DataDir, "admin.token"))
	if err != nil || !s.Running() {
		t.Fatalf("the server did not start: %v\n%s", err, s.Log())
	}
	s.Token = strings.TrimSpace(string(token))
	return s
}

// Settle gives the server its directory and ports.
func (s *Server) Settle(t T) *Server {
	t.Helper()
	if s.DataDir == "" {
		s.DataDir, s.URL, s.HTTPPort = Folder(t, "data", nil), fmt.Sprintf("http://127.0.0.1:%d", Port()), Port()
		s.Listen = s.URL
		t.Cleanup(func() { s.remove(t) })
	}
	return s
}

// Restore gives a server that has not started the shc.sql and secret.key in dir. The containers of its stacks stay missing.
func (s *Server) Restore(t T, dir string) *Server {
	t.Helper()
	s.Flags = append(s.Flags, NoHealing, "--keep-deployments=forever", "--keep-logs=forever", "--keep-audit=forever")
	s.Settle(t)
	dump, err := os.ReadFile(filepath.Join(dir, "shc.sql"))
	key, noKey := os.ReadFile(filepath.Join(dir, "secret.key"))
	if err := errors.Join(err, noKey, os.WriteFile(filepath.Join(s.DataDir, "secret.key"), key, 0o600)); err != nil {
		t.Fatalf("%v", err)
	}
	s.Query(t, strings.TrimSpace(string(dump)))
	return s
}

func (s *Server) logPath() string { return s.DataDir + ".log" }

// Log returns all that the server has logged, over every start.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.logPath())
	return string(text)
}

// Running reports whether the process is alive.
func (s *Server) Running() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.process != nil
	}
}

// PID is the id of the server's process.
func (s *Server) PID() int { return s.process.Process.Pid }

// Signal signals the server, waits for its end and returns its exit code.
func (s *Server) Signal(signal syscall.Signal) int {
	_ = s.process.Process.Signal(signal) // it may have ended already
	<-s.ended
	return s.process.ProcessState.ExitCode()
}

func (s *Server) remove(t T) {
	if s.Running() {
		s.Signal(syscall.SIGKILL)
	}
	if t.Failed() {
		lines := strings.SplitAfter(s.Log(), "\n")
		t.Logf("the end of the server's log:\n%s", strings.Join(lines[max(0, len(lines)-30):], ""))
	}
	wipe(t, Docker, "label=shc.instance="+s.Instance(t), "type=custom")
}

// wipe removes what an engine has of an installation.
func wipe(t T, docker func(T, ...string) string, ours, networks string) {
	wipeContainers(t, docker, ours)
	for kind, filter := range map[string]string{"network": networks, "volume": ours} {
		if ids := strings.Fields(docker(t, kind, "ls", "-q", "--filter", ours, "--filter", filter)); len(ids) > 0 {
			docker(t, append([]string{kind, "rm"}, ids...)...)
		}
	}
}

func wipeContainers(t T, docker func(T, ...string) string, ours string) {
	for id := range strings.FieldsSeq(docker(t, "ps", "-aq", "--filter", ours)) {
		docker(t, "rm", "-fv", id)
	}
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Command returns the CLI, set to find this server by its data directory.
func (s *Server) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Program("shc"), args...)
	cmd.Env = append(os.Environ(), "SHC_DATA_DIR="+s.DataDir)
	if s.view {
		cmd.Env = append(cmd.Env, "SHC_URL="+s.URL, "SHC_TOKEN="+s.Token, "SHC_TENANT="+s.tenant, "SHC_ENV="+s.environment)
	}
	return cmd
}

// Run runs the CLI.
func (s *Server) Run(args ...string) Result { return Run(s.Command(args...)) }

// Run runs a command to its end. One that cannot start has the code -1.
func Run(cmd *exec.Cmd) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs the CLI, fails the test unless it succeeds, and returns its output.
func (s *Server) Must(t T, args ...string) string {
	t.Helper()
	result := s.Run(args...)
	if result.Code != 0 {
		t.Fatalf("shc %s: %s", strings.Join(args, " "), result)
	}
	return result.Stdout
}
