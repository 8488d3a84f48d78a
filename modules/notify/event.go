// Package notify tells receivers of failures, by signed webhook. It alone touches the receivers and notifications tables.
package notify

import (
	"cmp"
	"fmt"
	"strings"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Type is a sort of event.
type Type string

// The types.
const (
	DeploymentFailed  Type = "deployment.failed"
	JobFailed         Type = "job.failed"
	BackupFailed      Type = "backup.failed"
	BackupMissed      Type = "backup.missed"
	CertificateFailed Type = "certificate.failed"
	NodeLost          Type = "node.lost"
	test              Type = "receiver.test"
)

// Event is something that went wrong. It must hold no secret, and nothing that its tenant may not see.
type Event struct {
	Type Type
	// Scope is empty for the installation's own events, of which only operators hear.
	spec.Scope
	// Subject is the name of a stack, a host or a node.
	Subject string
	Message string

	// These are for a deployment.
	Kind, Job, Deployment, Rollback string
	Code                            errs.Code
}

// topic is shared by an event and its repeats.
func (e Event) topic() string {
	return strings.Join([]string{string(e.Type), e.Path(), e.Subject, e.Kind, e.Job}, " ")
}

// content keeps the message, which an app may have written, out of the text, which chat services read as markup.
func (e Event) content(count int) wire.Notification {
	noun, verb, _ := strings.Cut(string(e.Type), ".")
	text := strings.Join(strings.Fields(fmt.Sprintf("shc: %s %s %s: %s", cmp.Or(e.Kind, noun), e.Job, verb, e.Subject)), " ")
	if e.Tenant != "" {
		text += " in " + e.Path()
	}
	if count > 1 {
		text += fmt.Sprintf(" (%d times)", count)
	}
	return wire.Notification{Type: string(e.Type), Timestamp: db.Now(), Text: text, Data: wire.NotificationData{
		Tenant: e.Tenant, Environment: e.Environment, Subject: e.Subject, Kind: e.Kind, Job: e.Job, Deployment: e.Deployment,
		Rollback: e.Rollback, Code: string(e.Code), Message: fmt.Sprintf("%.1000s", spec.MaskTokens(e.Message)), Count: count,
	}}
}
