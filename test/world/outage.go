package world

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

func endEngine(t T, engine *exec.Cmd, signal syscall.Signal) {
	t.Helper()
	must(t, engine.Process.Signal(signal))
	Await(t, "an engine to end", func() bool { return engine.Process.Signal(syscall.Signal(0)) != nil })
}

// RestartEngine stops the world's own engine with its containers, as a reboot would, and starts it again.
func RestartEngine(t T) {
	t.Helper()
	endEngine(t, ownEngine, syscall.SIGTERM)
	must(t, launchEngine())
}

// KillEngine has the world's own engine crash. Its containers run on until it starts again, and ends them.
func KillEngine(t T) (start func()) {
	t.Helper()
	endEngine(t, ownEngine, syscall.SIGKILL)
	return func() { must(t, launchEngine()) }
}

// KillEngine has the worker's engine crash. The next one gets the same /run, where it finds the containers that ran on.
func (w *Worker) KillEngine(t T) (start func()) {
	t.Helper()
	enter := []string{"nsenter"}
	var held []*os.File
	for flag, kind := range map[string]string{"--mount": "mnt", "--uts": "uts"} {
		namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/%s", w.engine.Process.Pid, kind))
		must(t, err)
		held, enter = append(held, namespace), append(enter, fmt.Sprintf("%s=/proc/%d/fd/%d", flag, os.Getpid(), namespace.Fd()))
	}
	endEngine(t, w.engine, syscall.SIGKILL)
	return func() {
		w.engine = w.On(append(enter, engineCommand(w.Name)...)...)
		must(t, startDaemon(w.engine, w.answers))
		for _, namespace := range held {
			must(t, namespace.Close())
		}
	}
}

// PullCable cuts the worker off from the server and the swarm, until plug is called.
func (w *Worker) PullCable(t T) (plug func()) {
	t.Helper()
	ip(t, "link set "+w.Name+" nomaster")
	return func() { ip(t, "link set "+w.Name+" master switch") }
}

// Unplug is like PullCable, and the test's end leaves the worker fit for the next.
func (w *Worker) Unplug(t T) (plug func()) {
	t.Helper()
	plug = w.PullCable(t)
	t.Cleanup(func() {
		plug()
		// Swarm may else serve no logs of this node, if the end of its old session came after the start of the new.
		w.StopEngine(t)
		w.StartEngine(t)
	})
	return plug
}

// CutLink has the worker's connections to the server's API reset, and leaves the swarm alone.
func (w *Worker) CutLink(t T, s *Server) (mend func()) {
	t.Helper()
	rule := func(verb string) error {
		_, err := output(w.On("iptables", "--wait", verb, "OUTPUT", "-p", "tcp", "--dport", s.Listen[strings.LastIndex(s.Listen, ":")+1:], "-j", "REJECT", "--reject-with", "tcp-reset"))
		return err
	}
	must(t, rule("-I"))
	mend = sync.OnceFunc(func() { must(t, rule("-D")) })
	t.Cleanup(mend)
	return mend
}
