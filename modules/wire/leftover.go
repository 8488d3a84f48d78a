package wire

// The reasons for which something on a node is reported, and not removed.
const (
	// LeftUnknown is a stack of this installation that the database has never heard of.
	LeftUnknown = "unknown"
	// LeftNewer is a stack that runs a newer revision than the database has.
	LeftNewer = "newer"
	// LeftHeld has no owner, and stays only while there are unknown or newer stacks.
	LeftHeld = "held"
	// LeftForeign is a stack that was made under another database: a lost one, or another installation's.
	LeftForeign = "foreign"
	// LeftData are volumes that no stack or kept data has.
	LeftData = "data"
)

// NodeLeftover is what a node has of a stack that the database cannot account for.
type NodeLeftover struct {
	Node        string   `json:"node"`
	Tenant      string   `json:"tenant"`
	Environment string   `json:"environment"`
	Stack       string   `json:"stack"`
	Reason      string   `json:"reason" enum:"unknown,newer,held,foreign,data"`
	Advice      string   `json:"advice" doc:"What the reason means, and what to do"`
	Objects     []string `json:"objects" doc:"Each one's kind and name"`
}
