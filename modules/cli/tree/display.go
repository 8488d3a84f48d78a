package tree

import (
	"sync"
	"time"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

// Display follows one deployment.
type Display interface {
	Show(wire.Deployment)
	// Notice says something that holds until the next Show.
	Notice(text string)
	// Log prints lines above the tree. It may be called while the others run.
	Log([]screen.Line)
	Close()
}

// Follow returns a live tree where the screen can redraw, else plain lines. It shows first at once.
func Follow(s screen.Screen, first wire.Deployment) Display {
	var display Display = &plain{screen: s, said: map[string]bool{}}
	if s.Redraws {
		display = &live{canvas: screen.Canvas{Screen: s}}
	}
	display.Show(first)
	return display
}

type live struct {
	mu         sync.Mutex
	canvas     screen.Canvas
	deployment wire.Deployment
	notice     string
	next       *time.Timer
	closed     bool
}

func (l *live) Show(d wire.Deployment) { l.update(func() { l.deployment, l.notice = d, "" }) }
func (l *live) Notice(text string)     { l.update(func() { l.notice = text }) }

func (l *live) Log(lines []screen.Line) {
	l.update(func() {
		l.canvas.Draw(nil)
		l.canvas.Say(lines...)
	})
}

func (l *live) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if change(); l.closed || l.deployment.Finished() {
		return
	}
	_, rows := l.canvas.Size()
	var footer []screen.Line
	if l.notice != "" {
		footer = []screen.Line{{screen.Yellow.Of(l.notice)}}
	}
	view := View{Now: time.Now(), Height: max(1, rows-1-len(footer))} // the cursor takes a row
	l.canvas.Draw(append(view.Frame(l.deployment), footer...))
	if l.next == nil {
		l.next = time.AfterFunc(Tick, func() { l.update(func() {}) })
	}
	l.next.Reset(Tick)
}

// Close leaves a last frame, which may scroll.
func (l *live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.canvas.Draw(View{Now: time.Now()}.Frame(l.deployment))
}
