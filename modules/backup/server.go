package backup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/platform/crate"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/wire"
)

// installation is what a server's archive says of itself. Its JSON is a stored format.
type installation struct {
	Instance string `json:"instance"`
	Schema   int64  `json:"schema"`
	// Deployment made the archive, and is unfinished in it.
	Deployment string `json:"deployment"`
}

// BackUpServer starts a deployment that archives the database and the secrets, and holds up nothing else. The idempotency key may be empty.
func (s *Service) BackUpServer(ctx context.Context, actor, key string) (steps.Snapshot, error) {
	scope := spec.SystemScope()
	run := steps.Run{
		ID: spec.NewID(), Kind: app.KindBackup, Tenant: scope.Tenant, Environment: scope.Environment, Actor: actor, Subject: wire.ServerBackup, SubjectID: wire.ServerBackup,
	}
	if key != "" {
		run.IdempotencyKey = &key
		if earlier, found, err := steps.ByKey(s.apps.DB.Read(ctx), run.Tenant, run.Environment, key); err != nil {
			return steps.Snapshot{}, err
		} else if found {
			return s.apps.Steps.Snapshot(ctx, earlier)
		}
	}
	if err := s.requireDisk(); err != nil {
		return steps.Snapshot{}, err
	}
	tree := steps.Sequence("back up the server", s.saveServer("copy the database and the secrets", steps.None{}).Within(longestCopy), s.Prune())
	return s.apps.Steps.Enqueue(ctx, run, tree, func(*gorm.DB) error { return nil })
}

func (s *Service) doSaveServer(ctx context.Context, step *steps.Step, _ steps.None) error {
	own := s.rowOf(step.Run())
	if _, err := s.find(ctx, own.Scope, own.ID); !errs.Is(err, errs.NotFound) {
		return err
	}
	schema, err := s.apps.DB.Version(ctx)
	// The secrets are read on both sides of the database's moment, so that none that it refers to is deleted or made unseen.
	documents := secret.Documents{}
	gather := func() error { return documents.Gather(ctx, s.apps.Secrets) }
	if err := cmp.Or(err, gather()); err != nil {
		return err
	}
	m := manifest{Format: format, MadeAt: db.Now(), Server: &installation{s.apps.Nodes.Local().Instance(), schema, own.ID}}
	return s.write(ctx, &own, m, false, func(w *crate.Writer) error {
		if err := w.Part(databasePart, func(to io.Writer) error { return s.apps.DB.Dump(ctx, to, gather, secret.Table) }); err != nil {
			return err
		}
		return w.Part(secretsPart, func(to io.Writer) error { return json.NewEncoder(to).Encode(documents) })
	})
}

// dropUnrecorded deletes a file that has no row. It falls short rather than keep a stack locked while a bucket is away.
func (s *Service) dropUnrecorded(ctx context.Context, step *steps.Step, _ steps.None) error {
	own := s.rowOf(step.Run())
	if stored, err := s.find(ctx, own.Scope, own.ID); stored.Status == succeeded || err != nil && !errs.Is(err, errs.NotFound) {
		return err
	}
	return steps.FallShort(s.deleteFile(ctx, own))
}

// ServerArchive is a server's backup that has been read to its end.
type ServerArchive struct {
	Instance string
	Schema   int64

	file      io.ReadSeeker
	key       crate.Key
	documents secret.Documents
}

// OpenServerArchive changes nothing.
func OpenServerArchive(file io.ReadSeeker, key crate.Key) (*ServerArchive, error) {
	a := &ServerArchive{file: file, key: key}
	return a, unpack(file, key, unlimited, func(m manifest, parts *crate.Reader) error {
		if m.Server == nil {
			return errs.InvalidBackup.Newf("this is a backup of stack %s, and not of a server", m.stackName()).Hint("restore it with: shc backup restore FILE")
		}
		a.Instance, a.Schema = m.Server.Instance, m.Server.Schema
		var secrets bytes.Buffer
		err := m.skim(parts, func(name string, write func(io.Writer) error) error {
			if name == secretsPart {
				return write(&secrets)
			}
			return write(io.Discard)
		})
		return cmp.Or(err, json.Unmarshal(secrets.Bytes(), &a.documents))
	})
}

// Restore fills an empty database of the archive's schema. The secrets come first, so that it can be run again after a failure.
func (a *ServerArchive) Restore(ctx context.Context, database *db.DB, secrets secret.Store) error {
	if _, err := a.file.Seek(0, io.SeekStart); err != nil {
		return err
	} else if err := a.documents.Scatter(ctx, secrets); err != nil {
		return err
	}
	return unpack(a.file, a.key, unlimited, func(m manifest, parts *crate.Reader) error {
		cause := errs.Cancelled.Newf("it was under way when the server's backup was made, and what it went on to do is not known").
			Hint("look at the stack; after an install, uninstall it, which keeps its data, and install it again; else deploy it again")
		return parts.Part(databasePart, func(dump io.Reader) error {
			return database.Load(ctx, dump, func(tx *gorm.DB) error {
				return cmp.Or(steps.Drop(tx, m.Server.Deployment), steps.Abandon(tx, cause))
			}, secret.Table)
		})
	})
}
