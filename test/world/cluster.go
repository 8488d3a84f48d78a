package world

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"shc/modules/wire"
)

// LANRegistry is a registry that every engine of the cluster reaches. It needs RegistryUser's login.
const LANRegistry = OnLAN + ":5002"

// Worker is another machine with an engine of its own, in the swarm that the world's engine manages.
type Worker struct {
	Machine
	Name   string
	engine *exec.Cmd
}

// lasting stands in for a test where what is made is to last as long as the world.
type lasting struct{ T }

func (lasting) Cleanup(func()) {}

var workers []*Worker

// Workers makes the world's engine the manager of a swarm of three, and returns the other two. Each has Image.
func Workers(t T) []*Worker {
	t.Helper()
	if workers != nil {
		return workers
	}
	made := []*Worker{{Name: "w1"}, {Name: "w2"}}
	for i, w := range made {
		w.Machine = NewMachine(lasting{t}, w.Name, fmt.Sprint(11+i))
		w.StartEngine(t)
	}
	Docker(t, "swarm", "init", "--advertise-addr", OnLAN)
	Docker(t, "save", "--output", home("image.tar"), Image)
	for _, w := range made {
		w.Docker(t, "swarm", "join", "--advertise-addr", w.Address, "--token", Docker(t, "swarm", "join-token", "-q", "worker"), OnLAN+":2377")
		w.Docker(t, "load", "--input", home("image.tar"))
	}
	workers = made
	AwaitSwarm(t)
	return workers
}

// AwaitSwarm waits until every node is ready.
func AwaitSwarm(t T) {
	t.Helper()
	Await(t, "the swarm's nodes", func() bool { return Docker(t, "node", "ls", "--format", "{{.Status}}") == "Ready\nReady\nReady" })
}

func (w *Worker) socket() string { return "unix://" + home(w.Name, "docker.sock") }

// On returns a program that will run on the machine, with its engine. Unlike `ip netns exec`, nsenter leaves the control groups in sight.
func (w *Worker) On(args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--net=/run/netns/" + w.Name}, args...)...)
	cmd.Env = append(os.Environ(), "DOCKER_HOST="+w.socket())
	return cmd
}

// StartEngine starts the worker's engine, or starts it again.
func (w *Worker) StartEngine(t T) {
	t.Helper()
	must(t, os.MkdirAll(home(w.Name), 0o755))
	script := `hostname "$0" && mount -t tmpfs tmpfs /run && exec "$@"`
	w.engine = w.On(append([]string{"unshare", "--uts", "--mount", "sh", "-c", script, w.Name}, engineCommand(w.Name)...)...)
	must(t, startDaemon(w.engine, w.answers))
}

func (w *Worker) answers() bool { return w.On("docker", "version").Run() == nil }

// StopEngine stops the engine as a reboot would, with its containers.
func (w *Worker) StopEngine(t T) {
	t.Helper()
	endEngine(t, w.engine, syscall.SIGTERM)
}

// Docker runs the engine's own client on the worker.
func (w *Worker) Docker(t T, args ...string) string {
	t.Helper()
	text, err := output(w.On(append([]string{"docker"}, args...)...))
	must(t, err)
	return text
}

// Agent is an `shc agent` process.
type Agent struct {
	*Worker
	DataDir string
	process *exec.Cmd
	ended   chan struct{}
}

