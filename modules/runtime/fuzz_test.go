package runtime

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// FuzzLogLines takes the text for a whole stream, and then for one line that the engine has cut into frames.
func FuzzLogLines(f *testing.F) {
	const stamp = "2027-01-02T03:04:05.000000006Z"
	f.Add(stamp+" a\r\n"+stamp+" \nno time\n \n", uint8(40))
	f.Add("a long line", uint8(2))
	f.Fuzz(func(t *testing.T, text string, frame uint8) {
		read := func(before, text string) (lines []string) {
			l := &logLines{emit: func(_ time.Time, line string) error { lines = append(lines, line); return nil }}
			for piece := range slices.Chunk([]byte(text), int(frame)+1) {
				_, _ = l.Write(append([]byte(before), piece...))
			}
			_ = l.flush()
			return lines
		}
		for _, line := range read("", text) {
			if strings.Contains(line, "\n") || len(line) > 2*maxLogLine {
				t.Fatalf("one line is %q", line)
			}
		}
		line := strings.NewReplacer("\n", "", "\r", "").Replace(text[:min(len(text), maxLogLine/2)])
		if got := read(stamp+" ", line+"\n"); !slices.Equal(got, []string{line}) {
			t.Fatalf("%q came as %q", line, got)
		}
	})
}
