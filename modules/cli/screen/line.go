package screen

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Style is the parameter of an ANSI graphics code.
type Style string

const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is safe text in one style.
type Span struct {
	style Style
	text  string
}

// Of cleans the text and gives it the style.
func (s Style) Of(text string) Span { return Span{s, Clean(text)} }

// Line is one row of a screen.
type Line []Span

// Text is a line with no style.
func Text(text string) Line { return Line{Plain.Of(text)} }

// Block returns the lines of text, each after prefix.
func Block(prefix Span, text string) []Line {
	var lines []Line
	for line := range strings.Lines(CleanLines(text)) {
		lines = append(lines, Line{prefix, Span{text: strings.TrimSuffix(line, "\n")}})
	}
	return lines
}

// Add appends text after a gap, unless it is empty.
func (l Line) Add(style Style, text string) Line {
	if text == "" {
		return l
	}
	return append(l, Plain.Of("  "), style.Of(text))
}

// Width counts the terminal's cells, not characters.
func (l Line) Width() int { return displaywidth.String(l.Render(false)) }

// Cut shortens a line that is wider than width, and marks the cut.
func (l Line) Cut(width int) Line {
	if l.Width() <= width {
		return l
	}
	var cut Line
	room := width - 1
	for _, span := range l {
		kept := displaywidth.TruncateString(span.text, room, "")
		cut, room = append(cut, Span{span.style, kept}), room-displaywidth.String(kept)
		if kept != span.text {
			break
		}
	}
	return append(cut, Dim.Of("…"))
}

// Render returns the line without its end.
func (l Line) Render(colour bool) string {
	var text strings.Builder
	for _, span := range l {
		if colour && span.style != Plain {
			text.WriteString("\x1b[" + string(span.style) + "m" + span.text + "\x1b[0m")
		} else {
			text.WriteString(span.text)
		}
	}
	return text.String()
}

// Render returns the lines, each with its end.
func Render(lines []Line, colour bool) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Render(colour) + "\n")
	}
	return text.String()
}
