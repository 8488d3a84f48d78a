package screen

import (
	"cmp"
	"slices"
	"strings"
)

// Table aligns one row for each item under the headings.
func Table[T any](items []T, row func(T) []string, headings ...string) []Line {
	rows := [][]string{headings}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	lines := Columns(rows...)
	lines[0] = Line{Bold.Of(lines[0].Render(false))}
	return lines
}

// Fields aligns pairs of a name and a value, and leaves out those with no value.
func Fields(pairs ...[]string) []Line {
	return Columns(slices.DeleteFunc(pairs, func(pair []string) bool { return pair[1] == "" })...)
}

// Columns aligns rows of equal length. An empty cell shows as a dash, so that awk finds every column.
func Columns(rows ...[]string) []Line {
	if len(rows) == 0 {
		return nil
	}
	lines := make([]Line, len(rows))
	for column := range rows[0] {
		start := 0
		for _, line := range lines {
			start = max(start, line.Width())
		}
		if column > 0 {
			start += 2
		}
		for i, row := range rows {
			lines[i] = append(lines[i], Plain.Of(strings.Repeat(" ", start-lines[i].Width())+cmp.Or(row[column], "-")))
		}
	}
	return lines
}

// Section indents lines under a heading. Without lines it is nothing.
func Section(heading string, lines []Line) []Line {
	if len(lines) == 0 {
		return nil
	}
	section := []Line{{}, {Bold.Of(heading)}}
	for _, line := range lines {
		section = append(section, append(Text("  "), line...))
	}
	return section
}
