package certificate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mholt/acmez/v3/acme"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/notify"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// failure is a row of the acme_failures table.
type failure struct {
	Host     string `gorm:"primaryKey"`
	Cause    string
	Failures int
	RetryAt  time.Time
}

// causeOf is for the tenant, who is told what the authority said and nothing of the server's own surroundings.
func causeOf(err error) string {
	if problem, ok := errors.AsType[acme.Problem](err); ok {
		return strings.ToValidUTF8(strings.ReplaceAll(fmt.Sprintf("the authority says: %.500s", problem.Detail), "\x00", ""), "")
	}
	return "the authority or the DNS provider did not answer as it should; the server's log has the cause"
}

// setFailure clears the host's if it has no Cause.
func (s *Service) setFailure(ctx context.Context, failed failure, events ...notify.Event) {
	s.mu.Lock()
	if s.failures[failed.Host] = failed; failed.Cause == "" {
		delete(s.failures, failed.Host)
	}
	s.mu.Unlock()
	err := s.db.Write(ctx, func(tx *gorm.DB) error {
		for _, event := range events {
			if err := notify.Record(tx, event); err != nil {
				return err
			}
		}
		if failed.Cause == "" {
			return tx.Delete(&failed).Error
		}
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&failed).Error
	})
	if err != nil && ctx.Err() == nil {
		s.log.Warn("cannot record how an order went", "host", failed.Host, "error", err)
	}
}

// forgetFailures drops those of hosts that no stack has any more.
func (s *Service) forgetFailures(ctx context.Context) {
	s.mu.Lock()
	wanted := s.wanted()
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(s.failures)), func(host string) bool { return wanted[host] != spec.Scope{} })
	s.mu.Unlock()
	for _, host := range gone {
		s.setFailure(ctx, failure{Host: host})
	}
}

// Retry orders a certificate for a host of the environment now, without waiting out its last failure.
func (s *Service) Retry(ctx context.Context, scope spec.Scope, host string) error {
	s.mu.Lock()
	failed, has := s.failures[host]
	own := s.wanted()[host] == scope
	s.mu.Unlock()
	if !has || !own {
		return errs.NotFound.Newf("no order has failed for a host %.260q of %s", host, scope.Path()).Hint("see the hosts' certificates with: shc stack show STACK")
	}
	failed.RetryAt = db.Now()
	s.setFailure(ctx, failed)
	return s.changed(ctx)
}
