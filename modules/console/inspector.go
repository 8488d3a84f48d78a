package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"shc/modules/narrate"
	"shc/modules/wire"
)

// inspector is the side panel of one step.
type inspector struct {
	wire.Step
	Tab, Took       string
	Given, Returned []entry
	Log             wire.StepLog
}

// entry is one member of a step's options or output.
type entry struct{ Name, Text string }

// Long reports whether it needs a block of its own, as rendered YAML does.
func (e entry) Long() bool { return strings.Contains(e.Text, "\n") }

func (inspector) Tabs() []string { return []string{"overview", "options", "output", "log"} }

// PartsHeading says what the step's parts are.
func (i inspector) PartsHeading() string {
	switch {
	case i.Kind == "image.get":
		return "Layer"
	case slices.ContainsFunc(i.Parts, func(part wire.Part) bool { return part.Condition }):
		return "Condition"
	}
	return "Resource"
}

func (v *visit) inspect(deployment string, step wire.Step) (_ *inspector, err error) {
	shown := &inspector{Step: step, Tab: "overview", Took: narrate.Took(step.StartedAt, step.FinishedAt, time.Now()), Given: entriesOf(step.Options), Returned: entriesOf(step.Output)}
	if slices.Contains(shown.Tabs(), v.Value("tab")) {
		shown.Tab = v.Value("tab")
	}
	if shown.Tab == "log" && step.ID > 0 { // to the API, step 0 is every step
		shown.Log, err = v.api.StepLog(v.ctx, deployment, step.ID, 0)
		shown.Log.Text = withoutEscapes(shown.Log.Text)
	}
	return shown, err
}

func entriesOf(object json.RawMessage) (entries []entry) {
	var members map[string]json.RawMessage
	if len(object) > 0 && json.Unmarshal(object, &members) != nil {
		members = map[string]json.RawMessage{"value": object}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var text string
		var indented bytes.Buffer
		if json.Unmarshal(members[name], &text) != nil {
			_ = json.Indent(&indented, members[name], "", "  ") // it has been parsed once
		}
		if text = cmp.Or(text, indented.String()); text != "" {
			entries = append(entries, entry{name, text})
		}
	}
	return entries
}
