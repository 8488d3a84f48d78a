// Package gitpush has stacks follow git branches, and deploys them when a webhook says so.
package gitpush

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/repo"
	"shc/modules/spec"
	"shc/modules/tenant"
	"shc/modules/wire"
)

const (
	branches   = "refs/heads/"
	maxFollows = 1000
)

// Follow is what one stack follows.
type Follow struct {
	ID string
	spec.Scope
	Stack                           string
	Source, Branch, Subfolder, File string
	Replaces                        bool
	// ByMember holds its deployments to a member's rules.
	ByMember  bool
	Sealed    []byte
	CreatedBy string
	CreatedAt time.Time
}

// keys are what a Follow has sealed. Their JSON is a stored format.
type keys struct {
	URL string `json:"url"`
	wire.RepoLogin
	Secret string `json:"secret"`
}

// Service reads and writes the follows table.
type Service struct{ apps *app.Service }

// New makes the Service that apps turns to for the requests of pushes.
func New(apps *app.Service) *Service {
	s := &Service{apps}
	apps.Follower = s
	return s
}

func rowsOf(query *gorm.DB, scope spec.Scope) *gorm.DB {
	return db.Within(query, scope.Tenant, scope.Environment).Model(&Follow{})
}

// List returns an environment's follows.
func (s *Service) List(ctx context.Context, scope spec.Scope) (rows []Follow, err error) {
	err = rowsOf(s.apps.DB.Read(ctx), scope).Order("stack").Find(&rows).Error
	return rows, err
}

func find(query *gorm.DB, scope spec.Scope, name string) (row Follow, err error) {
	if err = rowsOf(query, scope).Where("stack = ?", name).Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		err = errs.NotFound.Newf("stack %.60q follows nothing in %s", name, scope.Path()).Hint("list what stacks follow with: shc follow list")
	}
	return row, err
}

func (s *Service) keysOf(row Follow) (k keys, _ error) {
	plain, err := s.apps.Sealer.Open("follow "+row.ID, row.Sealed)
	if err == nil {
		err = json.Unmarshal(plain, &k)
	}
	return k, err
}

// View describes a follow to its tenant. The operator's servers are not a member's business.
func (s *Service) View(row Follow, toOperator bool) wire.Follow {
	if !row.ByMember && !toOperator {
		row.Source = ""
	}
	return wire.Follow{
		Stack: row.Stack, Source: row.Source, Branch: row.Branch, Subfolder: row.Subfolder, File: row.File, Replace: row.Replaces,
		Webhook: strings.TrimSuffix(s.apps.Advertise, "/") + "/api/v1" + wire.WebhookPath + row.ID, CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt.UTC(),
	}
}

func (s *Service) checkOut(ctx context.Context, row Follow, k keys) (repo.Checkout, error) {
	req := wire.RepoRequest{Name: row.Stack, Source: k.URL, Subfolder: row.Subfolder, RepoLogin: k.RepoLogin}
	if row.Branch != "" { // a tag of that name must not win
		req.Ref = branches + row.Branch
	}
	return s.apps.Catalogue.CheckOut(ctx, repo.Author{Scope: row.Scope, Operator: !row.ByMember}, req)
}

// describe fetches the branch once, so that a source that cannot be read is refused while someone is watching.
func (s *Service) describe(ctx context.Context, caller app.Caller, name string, req wire.FollowRequest) (row Follow, k keys, _ error) {
	row = Follow{
		Scope: caller.Scope, Stack: name, Branch: strings.TrimPrefix(req.Branch, branches), Subfolder: req.Subfolder, File: req.File,
		Replaces: req.Replace, ByMember: !caller.Operator, CreatedBy: caller.Actor, CreatedAt: db.Now(),
	}
	k = keys{URL: req.Source, RepoLogin: req.RepoLogin}
	switch err := spec.CheckName("stack", name); {
	case err != nil:
		return row, k, err
	case req.Source == "" && (req.Branch+req.Subfolder+req.File != "" || req.RepoLogin != wire.RepoLogin{}):
		return row, k, errs.BadRequest.Newf("a branch, a folder, a file and a login need a git source")
	case req.Source == "":
		_, err = s.apps.Stacks.Find(ctx, caller.Scope, name)
		return row, k, err
	case strings.Contains(req.File, "/"):
		return row, k, errs.BadRequest.Newf("the file %.100q is not at the top of the stack's folder", req.File).Hint("name the folder with --subfolder")
	}
	out, err := s.checkOut(ctx, row, k)
	if err != nil {
		return row, k, err
	}
	row.Source, row.Subfolder, row.Branch, k.HostKey = out.Shown, out.Subfolder, cmp.Or(row.Branch, out.DefaultBranch), cmp.Or(k.HostKey, out.HostKey)
	if folder, _ := out.Files.File(row.Subfolder); row.Subfolder != "" && !folder.Dir {
		return row, k, errs.InvalidRepo.Newf("the branch has no folder %s", row.Subfolder)
	} else if row.Branch == "" {
		return row, k, errs.InvalidRepo.Newf("the server does not say which branch is the default").Hint("name it with --branch")
	}
	return row, k, nil
}

// Set has a stack follow a source, in place of any that it did. The view has the webhook's secret if that is new.
func (s *Service) Set(ctx context.Context, caller app.Caller, name string, req wire.FollowRequest) (view wire.Follow, _ error) {
	row, k, err := s.describe(ctx, caller, name, req)
	if err != nil {
		return view, err
	}
	err = s.apps.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tenant.Lock(tx, caller.Scope); err != nil {
			return err
		}
		var kept keys
		old, err := find(tx, caller.Scope, name)
		if errs.Is(err, errs.NotFound) {
			err = requireRoom(tx, caller.Scope)
		} else if err == nil && !req.NewSecret && old.ByMember == row.ByMember {
			kept, err = s.keysOf(old)
		}
		if err != nil {
			return err
		}
		row.ID, k.Secret = cmp.Or(old.ID, spec.NewID()+spec.NewID()), cmp.Or(kept.Secret, rand.Text())
		plain, _ := json.Marshal(k) //nolint:gosec // it is sealed
		if row.Sealed, view = s.apps.Sealer.Seal("follow "+row.ID, plain), s.View(row, true); kept.Secret == "" {
			view.Secret = k.Secret
		}
		return cmp.Or(s.Forget(tx, caller.Scope, name), tx.Create(&row).Error, caller.Record(tx, errs.FollowSet, name, row.Branch))
	})
	return view, err
}

func requireRoom(tx *gorm.DB, scope spec.Scope) error {
	var count int64
	if err := rowsOf(tx, scope).Count(&count).Error; err != nil || count < maxFollows {
		return err
	}
	return errs.TooLarge.Newf("%d of the stacks of %s follow something, and no more may", maxFollows, scope.Path())
}

// Remove ends a follow, and its webhook. The stack stays as it is.
func (s *Service) Remove(ctx context.Context, caller app.Caller, name string) error {
	return s.apps.DB.Write(ctx, func(tx *gorm.DB) error {
		if _, err := find(tx, caller.Scope, name); err != nil {
			return err
		}
		return cmp.Or(s.Forget(tx, caller.Scope, name), caller.Record(tx, errs.FollowRemoved, name))
	})
}

// Forget deletes the stack's follow, if it has one.
func (*Service) Forget(tx *gorm.DB, scope spec.Scope, name string) error {
	return rowsOf(tx, scope).Where("stack = ?", name).Delete(&Follow{}).Error
}
