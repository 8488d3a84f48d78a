package screen

import (
	"fmt"
	"strings"
)

const (
	eraseLineEnd = "\x1b[K"
	eraseBelow   = "\x1b[J"
)

// Canvas draws each frame over the one before. It sets no mode, so a killed process leaves the terminal sound.
type Canvas struct {
	Screen
	drawn []Line
}

// Draw cuts the lines to the screen's width. Only the last frame may be taller than the screen.
func (c *Canvas) Draw(lines []Line) {
	columns, _ := c.Size()
	var frame strings.Builder
	frame.WriteString("\r")
	if up := c.rowsDrawn(columns); up > 0 {
		fmt.Fprintf(&frame, "\x1b[%dA", up)
	}
	c.drawn = c.drawn[:0]
	for _, line := range lines {
		line = line.Cut(max(1, columns-1)) // in the last column, erasing would take a character with it
		c.drawn = append(c.drawn, line)
		frame.WriteString(line.Render(c.Colour) + eraseLineEnd + "\n")
	}
	_ = c.write(frame.String() + eraseBelow) // the work goes on without its picture
}

// rowsDrawn allows for a window that has narrowed since, and wrapped the frame.
func (c *Canvas) rowsDrawn(columns int) (rows int) {
	for _, line := range c.drawn {
		rows += max(1, (line.Width()+columns-1)/columns)
	}
	return rows
}
