package steps

import (
	"context"
	"encoding/json"
	"fmt"

	"gorm.io/gorm"
)

// Kind is a sort of action, with options of type O. Unfinished runs meet newer servers, so a
// kind whose options change meaning takes a new name.
type Kind[O any] struct {
	Name string
	// Do may be called again after a crash, unless Once is set. It may be nil for a Committed node.
	Do func(context.Context, *Step, O) error
	// Undo is called if Do began, however far it got. It may be called more than once.
	Undo func(context.Context, *Step, O) error
	// Salvage runs when the run has failed, before any undo, to save evidence in the step's log.
	Salvage func(context.Context, *Step, O) error

	// Once makes an interrupted Do fail as "outcome unknown".
	Once bool
	// Irreversible lists the step as not reversed. Its Undo only tidies up.
	Irreversible bool
	// Releases marks an Undo that gives up a name or a reservation. It is held back while another
	// undo is failing, since what is left still uses them.
	Releases bool
	// UndoFirst puts the Undo ahead of all others, which need what it restores.
	UndoFirst bool
	// Patient gives the Undo all the time that it needs, since each retry would start it over.
	Patient bool
}

// ShortfallError is the error of an Undo that has done all that can be done. It is shown, and not retried.
type ShortfallError struct{ error }

// FallShort makes a ShortfallError of err, unless that is nil.
func FallShort(err error) error {
	if err == nil {
		return nil
	}
	return ShortfallError{err}
}

// Maker makes the nodes of one kind.
type Maker[O any] func(label string, options O) Node

type handler func(context.Context, *Step) error

type kind struct {
	do, undo, salvage                       handler
	once, irreversible, releases, undoFirst bool
	patient                                 bool
}

// Define teaches the engine a kind of action. All kinds are defined before Resume.
func Define[O any](e *Engine, k Kind[O]) Maker[O] {
	if _, twice := e.kinds[k.Name]; twice {
		panic("steps: kind defined twice: " + k.Name)
	}
	e.kinds[k.Name] = kind{
		do: withOptions(k.Do), undo: withOptions(k.Undo), salvage: withOptions(k.Salvage),
		once: k.Once, irreversible: k.Irreversible, releases: k.Releases, undoFirst: k.UndoFirst, patient: k.Patient,
	}
	return func(label string, options O) Node {
		node := Node{Kind: k.Name, Label: label, Options: mustJSON(options)}
		if string(node.Options) == "{}" {
			node.Options = nil
		}
		return node
	}
}

func withOptions[O any](act func(context.Context, *Step, O) error) handler {
	if act == nil {
		return nil
	}
	return func(ctx context.Context, s *Step) error {
		var options O
		if s.node.Options != nil {
			if err := json.Unmarshal(s.node.Options, &options); err != nil {
				return fmt.Errorf("read the step's options: %w", err)
			}
		}
		return act(ctx, s, options)
	}
}

// None is the options of a kind that needs none.
type None struct{}

// Ending records what a run's end means for its subject, in the transaction that ends the run.
// It is called again whenever a stuck clean-up has been retried.
type Ending func(tx *gorm.DB, run Run) error

// OnEnd sets the Ending of the runs of one kind.
func (e *Engine) OnEnd(runKind string, ending Ending) { e.endings[runKind] = ending }

// mustJSON is for plain data types, which always encode.
func mustJSON(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
