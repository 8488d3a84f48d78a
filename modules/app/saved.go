package app

import (
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"shc/modules/bundle"
	"shc/modules/integration"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Backups keeps archives, and makes the steps that write and read them.
type Backups interface {
	// Admit refuses another archive to a caller who has no room for it.
	Admit(context.Context, Caller) error
	// Open reads what a backup says of itself, if the caller may restore it.
	Open(ctx context.Context, caller Caller, id string) (*Saved, error)
	// Save archives the stack as it was before the deployment, under the deployment's id.
	Save(label string, how Saving) steps.Node
	// Check reads a backup to its end.
	Check(id string) steps.Node
	// Put gives the stack a backup's data. Its undo brings back what the deployment's Save kept.
	Put(id string) steps.Node
	// Prune deletes what the stack's schedule no longer keeps.
	Prune() steps.Node
	// Ended records a backup that failed.
	Ended(*gorm.DB, steps.Run) error
	// RequireNone refuses a scope that has archives.
	RequireNone(*gorm.DB, spec.Scope) error
}

// Saving is what admission has settled about a backup. Its JSON is a stored format.
type Saving struct {
	Consistency string `json:"consistency"`
	// Dumps are the plugs whose data it takes from their providers.
	Dumps   []string `json:"dumps,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
	// SecretsKey is that of the data record, before the deployment.
	SecretsKey string `json:"secrets_key,omitempty"`
	// Limited holds it to the room that its tenant has for backups.
	Limited bool `json:"limited,omitempty"`
	// Restoring is the backup that is about to replace what this one keeps.
	Restoring string `json:"restoring,omitempty"`
}

// Description is what a backup needs beside its files and data to become a stack again, on any installation. Its JSON is a stored format.
type Description struct {
	Stack     string            `json:"stack"`
	App       string            `json:"app"`
	Version   string            `json:"version,omitempty"`
	Revision  int               `json:"revision"`
	Request   wire.StackRequest `json:"request"`
	Declared  stack.Declared    `json:"declared,omitzero"`
	Displaced map[string]string `json:"displaced,omitempty"`
	Images    map[string]string `json:"images,omitempty"`
	Secrets   map[string]string `json:"secrets,omitempty"`
	ByMember  bool              `json:"by_member,omitempty"`
	// Masked names the vars that were secret, whatever made them so.
	Masked []string `json:"masked,omitempty"`
	// Grants are those that the data has been used with.
	Grants []spec.Grant `json:"grants,omitempty"`
	// Copies is the number of nodes that had volumes of their own.
	Copies    int                    `json:"copies"`
	Links     []SavedLink            `json:"links,omitempty"`
	Consumers []integration.Consumer `json:"consumers,omitempty"`
}

// masked also serves the archives that were made without Masked, whose request names some of those vars.
func (d Description) masked() []string {
	return union(d.Masked, d.Request.SecretVars, slices.Collect(maps.Keys(d.Request.Secrets)))
}

// SavedLink is a plug that was connected. Dumped says that the backup has its data.
type SavedLink struct {
	Plug     string `json:"plug"`
	Provider string `json:"provider"`
	Socket   string `json:"socket"`
	Dumped   bool   `json:"dumped,omitempty"`
}

// Saved is a backup that has been opened.
type Saved struct {
	ID string
	Description
	Files *bundle.Bundle
	// Imported says that anyone may have written it.
	Imported, ImportedByMember bool
}

// Describe says what a stack is. secretsKey names its data record's secrets.
func (s *Service) Describe(ctx context.Context, installed *stack.Installed, secretsKey string) (Description, error) {
	revision := installed.Current
	d := Description{
		Stack: installed.Name, App: installed.App, Version: installed.Spec().Version, Revision: installed.Revision, Request: revision.Request,
		Declared: revision.Declared, Displaced: revision.Displaced, Images: digestsOf(revision), ByMember: revision.ByMember, Masked: maskedVars(installed.Spec()),
	}
	for _, link := range installed.Spec().Links {
		d.Links = append(d.Links, SavedLink{Plug: link.Plug, Provider: link.Provider, Socket: link.Socket})
	}
	record, err := s.Data.Record(ctx, installed.Scope, installed.Name)
	if d.Grants = record.Grants; err != nil {
		return d, err
	} else if d.Consumers, err = s.Links.Consumers(ctx, installed); err != nil {
		return d, err
	}
	stored, err := s.secretsAt(ctx, installed.DataID, secretsKey)
	d.Secrets = without(overlay(installed.Spec().KeptVars(), stored, false), []string{declaredEntry, memberEntry})
	return d, err
}
