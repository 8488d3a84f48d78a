package steps

import (
	"encoding/json"
	"time"

	"shc/modules/platform/errs"
)

// Status is the state of a run or a step.
type Status string

// The statuses. Only runs are queued, and only steps are skipped. A step is pending before it starts, and a run while it waits for a place.
const (
	Queued    Status = "queued"
	Pending   Status = "pending"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Cancelled Status = "cancelled"
)

// Rollback is how a run's clean-up ended.
type Rollback string

// The ends of a clean-up.
const (
	RollbackNone    Rollback = "none"
	RollbackDone    Rollback = "done"
	RollbackSkipped Rollback = "skipped"
	RollbackStuck   Rollback = "stuck"
)

// UndoStatus is what the clean-up did about one step.
type UndoStatus string

// The undo statuses.
const (
	UndoRunning UndoStatus = "running"
	UndoDone    UndoStatus = "done"
	UndoFailed  UndoStatus = "failed"
	UndoHeld    UndoStatus = "held"
	NotReversed UndoStatus = "not_reversed"
)

// Run is one run of a tree, and a row of the deployments table.
type Run struct {
	ID          string
	Tenant      string
	Environment string
	Actor       string
	Kind        string
	Subject     string
	SubjectID   string
	Revision    int
	// Facts are what the run's maker wants lists to show. They hold no secret.
	Facts string
	// Source names what the run's input was taken from, such as a commit.
	Source string
	// IdempotencyKey is unique in the environment. Fingerprint tells the request that it came with from others.
	IdempotencyKey *string
	Fingerprint    string
	// Line names the runs that take turns with this one. It is the tenant's if empty, as after a restart.
	Line string `gorm:"-"`
	// Task makes the run share its subject with other tasks. Only one run of a task is unfinished at a time.
	Task string
	// LockKey is unique, and set until the run and its clean-up are over: to the subject's id from a
	// change's turn on, and to that with the Task from the start.
	LockKey    *string
	Status     Status
	Rollback   Rollback
	NoRollback bool
	// Error is stored before any undo, so that a resumed run knows to go backwards.
	Error *errs.Error `gorm:"serializer:json"`
	// Awaited is the place that a step has waited for longest.
	Awaited      string
	AwaitedSince *time.Time
	StepCount    int
	Progress     float64
	CreatedAt    time.Time
	FinishedAt   *time.Time
}

// TableName tells GORM where runs are stored.
func (Run) TableName() string { return "deployments" }

// State is what has happened to a step. Its JSON is a stored format.
type State struct {
	Status Status `json:"status"`
	// Order counts actions as they start; 0 means that there is nothing to undo.
	Order        int             `json:"order,omitempty"`
	Reason       string          `json:"reason,omitempty"`
	Error        *errs.Error     `json:"error,omitempty"`
	StartedAt    *time.Time      `json:"started_at,omitempty"`
	FinishedAt   *time.Time      `json:"finished_at,omitempty"`
	Deadline     *time.Time      `json:"deadline,omitempty"`
	Progress     *Progress       `json:"progress,omitempty"`
	Parts        []Part          `json:"parts,omitempty"`
	Output       json.RawMessage `json:"output,omitempty"`
	Saved        json.RawMessage `json:"saved,omitempty"`
	Awaited      string          `json:"awaited,omitempty"`
	AwaitedSince *time.Time      `json:"awaited_since,omitempty"`
	Salvaged     bool            `json:"salvaged,omitempty"`
	Undo         UndoStatus      `json:"undo,omitempty"`
	UndoError    *errs.Error     `json:"undo_error,omitempty"`
}

// Progress is a fraction with a unit and a sentence.
type Progress struct {
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
	Unit  string `json:"unit,omitempty"`
	Text  string `json:"text,omitempty"`
}

// Part is a sub-step that an action reports.
type Part struct {
	Name   string `json:"name"`
	Result string `json:"result"`
	Done   int64  `json:"done,omitempty"`
	Total  int64  `json:"total,omitempty"`
	// Condition marks one of the things that a wait is for.
	Condition bool `json:"condition,omitempty"`
}

// Snapshot is a run and its tree at one moment.
type Snapshot struct {
	Run
	Root  Tree
	Flags []string
}

// Tree is a step and the steps inside it.
type Tree struct {
	Number int
	Node   Node
	State  State
	Steps  []Tree
}

// Log is the end of a step's log.
type Log struct {
	Number  int
	Label   string
	Text    []byte
	Dropped int64
}
