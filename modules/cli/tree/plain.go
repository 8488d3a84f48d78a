package tree

import (
	"fmt"
	"slices"
	"time"

	"shc/modules/cli/screen"
	"shc/modules/narrate"
	"shc/modules/wire"
)

// plain prints each change once, for logs and pipes.
type plain struct {
	screen screen.Screen
	said   map[string]bool
}

// change is one line. Two steps may share a label, so the step's id is part of what makes it new.
type change struct {
	step int
	at   time.Time
	text string
}

func (p *plain) Notice(text string)      { p.screen.Say(screen.Text(text)) }
func (p *plain) Log(lines []screen.Line) { p.screen.Say(lines...) }

func (p *plain) Close() {}

func (p *plain) Show(d wire.Deployment) {
	var lines []screen.Line
	for _, c := range changes(d) {
		if key := fmt.Sprint(c.step, " ", c.text); !p.said[key] {
			p.said[key], lines = true, append(lines, screen.Text(c.text))
		}
	}
	p.screen.Say(lines...)
}

func changes(d wire.Deployment) []change {
	var forward, undoing []change
	for step := range narrate.Actions(d.Steps) {
		forward = append(forward, changesOf(step)...)
		if step.Undo != nil && step.Undo.Status == running {
			undoing = append(undoing, entry(step, nil, "undoing", ""))
		}
	}
	slices.SortStableFunc(forward, func(a, b change) int { return a.at.Compare(b.at) })
	title := d.Kind + " " + d.Stack + ": "
	all := slices.Concat([]change{{text: title + "deployment " + d.ID}}, forward, undoing)
	if d.Status == "queued" {
		all = append(all, change{text: title + "queued behind the tenant's other deployments"})
	} else if d.Finished() {
		all = append(all, change{text: title + narrate.Status(d) + " in " + narrate.Took(&d.CreatedAt, d.FinishedAt, time.Time{})})
	}
	return all
}

func changesOf(step wire.Step) (found []change) {
	if step.Status == running {
		found = append(found, entry(step, step.StartedAt, running, ""))
	}
	for _, part := range step.Parts {
		if !part.Condition {
			found = append(found, entry(step, step.StartedAt, "", ": "+part.Name+" "+part.Result))
		}
	}
	if step.Status == running || step.Status == pending {
		return found
	}
	var rest string
	if step.StartedAt != nil && step.FinishedAt != nil {
		rest = " (" + narrate.Took(step.StartedAt, step.FinishedAt, time.Time{}) + ")"
	}
	if reason := narrate.Why(step); reason != "" {
		rest += ": " + reason
	}
	return append(found, entry(step, step.FinishedAt, step.Status, rest))
}

func entry(step wire.Step, at *time.Time, word, rest string) change {
	if at == nil {
		at = new(time.Now())
	}
	return change{step.ID, *at, fmt.Sprintf("  %-9s  %s%s", word, label(step), rest)}
}