// Launch starts the agent with the flags, and does not wait for it.
func (a *Agent) Launch(t T, flags ...string) *Agent {
	t.Helper()
	if a.DataDir == "" {
		a.DataDir = Folder(t, "agent", nil)
	}
	log, err := os.OpenFile(a.DataDir+".log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(t, err)
	defer log.Close()
	process, ended := a.On(append([]string{Program("shc"), "agent", "--data-dir", a.DataDir}, flags...)...), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	must(t, process.Start())
	a.process, a.ended = process, ended
	go func() { _ = process.Wait(); close(ended) }()
	t.Cleanup(a.Kill)
	return a
}

// Kill ends the agent, if it runs.
func (a *Agent) Kill() {
	_ = a.process.Process.Kill() // it may have ended
	<-a.ended
}

// Ended waits for the agent to end by itself, and returns its log as the error output.
func (a *Agent) Ended(t T) Result {
	t.Helper()
	select {
	case <-a.ended:
	case <-time.After(patience):
		t.Fatalf("the agent on %s did not end", a.Name)
	}
	log, _ := os.ReadFile(a.DataDir + ".log")
	return Result{Stderr: string(log), Code: a.process.ProcessState.ExitCode()}
}

// Join makes the worker a node of the server, and waits until that is so.
func (s *Server) Join(t T, w *Worker, flags ...string) *Agent {
	t.Helper()
	agent := (&Agent{Worker: w}).Launch(t, append([]string{"--join", s.Must(t, "node", "token"), "--name", w.Name}, flags...)...)
	Await(t, w.Name+" to join", func() bool { n := s.Node(t, w.Name); return n.Agent && n.Swarm != "" && n.Status == "ready" })
	return agent
}

// Node returns the node of that name, or the zero Node.
func (s *Server) Node(t T, name string) wire.Node {
	t.Helper()
	for _, n := range Decode[[]wire.Node](t, s.Call(http.MethodGet, "/api/v1/nodes", nil), http.StatusOK) {
		if n.Name == name {
			return n
		}
	}
	return wire.Node{}
}

// OnLAN starts a server that the workers can reach. The test's end removes all that it made, on every engine.
func (s *Server) OnLAN(t T) *Server {
	t.Helper()
	all := Workers(t)
	s.Settle(t)
	s.Listen, s.Public = strings.Replace(s.Listen, "127.0.0.1", OnLAN, 1), true
	t.Cleanup(func() {
		if s.Running() {
			s.Signal(syscall.SIGKILL)
		}
		AwaitSwarm(t)
		ours := "label=shc.instance=" + s.Instance(t)
		for _, kind := range []string{"service", "secret", "config"} {
			if ids := strings.Fields(Docker(t, kind, "ls", "-q", "--filter", ours)); len(ids) > 0 {
				Docker(t, append([]string{kind, "rm"}, ids...)...)
			}
		}
		for _, w := range all {
			Await(t, "the tasks on "+w.Name+" to go", func() bool { return w.Docker(t, "ps", "-aq", "--filter", ours, "--filter", "is-task=true") == "" })
			wipe(t, w.Docker, ours, "scope=local")
			_ = w.On(Program("shc"), "firewall", "--remove", "--table", "shc-"+s.Instance(t)).Run() // it may have had none
		}
		Await(t, "the manager's tasks to go", func() bool { return Docker(t, "ps", "-aq", "--filter", ours, "--filter", "is-task=true") == "" })
		wipeContainers(t, Docker, ours) // else the firewall would load its table again
		Await(t, "Swarm to let go of the overlays, which it does a little after their last container", func() bool {
			ids := strings.Fields(Docker(t, "network", "ls", "-q", "--filter", ours, "--filter", "scope=swarm"))
			return len(ids) == 0 || exec.Command("docker", append([]string{"network", "rm"}, ids...)...).Run() == nil
		})
		wipe(t, Docker, ours, "type=custom")
		_ = exec.Command(Program("shc"), "firewall", "--remove", "--table", "shc-"+s.Instance(t)).Run()
		for id := range strings.FieldsSeq(Docker(t, "node", "ls", "-q")) {
			Docker(t, "node", "update", "--availability", "active", id)
		}
	})
	return s.Start(t)
}

var startLANRegistry = sync.OnceValue(func() error { return servePrivately("lan-registry", LANRegistry) })

// PushToLAN puts a local image into LANRegistry under the name, and returns its reference. No engine keeps that.
func PushToLAN(t T, image, name string) string {
	t.Helper()
	must(t, startLANRegistry())
	ref := LANRegistry + "/" + name
	Docker(t, "login", "--username", RegistryUser, "--password", RegistryPassword, LANRegistry)
	Docker(t, "tag", image, ref)
	Docker(t, "push", ref)
	Docker(t, "rmi", ref)
	Docker(t, "logout", LANRegistry)
	return ref
}

// clusterInventory lists what stacks have in the swarm and on its workers.
func clusterInventory(t T, ours string) (found []string) {
	t.Helper()
	if workers == nil {
		return nil
	}
	for _, kind := range []string{"service", "secret", "config"} {
		for name := range strings.FieldsSeq(Docker(t, kind, "ls", "--format", "{{.Name}}", "--filter", ours, "--filter", "label=shc.stack")) {
			found = append(found, kind+" "+name)
		}
	}
	for _, w := range workers {
		for kind, list := range map[string][]string{
			"container": {"ps", "--all", "--format", "{{.Names}}", "--filter", "is-task=false"},
			"task":      {"ps", "--format", "{{.Names}}", "--filter", "is-task=true"},
			"network":   {"network", "ls", "--format", "{{.Name}}", "--filter", "scope=local"},
			"volume":    {"volume", "ls", "--format", "{{.Name}}"},
		} {
			for name := range strings.FieldsSeq(w.Docker(t, append(list, "--filter", ours, "--filter", "label=shc.stack")...)) {
				found = append(found, kind+" on "+w.Name+" "+name)
			}
		}
	}
	return found
}
