package certificate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// How many certificates an environment may upload, and how many names each may have.
const maxUploaded, maxNames = 200, 1000

type uploaded struct {
	spec.Scope
	Name   string
	Sealed []byte
	SetBy  string
	SetAt  time.Time

	pair pair
}

func (uploaded) TableName() string { return "uploaded_certificates" }

func (u uploaded) owner() string { return "certificate " + u.Path() + " " + u.Name }

func (u uploaded) view() wire.Certificate {
	return wire.Certificate{Name: u.Name, Hosts: u.pair.Leaf.DNSNames, ExpiresAt: u.pair.Leaf.NotAfter, SetBy: u.SetBy, SetAt: u.SetAt.UTC()}
}

func (s *Service) readUploaded(ctx context.Context) error {
	var rows []uploaded
	if err := s.db.Read(ctx).Find(&rows).Error; err != nil {
		return err
	}
	byScope := map[spec.Scope][]uploaded{}
	for _, row := range rows {
		plain, err := s.sealer.Open(row.owner(), row.Sealed)
		if err == nil {
			row.pair, err = parsePair(plain)
		}
		if err != nil {
			return err
		}
		byScope[row.Scope] = append(byScope[row.Scope], row)
	}
	for scope, rows := range byScope {
		s.replaceUploaded(scope, "", rows...)
	}
	return nil
}

// replaceUploaded drops the environment's upload of that name, and adds the next.
func (s *Service) replaceUploaded(scope spec.Scope, name string, next ...uploaded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uploaded[scope] = append(slices.DeleteFunc(s.uploaded[scope], func(u uploaded) bool { return u.Name == name }), next...)
	serving := map[string]pair{}
	for _, u := range s.uploaded[scope] {
		for _, host := range u.pair.Leaf.DNSNames {
			if other, has := serving[strings.ToLower(host)]; !has || u.pair.Leaf.NotAfter.After(other.Leaf.NotAfter) {
				serving[strings.ToLower(host)] = u.pair
			}
		}
	}
	s.serving[scope] = serving
}

// List returns an environment's uploads by name.
func (s *Service) List(scope spec.Scope) []wire.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	views := []wire.Certificate{}
	for _, u := range s.uploaded[scope] {
		views = append(views, u.view())
	}
	slices.SortFunc(views, func(a, b wire.Certificate) int { return strings.Compare(a.Name, b.Name) })
	return views
}

// Upload stores a certificate, which serves the hosts of that environment that it is valid for. record runs in the same transaction.
func (s *Service) Upload(ctx context.Context, scope spec.Scope, name, actor string, req wire.CertificateRequest, record func(*gorm.DB) error) (wire.Certificate, error) {
	row := uploaded{Scope: scope, Name: name, SetBy: actor, SetAt: db.Now()}
	err := spec.CheckName("certificate", name)
	if err == nil {
		row.pair, err = readPair(req)
	}
	if err != nil {
		return wire.Certificate{}, err
	}
	row.Sealed = s.sealer.Seal(row.owner(), []byte(row.pair.pem))
	err = s.change(ctx, scope, name, []uploaded{row}, func(tx *gorm.DB) error {
		var others int64
		if err := cmp.Or(record(tx), db.Within(tx, scope.Tenant, scope.Environment).Model(&uploaded{}).Where("name <> ?", name).Count(&others).Error); err != nil {
			return err
		} else if others >= maxUploaded {
			return errs.TooLarge.Newf("%s has %d certificates, and may have no more", scope.Path(), maxUploaded).Hint("remove one first")
		}
		key := []clause.Column{{Name: "tenant"}, {Name: "environment"}, {Name: "name"}}
		return tx.Clauses(clause.OnConflict{Columns: key, UpdateAll: true}).Create(&row).Error
	})
	return row.view(), err
}

// Remove deletes an upload.
func (s *Service) Remove(ctx context.Context, scope spec.Scope, name string, record func(*gorm.DB) error) error {
	return s.change(ctx, scope, name, nil, func(tx *gorm.DB) error {
		deleted := db.Within(tx, scope.Tenant, scope.Environment).Where("name = ?", name).Delete(&uploaded{})
		if deleted.Error == nil && deleted.RowsAffected == 0 {
			return errs.NotFound.Newf("%s has no certificate %.60q", scope.Path(), name).Hint("list them with: shc certificate list")
		}
		return cmp.Or(deleted.Error, record(tx))
	})
}

func (s *Service) change(ctx context.Context, scope spec.Scope, name string, next []uploaded, write func(*gorm.DB) error) error {
	leave, err := s.turns.Enter(ctx, "uploads of "+scope.Path()) // so that memory ends as the database does
	if err != nil {
		return err
	}
	defer leave()
	if err := s.db.Write(ctx, write); err != nil {
		return err
	}
	s.replaceUploaded(scope, name, next...)
	return s.changed(context.WithoutCancel(ctx))
}

// Forget drops the uploads of an environment that has been removed, whose rows went with it.
func (s *Service) Forget(scope spec.Scope) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.uploaded, scope)
	delete(s.serving, scope)
}

// readPair takes the blocks in any order and between any text, as tools and people save them.
func readPair(req wire.CertificateRequest) (pair, error) {
	var chain [][]byte
	var key []byte
	for block, rest := pem.Decode(unindent(req.Certificate + "\n" + req.Key)); block != nil; block, rest = pem.Decode(rest) {
		switch encoded := pem.EncodeToMemory(block); {
		case block.Type == "CERTIFICATE" && !slices.ContainsFunc(chain, func(other []byte) bool { return bytes.Equal(other, encoded) }):
			chain = append(chain, encoded)
		case block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "":
			return pair{}, errs.InvalidCertificate.Newf("the key is encrypted").Hint("decrypt it with: openssl pkey -in KEY")
		case strings.HasSuffix(block.Type, "PRIVATE KEY"):
			key = encoded
		}
	}
	if len(chain) == 0 || key == nil {
		missing := "PRIVATE KEY"
		if len(chain) == 0 {
			missing = "CERTIFICATE"
		}
		return pair{}, errs.InvalidCertificate.Newf("there is no whole %s block", missing).Hint("give PEM files, which have lines such as -----BEGIN %s-----", missing)
	}
	for i, leaf := range chain {
		if found, err := parsePair(slices.Concat(leaf, slices.Concat(chain[:i]...), slices.Concat(chain[i+1:]...), key)); err == nil {
			return found, checkLeaf(found.Leaf)
		}
	}
	return pair{}, errs.InvalidCertificate.Newf("the key is not that of the certificate, or one of the two is damaged").
		Hint("give the key that the certificate was issued for, and put that certificate first in the chain")
}

func unindent(text string) []byte {
	var lines []byte
	for line := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "----------", "-----\n-----"), func(c rune) bool { return c == '\n' || c == '\r' }) {
		lines = append(lines, strings.Trim(line, " \t\uFEFF")+"\n"...)
	}
	return lines
}

func checkLeaf(leaf *x509.Certificate) error {
	switch now := time.Now(); {
	case len(leaf.DNSNames) == 0:
		return errs.InvalidCertificate.Newf("the certificate names no host").Hint("browsers read only its subject alternative names")
	case len(leaf.DNSNames) > maxNames:
		return errs.TooLarge.Newf("the certificate names %d hosts, and may name %d", len(leaf.DNSNames), maxNames)
	case now.After(leaf.NotAfter) || now.Before(leaf.NotBefore):
		return errs.InvalidCertificate.Newf("the certificate is valid only from %s to %s", leaf.NotBefore.Format(time.DateTime), leaf.NotAfter.Format(time.DateTime))
	}
	return nil
}
