package wire

import "time"

// WebhookPath is under /api/v1, and is followed by a webhook's id.
const WebhookPath = "/webhooks/"

// FollowRequest has a stack follow a git branch. With no source, its webhook only has the stack take its images anew.
type FollowRequest struct {
	Source    string `json:"source,omitempty" maxLength:"4096" doc:"A git URL."`
	Branch    string `json:"branch,omitempty" maxLength:"255" doc:"Defaults to the repository's default branch."`
	Subfolder string `json:"subfolder,omitempty" doc:"The stack's folder in the repository."`
	File      string `json:"file,omitempty" maxLength:"255" doc:"A compose file or an shc.yaml in that folder, in place of the usual one."`
	Replace   bool   `json:"replace,omitempty" doc:"A push may recreate services that have a writable volume or a host port."`
	NewSecret bool   `json:"new_secret,omitempty" doc:"Give the webhook a new secret. Otherwise it keeps the one that it has."`
	RepoLogin
}

// Follow is what a stack follows, and its webhook.
type Follow struct {
	Stack     string    `json:"stack"`
	Source    string    `json:"source,omitempty"`
	Branch    string    `json:"branch,omitempty"`
	Subfolder string    `json:"subfolder,omitempty"`
	File      string    `json:"file,omitempty"`
	Replace   bool      `json:"replace"`
	Webhook   string    `json:"webhook" doc:"Its URL, or only its path if the server has no --advertise."`
	Secret    string    `json:"secret,omitempty" doc:"Only in the reply that makes it."`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// Delivery answers a webhook.
type Delivery struct {
	Deployment string `json:"deployment,omitempty" doc:"The one that this delivery started, or that an earlier copy of it did."`
	Ignored    string `json:"ignored,omitempty" doc:"Why nothing is deployed."`
}
