package app

import (
	"context"
	"io"

	"gorm.io/gorm"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
)

// How much a tenant's members may have uploaded that no stack uses.
const maxUnusedBundles = 4 * bundle.MaxBytes

// Upload stores a tar.gz as a bundle, and returns its digest.
func (s *Service) Upload(ctx context.Context, caller Caller, archive io.Reader) (string, error) {
	leave, err := s.admitting.Enter(ctx, caller.line())
	if err != nil {
		return "", err
	}
	defer leave()
	if err := s.requireBundleRoom(ctx, caller); err != nil {
		return "", err
	}
	files, err := bundle.Unpack(archive)
	if err != nil {
		return "", err
	}
	return s.keep(ctx, caller, files)
}

// UploadData stores an archive for an import, and returns its id.
func (s *Service) UploadData(ctx context.Context, caller Caller, archive io.Reader) (string, error) {
	if err := s.RequireDisk(ctx); err != nil {
		return "", err
	}
	id, err := s.Uploads.Keep(ctx, caller.Scope, archive)
	if err != nil {
		return "", err
	}
	return id, s.DB.Write(ctx, func(tx *gorm.DB) error { return caller.Record(tx, errs.DataUploaded, id) })
}

// Keep is like Upload, for files that the server has fetched.
func (s *Service) Keep(ctx context.Context, caller Caller, files *bundle.Bundle) (string, error) {
	if err := s.requireBundleRoom(ctx, caller); err != nil {
		return "", err
	}
	return s.keep(ctx, caller, files)
}

func (s *Service) keep(ctx context.Context, caller Caller, files *bundle.Bundle) (string, error) {
	return s.Stacks.KeepBundle(ctx, caller.Scope, caller.Actor, files, func(tx *gorm.DB, digest string) error {
		return caller.Record(tx, errs.BundleUploaded, digest)
	})
}

func (s *Service) requireBundleRoom(ctx context.Context, caller Caller) error {
	if err := s.RequireDisk(ctx); err != nil || caller.Operator {
		return err
	}
	if unused, err := s.Stacks.UnusedBundleBytes(ctx, caller.Tenant); err != nil || unused <= maxUnusedBundles {
		return err
	}
	return errs.RateLimited.Newf("tenant %s has over %d MiB of bundles that no stack uses", caller.Tenant, maxUnusedBundles>>20).
		Hint("each is deleted an hour after it was last uploaded")
}
