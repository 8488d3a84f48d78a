package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/dial"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

const mostReceivers = 10

// Owner is the tenant that a receiver hears of.
type Owner string

// Operators own the receivers that hear of everything.
const Operators Owner = ""

// Scope is where the owner's receivers, and their audit events, are kept.
func (o Owner) Scope() spec.Scope {
	return spec.Scope{Tenant: cmp.Or(string(o), spec.SystemScope().Tenant)}
}

func (o Owner) receivers(query *gorm.DB) *gorm.DB {
	return query.Model(&receiver{}).Where("tenant = ? AND everything = ?", o.Scope().Tenant, o == Operators)
}

type receiver struct {
	ID         string
	Tenant     string
	Everything bool
	Name       string
	Host       string
	// Sealed is an endpoint.
	Sealed    []byte
	Last      *wire.Attempt `gorm:"serializer:json"`
	Dropped   int
	CreatedBy string
	CreatedAt time.Time
}

// endpoint is the secret part of a receiver. Many a URL is itself a credential.
type endpoint struct {
	URL string `json:"url"`
	Key []byte `json:"key"`
}

func (r receiver) sealedFor() string { return "receiver " + r.ID }

func (r receiver) view() wire.Receiver {
	shown := wire.Receiver{Name: r.Name, Host: r.Host, Dropped: r.Dropped, Last: r.Last, CreatedBy: r.CreatedBy, CreatedAt: r.CreatedAt.UTC()}
	if !r.Everything {
		shown.Tenant = r.Tenant
	}
	return shown
}

// Sealer encrypts what is stored of a receiver.
type Sealer interface {
	Seal(owner string, plain []byte) []byte
	Open(owner string, sealed []byte) ([]byte, error)
}

// Service keeps receivers, and delivers to them.
type Service struct {
	DB     *db.DB
	Sealer Sealer
	// PrivateHosts returns the servers on private addresses that a tenant may notify.
	PrivateHosts func(ctx context.Context, tenant string) ([]string, error)
}

func (s *Service) guard(ctx context.Context, r receiver) (dial.Guard, error) {
	if r.Everything {
		return dial.Guard{}, nil
	}
	allowed, err := s.PrivateHosts(ctx, r.Tenant)
	return dial.Guard{Open: spec.IsPublic, Except: allowed}, err
}

func privateRefusal(tenant string, refused dial.RefusedError) *errs.Error {
	return errs.NotAllowed.Newf("%v", refused).Hint("an operator allows it with: shc tenant allow %s --notify-host %s", tenant, refused.Server)
}

// checkURL refuses a private address early. What a name stands for is seen at each delivery.
func (s *Service) checkURL(ctx context.Context, r receiver, text string) (host string, _ error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return "", errs.BadRequest.Newf("a receiver's URL starts with https:// or http://, and names a host")
	}
	guard, err := s.guard(ctx, r)
	server := net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme]))
	if address, isName := netip.ParseAddr(parsed.Hostname()); err == nil && isName == nil && !guard.Allows(server, address) {
		err = privateRefusal(r.Tenant, dial.RefusedError{Server: server})
	}
	return parsed.Host, err
}

// Add stores a receiver, after whatever first writes, and returns it with its secret.
func (s *Service) Add(ctx context.Context, owner Owner, actor string, req wire.ReceiverRequest, first func(*gorm.DB) error) (_ wire.Receiver, err error) {
	r := receiver{ID: spec.NewID(), Tenant: owner.Scope().Tenant, Everything: owner == Operators, Name: req.Name, CreatedBy: actor, CreatedAt: db.Now()}
	if err := spec.CheckName("receiver", req.Name); err != nil {
		return wire.Receiver{}, err
	}
	if r.Host, err = s.checkURL(ctx, r, req.URL); err != nil {
		return wire.Receiver{}, err
	}
	to := endpoint{req.URL, make([]byte, 32)}
	_, _ = rand.Read(to.Key)     // it never fails
	plain, _ := json.Marshal(to) // plain data always encodes
	r.Sealed = s.Sealer.Seal(r.sealedFor(), plain)
	if err := s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := first(tx); err != nil {
			return err
		}
		return insert(tx, owner, r)
	}); err != nil {
		return wire.Receiver{}, err
	}
	shown := r.view()
	shown.Secret = "whsec_" + base64.StdEncoding.EncodeToString(to.Key)
	return shown, nil
}

func insert(tx *gorm.DB, owner Owner, r receiver) error {
	var others int64
	if err := owner.receivers(tx).Count(&others).Error; err != nil {
		return err
	} else if others >= mostReceivers {
		return errs.Conflict.Newf("there are already %d receivers", others).Hint("remove one with: shc notify remove NAME")
	}
	err := tx.Create(&r).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return errs.Conflict.Newf("receiver %s exists", r.Name).Hint("choose another name, or run: shc notify remove %s", r.Name)
	}
	return err
}

// List returns the owner's receivers, by name.
func (s *Service) List(ctx context.Context, owner Owner) ([]wire.Receiver, error) {
	var rows []receiver
	err := owner.receivers(s.DB.Read(ctx)).Order("name").Find(&rows).Error
	shown := make([]wire.Receiver, len(rows))
	for i, r := range rows {
		count, unread := Waiting(s.DB.Read(ctx).Where("receiver = ?", r.ID))
		shown[i] = r.view()
		shown[i].Waiting, err = int(count), cmp.Or(err, unread)
	}
	return shown, err
}

func find(query *gorm.DB, owner Owner, name string) (r receiver, err error) {
	if err = owner.receivers(query).Where("name = ?", name).Take(&r).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		err = errs.NotFound.Newf("there is no receiver %.60q", name).Hint("list them with: shc notify list")
	}
	return r, err
}

// Remove deletes a receiver with all that waits for it.
func Remove(tx *gorm.DB, owner Owner, name string) error {
	r, err := find(tx, owner, name)
	if err != nil {
		return err
	}
	return tx.Delete(&r).Error
}

// Test sends a receiver one notification now, and does not retry.
func (s *Service) Test(ctx context.Context, owner Owner, name string) (wire.Attempt, error) {
	r, err := find(s.DB.Read(ctx), owner, name)
	if err != nil {
		return wire.Attempt{}, err
	}
	event := Event{Type: test, Scope: spec.Scope{Tenant: string(owner)}, Subject: name, Message: "nothing has failed"}
	if r.Last, err = s.post(ctx, r, spec.NewID(), event.content(1)); err != nil {
		return wire.Attempt{}, err
	}
	return *r.Last, s.DB.Write(ctx, r.saveLast)
}

func (r receiver) saveLast(tx *gorm.DB) error { return tx.Select("last").Updates(&r).Error }
