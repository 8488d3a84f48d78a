package screen

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Screen is a stream that people read.
type Screen struct {
	io.Writer
	Terminal bool
	// Redraws says that the cursor can be moved.
	Redraws bool
	Colour  bool

	descriptor int
}

// New learns what the stream can show, without asking the terminal anything.
func New(stream io.Writer) Screen {
	descriptor, terminal := Descriptor(stream)
	redraws := terminal && os.Getenv("TERM") != "dumb"
	return Screen{stream, terminal, redraws, redraws && os.Getenv("NO_COLOR") == "", descriptor}
}

// Descriptor returns the file descriptor of a stream that is a terminal.
func Descriptor(stream any) (descriptor int, terminal bool) {
	file, isFile := stream.(*os.File)
	if !isFile {
		return -1, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// Size is 80 by 24 where the terminal does not know its own.
func (s Screen) Size() (columns, rows int) {
	if s.Terminal {
		if columns, rows, err := term.GetSize(s.descriptor); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
	}
	return 80, 24
}

// Print writes the lines in one piece.
func (s Screen) Print(lines ...Line) error { return s.write(Render(lines, s.Colour)) }

// Say prints a remark, whose loss is no reason to fail.
func (s Screen) Say(lines ...Line) { _ = s.Print(lines...) }

// Verbatim writes text unchanged to a program, and cleaned to a terminal.
func (s Screen) Verbatim(text string) error {
	if s.Terminal {
		text = CleanLines(text)
	}
	return s.write(text)
}

func (s Screen) write(text string) error {
	if text == "" {
		return nil
	}
	_, err := io.WriteString(s, text)
	return err
}
