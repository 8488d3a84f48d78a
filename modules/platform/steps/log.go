package steps

import (
	"bytes"
	"context"
	"fmt"
	"strings"
)

const (
	// MaxLog is how much of the end of each step's log is kept.
	MaxLog = 256 << 10
	// A longer line is masked in pieces.
	maxLine = 64 << 10
)

// tail keeps the last MaxLog bytes, in whole lines.
type tail struct {
	text    []byte
	dropped int64
}

func (t *tail) add(text string) {
	t.text = append(t.text, text...)
	if excess := len(t.text) - MaxLog; excess > 0 {
		if end := bytes.IndexByte(t.text[excess:len(t.text)-1], '\n'); end >= 0 {
			excess += end + 1
		}
		t.text, t.dropped = t.text[excess:], t.dropped+int64(excess)
	}
}

// Mask hides the run's secrets in text.
func (s *Step) Mask(ctx context.Context, text string) string { return s.run.engine.mask(ctx, s)(text) }

// Logf adds a line to the step's log, with the run's secrets masked.
func (s *Step) Logf(ctx context.Context, format string, args ...any) {
	s.addLog(s.run.engine.mask(ctx, s), fmt.Sprintf(format, args...)+"\n")
}

func (s *Step) addLog(mask func(string) string, lines string) {
	masked := mask(lines)
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.log.add(masked)
	if !s.logHeld {
		s.run.dirtyLogs[s] = true
	}
}

// HoldLog keeps what the step logs out of the database until release, so that MaskLog can come first.
func (s *Step) HoldLog() (release func()) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.logHeld = true
	return func() {
		s.run.mu.Lock()
		defer s.run.mu.Unlock()
		if s.logHeld = false; len(s.log.text) > 0 {
			s.run.dirtyLogs[s] = true
		}
	}
}

// MaskLog hides, in a held log, a secret that has only now become known.
func (s *Step) MaskLog(mask func(string) string) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.log.text = []byte(mask(string(s.log.text)))
}

// LastLines returns the end of the step's log.
func (s *Step) LastLines(count int) string {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	lines := strings.Split(strings.TrimSuffix(string(s.log.text), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// LogWriter feeds a step's log in whole lines, so that a secret split over two writes is still masked.
type LogWriter struct {
	step    *Step
	mask    func(string) string
	partial []byte
}

// Log returns a writer for one stream of output. End it when the stream ends.
func (s *Step) Log(ctx context.Context) *LogWriter {
	return &LogWriter{step: s, mask: s.run.engine.mask(ctx, s)}
}

// Masking has the writer hide secrets that the run does not know of yet.
func (w *LogWriter) Masking(mask func(string) string) *LogWriter {
	known := w.mask
	w.mask = func(text string) string { return mask(known(text)) }
	return w
}

func (w *LogWriter) Write(p []byte) (int, error) {
	w.partial = append(w.partial, p...)
	end := bytes.LastIndexByte(w.partial, '\n') + 1
	if len(w.partial)-end > maxLine {
		end = len(w.partial)
	}
	if end > 0 {
		w.step.addLog(w.mask, string(w.partial[:end]))
		w.partial = append(w.partial[:0], w.partial[end:]...)
	}
	return len(p), nil
}

// End logs a last line that had no line break.
func (w *LogWriter) End() {
	if len(w.partial) > 0 {
		w.step.addLog(w.mask, string(w.partial)+"\n")
		w.partial = nil
	}
}
