package world

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing/fstest"
	"time"
)

// Image holds busybox, and test/cmd/testapp as /bin/testapp. It declares no port, volume or command.
const Image = "shc-test/app:1"

const patience = 2 * time.Minute

func startEngine() error {
	// With the machine's /run, the engine would adopt the machine's containerd.
	for _, setup := range [][]string{{"ip", "link", "set", "lo", "up"}, {"mount", "-t", "tmpfs", "tmpfs", "/run"}} {
		if _, err := output(exec.Command(setup[0], setup[1:]...)); err != nil {
			return err
		}
	}
	socket := "unix://" + home("docker.sock")
	err := errors.Join(os.Setenv("DOCKER_HOST", socket), os.Setenv("DOCKER_CONFIG", home("docker-config")),
		os.WriteFile(home("daemon.json"), []byte(`{"insecure-registries": ["`+LANRegistry+`"]}`), 0o600))
	if err != nil {
		return err
	}
	if err := launchEngine(); err != nil {
		return err
	}
	return importImage()
}

// ownEngine is the process of the world's first engine.
var ownEngine *exec.Cmd

func launchEngine() error {
	args := engineCommand("")
	ownEngine = exec.Command(args[0], args[1:]...)
	return startDaemon(ownEngine, func() bool { return exec.Command("docker", "version").Run() == nil })
}

// engineCommand keeps an engine's state in a folder of the world's, which for the first is the world's own.
func engineCommand(dir string) []string {
	return []string{
		"dockerd", "--config-file", home("daemon.json"), "--data-root", home(dir, "engine"), "--exec-root", home(dir, "exec"), "--pidfile", home(dir, "engine.pid"),
		"--host", "unix://" + home(dir, "docker.sock"), "--exec-opt", "native.cgroupdriver=cgroupfs", "--cgroup-parent", filepath.Join("/", filepath.Base(home()), dir),
	}
}

// startDaemon starts a program that runs until the world ends, and waits until it is ready.
func startDaemon(cmd *exec.Cmd, ready func() bool) error {
	log, err := os.CreateTemp(home(), filepath.Base(cmd.Path)+"-*.log")
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	var ended atomic.Bool
	go func() {
		_ = cmd.Wait()
		ended.Store(true)
		// The log goes with the world, and the tests that then fail can only say that nothing answers.
		if cmd.ProcessState.ExitCode() > 0 {
			text, _ := os.ReadFile(log.Name())
			fmt.Fprintf(os.Stderr, "%s ended with %s. The end of its log:\n%s\n", cmd.Path, cmd.ProcessState, text[max(0, len(text)-8<<10):])
		}
	}()
	if !Holds(func() bool { return ended.Load() || ready() }) || ended.Load() {
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start:\n%s", cmd.Path, text)
	}
	return nil
}

// Holds waits until the condition holds, and reports whether it came to.
func Holds(condition func() bool) bool {
	// A condition may run a program, so a long wait asks less often.
	for began := time.Now(); !condition(); time.Sleep(min(10*time.Millisecond+time.Since(began)/10, 200*time.Millisecond)) {
		if time.Since(began) > patience {
			return false
		}
	}
	return true
}

// Await fails the test unless the condition comes to hold.
func Await(t T, what string, condition func() bool) {
	t.Helper()
	if !Holds(condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

func importImage() error {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	applets, err := output(exec.Command(busybox, "--list"))
	files := fstest.MapFS{"tmp": {Mode: os.ModeDir | os.ModeSticky | 0o777}}
	for applet := range strings.FieldsSeq(applets) {
		files["bin/"+applet] = &fstest.MapFile{Mode: os.ModeSymlink | 0o777, Data: []byte("busybox")}
	}
	for name, source := range map[string]string{"bin/busybox": busybox, "bin/testapp": Program("testapp")} {
		content, readErr := os.ReadFile(source)
		files[name], err = &fstest.MapFile{Mode: 0o755, Data: content}, errors.Join(err, readErr)
	}
	var archive bytes.Buffer
	packer := tar.NewWriter(&archive)
	if err := errors.Join(err, packer.AddFS(files), packer.Close()); err != nil {
		return err
	}
	load := exec.Command("docker", "import", "--change", "ENV PATH=/bin", "-", Image)
	load.Stdin = &archive
	_, err = output(load)
	return err
}

// Docker runs the engine's own client, and returns its output.
func Docker(t T, args ...string) string {
	t.Helper()
	text, err := output(exec.Command("docker", args...))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return text
}

// Derive makes an image of Image: it runs the script, then applies the Dockerfile instructions.
func Derive(t T, ref, script string, instructions ...string) {
	t.Helper()
	id := Docker(t, "create", "--network", "none", Image, "sh", "-ec", script)
	Docker(t, "start", "--attach", id)
	Commit(t, id, ref, instructions...)
}

// Commit turns a container into an image, with the Dockerfile instructions applied.
func Commit(t T, id, ref string, instructions ...string) {
	t.Helper()
	args := []string{"commit"}
	for _, instruction := range instructions {
		args = append(args, "--change", instruction)
	}
	Docker(t, append(args, id, ref)...)
	Docker(t, "rm", id)
}

var lastPort atomic.Int32

// Port returns a port that nothing else in the world has been given.
// The stored samples of releases name ports from 20000 to 20999, where nothing may answer.
func Port() int { return 21000 + int(lastPort.Add(1)) }

// Folder writes the files, whose names may hold slashes, into a new folder of that name.
func Folder(t T, name string, files map[string]string) string {
	t.Helper()
	parent, err := os.MkdirTemp(home(), "folder-")
	dir := filepath.Join(parent, name)
	err = errors.Join(err, os.Chmod(parent, 0o755), os.Mkdir(dir, 0o755))
	for path, content := range files {
		path = filepath.Join(dir, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return dir
}
