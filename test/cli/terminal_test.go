package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"shc/test/world"
)

// transcript collects what a running program writes.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *transcript) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func (r *transcript) await(t *testing.T, words string) {
	t.Helper()
	world.Await(t, fmt.Sprintf("the output %q", words), func() bool { return strings.Contains(r.String(), words) })
}

// terminal is a program on a pseudo-terminal.
type terminal struct {
	transcript
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	drained  chan struct{}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onTerminal(t *testing.T, cmd *exec.Cmd, rows, columns uint16, env ...string) *terminal {
	t.Helper()
	outer, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { outer.Close() })
	must(t, unix.IoctlSetPointerInt(int(outer.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(outer.Fd()), unix.TIOCGPTN)
	must(t, err)
	inner, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	defer inner.Close()

	term := &terminal{t: t, cmd: cmd, keyboard: outer, drained: make(chan struct{})}
	term.resize(rows, columns)
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = inner, inner, inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, cmd.Start())
	go func() { _, _ = io.Copy(term, outer); close(term.drained) }()
	return term
}

func (term *terminal) resize(rows, columns uint16) {
	must(term.t, unix.IoctlSetWinsize(int(term.keyboard.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns}))
}

func (term *terminal) press(keys string) {
	_, err := term.keyboard.WriteString(keys)
	must(term.t, err)
}

func (term *terminal) requireExit(code int) {
	term.t.Helper()
	_ = term.cmd.Wait()
	if <-term.drained; term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("%s, want exit code %d:\n%s", term.cmd.ProcessState, code, term.shown())
	}
}

var (
	cursorUp   = regexp.MustCompile(`^\r\x1b\[(\d+)A`)
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*[mKJ]|\r|\^C`)
)

// frames splits the output where the program finished a drawing.
func (term *terminal) frames() []string { return strings.SplitAfter(term.String(), "\x1b[J") }

// shown replays the frames as a terminal would, and returns what is left on it.
func (term *terminal) shown() string {
	var lines []string
	for _, frame := range term.frames() {
		frame = strings.TrimPrefix(frame, "^C")
		if up := cursorUp.FindStringSubmatch(frame); up != nil {
			rows, _ := strconv.Atoi(up[1])
			lines, frame = lines[:len(lines)-rows], frame[len(up[0]):]
		}
		for line := range strings.Lines(decoration.ReplaceAllString(frame, "")) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

func requireMatch(t *testing.T, text, pattern string) []string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return found
}
