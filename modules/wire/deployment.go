package wire

import (
	"encoding/json"
	"time"

	"shc/modules/platform/errs"
)

// Deployment is one run of a step tree against a stack.
type Deployment struct {
	ID          string      `json:"id"`
	Kind        string      `json:"kind" enum:"install,upgrade,rollback,uninstall,stop,start,restart,down,heal,backup,restore,job,workflow"`
	Task        string      `json:"task,omitempty" doc:"The name of the job or the workflow."`
	Status      string      `json:"status" enum:"queued,running,pending,succeeded,failed,cancelled" doc:"It is pending while it waits for a node."`
	SilentNode  string      `json:"silent_node,omitempty" doc:"The node that it has waited for so long that it may be deleted."`
	Tenant      string      `json:"tenant"`
	Environment string      `json:"environment"`
	Stack       string      `json:"stack"`
	Revision    int         `json:"revision" doc:"0 until the deployment has been planned."`
	Commit      string      `json:"commit,omitempty" doc:"What a push deployed."`
	Images      []Image     `json:"images,omitempty" doc:"What an install, upgrade or rollback deploys."`
	Live        bool        `json:"live" doc:"Whether this is the newest install, upgrade or rollback that succeeded, of a stack that is not down."`
	Rollback    string      `json:"rollback" enum:"none,done,skipped,stuck"`
	RollingBack bool        `json:"rolling_back,omitempty" doc:"The clean-up has begun and not ended."`
	Flags       []string    `json:"flags,omitempty" doc:"The rollback flags that were raised."`
	Actor       string      `json:"actor"`
	Error       *errs.Error `json:"error,omitempty"`
	Progress    float64     `json:"progress" doc:"From 0 to 1, with every action weighted equally."`
	URLs        []string    `json:"urls,omitempty" doc:"Where a live deployment's stack answers."`
	CreatedAt   time.Time   `json:"created_at"`
	FinishedAt  *time.Time  `json:"finished_at,omitempty"`
	Steps       []Step      `json:"steps,omitempty" doc:"The tree. Lists leave it out."`
}

// Image is what one service runs.
type Image struct {
	Service string `json:"service"`
	Image   string `json:"image"`
	Digest  string `json:"digest,omitempty" doc:"The registry's digest, or the id of an image that only the node has."`
}

// Finished reports whether the deployment and its clean-up have ended.
func (d *Deployment) Finished() bool { return d.FinishedAt != nil }

// Step is a block or an action of a deployment's tree.
type Step struct {
	ID         int             `json:"id" doc:"Unique in the deployment; 0 is the root."`
	Kind       string          `json:"kind" doc:"A block (sequence, parallel, try, dag, graph, tidy) or the name of an action."`
	Label      string          `json:"label"`
	Phase      string          `json:"phase,omitempty" enum:"try,catch,finally"`
	Flag       string          `json:"flag,omitempty" doc:"The rollback flag that this block raises."`
	Status     string          `json:"status" enum:"pending,running,succeeded,failed,skipped,cancelled"`
	Reason     string          `json:"reason,omitempty" doc:"Why it was skipped or cancelled, or which step failed a block."`
	Error      *errs.Error     `json:"error,omitempty"`
	StartedAt  *time.Time      `json:"started_at,omitempty"`
	FinishedAt *time.Time      `json:"finished_at,omitempty"`
	Deadline   *time.Time      `json:"deadline,omitempty"`
	Progress   *Progress       `json:"progress,omitempty"`
	Parts      []Part          `json:"parts,omitempty" doc:"Sub-steps: the layers of a pull, or the resources applied."`
	Options    json.RawMessage `json:"options,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	Undo       *Undo           `json:"undo,omitempty"`
	Steps      []Step          `json:"steps,omitempty"`
}

// Progress is how far a step has come.
type Progress struct {
	Done  int64  `json:"done"`
	Total int64  `json:"total" doc:"0 when unknown."`
	Unit  string `json:"unit,omitempty"`
	Text  string `json:"text,omitempty"`
}

// BuildPart starts the name of a Part that is a build, whose log is its step's.
const BuildPart = "build "

// Part is a sub-step.
type Part struct {
	Name      string `json:"name"`
	Result    string `json:"result" doc:"Such as downloading, pulled, created or unchanged."`
	Done      int64  `json:"done,omitempty"`
	Total     int64  `json:"total,omitempty"`
	Condition bool   `json:"condition,omitempty" doc:"It is one thing that a wait is for. Its name is REPLICA: CONDITION, and its result waiting, passed, failed or skipped."`
}

// Undo is what the clean-up did about a step.
type Undo struct {
	Status string      `json:"status" enum:"running,done,failed,held,not_reversed" doc:"held waits for a failed undo; not_reversed is a hook, or the use of a volume."`
	Order  int         `json:"order" doc:"The clean-up goes from the highest to the lowest."`
	Error  *errs.Error `json:"error,omitempty"`
}

// StepLog is the end of one step's log.
type StepLog struct {
	Step    int    `json:"step"`
	Label   string `json:"label"`
	Text    string `json:"text"`
	Dropped int64  `json:"dropped,omitempty" doc:"How many earlier bytes were dropped."`
	End     int64  `json:"end" doc:"How many bytes the step has logged. As the parameter from, it gets only what follows."`
}

// Leftover is the output of a step that went on without something that it should have removed.
type Leftover struct {
	Left string `json:"left"`
}
