package wire

import "time"

// ReceiverRequest adds a receiver of notifications.
type ReceiverRequest struct {
	Name string `json:"name"`
	URL  string `json:"url" maxLength:"2000" doc:"Where notifications are posted. It is never shown again."`
}

// Receiver is a webhook that hears of failures.
type Receiver struct {
	Name      string    `json:"name"`
	Tenant    string    `json:"tenant,omitempty" doc:"Absent if it hears of the whole installation."`
	Host      string    `json:"host" doc:"The server in its URL."`
	Secret    string    `json:"secret,omitempty" doc:"The key of its signatures; shown only when it is added."`
	Waiting   int       `json:"waiting" doc:"Notifications that are yet to be delivered."`
	Dropped   int       `json:"dropped" doc:"Notifications that were given up."`
	Last      *Attempt  `json:"last_delivery,omitempty"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// Attempt is how one attempt to notify a receiver went.
type Attempt struct {
	Time      time.Time `json:"time"`
	Type      string    `json:"type"`
	Delivered bool      `json:"delivered"`
	Outcome   string    `json:"outcome" doc:"The receiver's status, or why there was none."`
}

// Notification is the body that a receiver gets.
type Notification struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Text is one line for people, under the name that chat services read.
	Text string           `json:"text"`
	Data NotificationData `json:"data"`
}

// NotificationData says what failed, and why.
type NotificationData struct {
	Tenant      string `json:"tenant,omitempty"`
	Environment string `json:"environment,omitempty"`
	// Subject is a stack, a host or a node.
	Subject    string `json:"subject"`
	Kind       string `json:"kind,omitempty"`
	Job        string `json:"job,omitempty"`
	Deployment string `json:"deployment,omitempty"`
	Rollback   string `json:"rollback,omitempty"`
	Code       string `json:"code,omitempty"`
	Message    string `json:"message"`
	// Count is how many such events the notification stands for. It describes the newest.
	Count int `json:"count"`
}
