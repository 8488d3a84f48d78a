package cli

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

func (s *session) typing() bool {
	_, terminal := screen.Descriptor(s.in)
	return terminal
}

// readSecret asks on a terminal, without showing what is typed. Otherwise it takes standard input.
func (s *session) readSecret(what string) (string, error) {
	var content []byte
	var err error
	if keyboard, terminal := screen.Descriptor(s.in); terminal {
		fmt.Fprintf(s.err, "Enter %s: ", screen.Clean(what))
		content, err = term.ReadPassword(keyboard)
		fmt.Fprintln(s.err)
	} else {
		content, err = io.ReadAll(io.LimitReader(s.in, input.MaxBytes+1))
	}
	if err != nil {
		return "", err
	}
	decoded, faults := input.Text("standard input", content)
	if faults != nil {
		return "", errs.BadRequest.Faults("cannot read "+what, faults)
	}
	return s.secretIn(what, string(decoded))
}

// secretIn drops the line ending and blank lines that echo and editors add to one line.
func (s *session) secretIn(what, text string) (string, error) {
	if line, rest, _ := strings.Cut(text, "\n"); strings.TrimSpace(rest) == "" {
		if text = strings.TrimSuffix(line, "\r"); text != strings.TrimSpace(text) {
			fmt.Fprintf(s.err, "Note: %s starts or ends with a space, which is kept.\n", screen.Clean(what))
		}
	}
	if text == "" {
		return "", errs.BadRequest.Newf("%s is empty", what).Hint("type it, or give it on standard input")
	}
	return text, nil
}

// readNewPassword has one that is typed confirmed.
func (s *session) readNewPassword() (string, error) {
	password, err := s.readSecret("the new password")
	if err != nil || !s.typing() {
		return password, err
	}
	again, err := s.readSecret("it again")
	if err == nil && again != password {
		err = errs.BadRequest.Newf("the two passwords differ").Hint("run it again, and type the same one twice")
	}
	return password, err
}

// readPasswordChange takes two lines from standard input, or asks.
func (s *session) readPasswordChange() (current, next string, err error) {
	if current, err = s.readSecret("your present password"); err != nil {
		return "", "", err
	}
	if s.typing() {
		next, err = s.readNewPassword()
		return current, next, err
	}
	lines := strings.FieldsFunc(current, func(c rune) bool { return c == '\n' || c == '\r' })
	if len(lines) != 2 {
		return "", "", errs.BadRequest.Newf("standard input must hold two lines: your present password, then the new one")
	}
	return lines[0], lines[1], nil
}
