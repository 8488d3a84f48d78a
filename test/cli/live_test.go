package cli

import (
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"shc/test/world"
)

// gated is an app that is not ready until open has been called.
func gated(t *testing.T) string {
	return world.Folder(t, "gated", map[string]string{"compose.yaml": `
services:
  web:
    image: ` + world.Image + `
    command: [testapp]
    volumes: ["data:/data"]
    healthcheck: {test: [CMD, ls, /data/open], interval: 1h}
`})
}

func open(t *testing.T, server *world.Server) {
	world.Await(t, "the container to run", func() bool {
		return server.Run("stack", "exec", "gated", "web", "--", "touch", "/data/open").Code == 0
	})
}

func TestOnATerminal(t *testing.T) {
	server := world.Serve(t)
	var id string

	t.Run("the live tree fits, and Ctrl-C stops only the watching", func(t *testing.T) {
		const rows, columns = 7, 60
		term := onTerminal(t, server.Command("install", gated(t)), rows, columns)
		term.await(t, " of 5m")
		frames := term.frames()
		for _, frame := range frames[:len(frames)-1] {
			lines := strings.Split(decoration.ReplaceAllString(cursorUp.ReplaceAllString(frame, ""), ""), "\n")
			for _, line := range lines {
				if len(lines) > rows || utf8.RuneCountInString(line) >= columns {
					t.Fatalf("a frame does not fit:\n%s", strings.Join(lines, "\n"))
				}
			}
		}
		term.press("\x03")
		term.requireExit(130)
		requireMatch(t, term.String(), `\x1b\[32m✓`)
		id = requireMatch(t, term.shown(), `shc deployments watch (\w+)`)[1]
	})

	t.Run("the last frame is all that stays", func(t *testing.T) {
		term := onTerminal(t, server.Command("deployments", "watch", id), 24, 100, "NO_COLOR=1")
		term.await(t, "wait for web")
		open(t, server)
		term.requireExit(0)
		requireMatch(t, term.shown(), `\A✓ install gated  succeeded .*\n(  ✓ .*\n)+\z`)
		if strings.Contains(term.String(), "\x1b[0m") {
			t.Errorf("NO_COLOR was ignored: %q", term.String())
		}
	})

	t.Run("exec has a terminal that follows the window", func(t *testing.T) {
		term := onTerminal(t, server.Command("stack", "exec", "gated", "web", "--", "sh"), 30, 90)
		term.await(t, "# ")
		term.press(`s() { until [ "$(stty size)" = "$1 $2" ]; do :; done; echo "size:$1x$2"; }; s 30 90` + "\r")
		term.await(t, "size:30x90")
		term.resize(40, 120)
		term.press("s 40 120; exit 9\r")
		term.requireExit(9)
		requireMatch(t, term.String(), "size:40x120")
		modes, err := unix.IoctlGetTermios(int(term.keyboard.Fd()), unix.TCGETS)
		if must(t, err); modes.Lflag&unix.ECHO == 0 {
			t.Error("the terminal was left raw")
		}
	})

	t.Run("deleting data asks first", func(t *testing.T) {
		answer := func(word string) *terminal {
			term := onTerminal(t, server.Command("uninstall", "gated", "--volumes"), 24, 80, "TERM=dumb")
			term.await(t, "[y/N]")
			term.press(word + "\r")
			return term
		}
		answer("").requireExit(2)
		term := answer("y")
		term.requireExit(0)
		if strings.Contains(term.String(), "\x1b") {
			t.Errorf("TERM=dumb was ignored: %q", term.String())
		}
		server.RequireInventory(t, nil)
	})
}

func TestStreamsOutlastOrReportARestart(t *testing.T) {
	server := world.Serve(t)
	var progress, logs transcript
	install := server.Command("install", gated(t))
	install.Stderr = &progress
	must(t, install.Start())
	progress.await(t, "wait for web")
	follow := server.Command("stack", "logs", "gated", "-f")
	follow.Stdout, follow.Stderr = &logs, &logs
	must(t, follow.Start())
	logs.await(t, "web-1 | listening on 8080")

	server.Signal(syscall.SIGKILL)
	progress.await(t, "reconnecting")
	if _ = follow.Wait(); follow.ProcessState.ExitCode() != 1 {
		t.Errorf("logs that broke off ended with %s:\n%s", follow.ProcessState, &logs)
	}
	open(t, server.Start(t))
	if err := install.Wait(); err != nil || strings.Count(progress.String(), "succeeded  start web") != 1 {
		t.Errorf("the install ended with %v:\n%s", err, &progress)
	}
}
