package spec

// The ways to keep a stack's data still while it is copied.
const (
	ByHooks = "hooks"
	ByPause = "pause"
	ByStop  = "stop"
	// AtRest is for a stack that is not running, or has no volume.
	AtRest = "none"
)

// Backup is how an app wants to be backed up.
type Backup struct {
	Consistency string `json:"consistency,omitempty"`
	// Copies has, for a volume, the one in which PreBackup leaves the copy to take in its place.
	Copies map[string]string `json:"copies,omitempty"`
}

// HoldsCopy reports whether the volume is only where PreBackup leaves another's copy.
func (b Backup) HoldsCopy(volume string) bool {
	for _, name := range b.Copies {
		if name == volume {
			return true
		}
	}
	return false
}
