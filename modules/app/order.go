package app

import (
	"shc/modules/wire"
)

// Order is a change as it was asked for. One that has to wait is stored sealed, so its JSON is a stored format.
type Order struct {
	Caller `json:"caller"`
	Kind   string `json:"kind"`
	// Name is the stack's. An install may leave it to the app.
	Name string `json:"name"`
	// Request is that of an install or an upgrade.
	Request  wire.UpgradeRequest  `json:"request,omitzero"`
	Rollback wire.RollbackRequest `json:"rollback,omitzero"`
	Removal  wire.Removal         `json:"removal,omitzero"`
	Deploy   *Deploy              `json:"deploy,omitempty"`
	Backup   wire.BackupChoices   `json:"backup,omitzero"`
	Restore  *Restore             `json:"restore,omitempty"`
	// Task is the job or the workflow to run.
	Task string `json:"task,omitempty"`
	// Adds marks an upgrade that was asked for as the install of a VApp.
	Adds bool `json:"adds,omitempty"`
	// Moves marks an upgrade that only takes the stack off the nodes that are drained or removed.
	Moves bool `json:"moves,omitempty"`
	// Heals is the node of a heal. Earlier releases stored such an order as a start.
	Heals string `json:"revives,omitempty"`
	// Live is the deployment whose deletion takes the stack down.
	Live    string `json:"live,omitempty"`
	Timeout string `json:"timeout,omitempty"`
	// Expected is the revision that the stack must have, or 0.
	Expected       int    `json:"expected,omitempty"`
	IdempotencyKey string `json:"-"`

	// run is the deployment's id, and stackID that of its stack once that is known.
	run, stackID string
	// holder says that the deployment has the stack's lock. pulled has the digests that it has fetched.
	holder bool
	pulled map[string]string
	// nodes are those that its plan depends on. picked says that shc chose some, and might choose others.
	nodes  []string
	picked bool
	// saved is the backup of a restore, once that has been opened.
	saved *Saved
	// dry says that only its plan is wanted.
	dry bool
}
