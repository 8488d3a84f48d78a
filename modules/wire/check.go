package wire

// Verdict is how a check of `shc doctor` ended.
type Verdict string

const (
	CheckPassed Verdict = "ok"
	// CheckWarned does not keep the server from working today.
	CheckWarned Verdict = "warning"
	CheckFailed Verdict = "failed"
	// CheckSkipped needed something that another check found broken.
	CheckSkipped Verdict = "skipped"
)

// Check is one finding of `shc doctor`.
type Check struct {
	Name    string  `json:"name"`
	Status  Verdict `json:"status"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitempty"`
}
