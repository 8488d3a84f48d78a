package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/sync/singleflight"
	"gorm.io/gorm"

	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/quota"
	"shc/modules/storage"
)

const (
	// A measurement that takes longer than this is followed by a rest of nine times as long.
	quickMeasure = 200 * time.Millisecond
	// After this, a caller makes do with the last measurement.
	measurePatience = 2 * time.Second
)

// meter measures every tenant's data at once, as the engine does.
type meter struct {
	flight    singleflight.Group
	restUntil time.Time
	asked     *limit.Rate
}

// MeasureSoon brings the sizes up to date if that is quick. The sweep reports failures.
func (s *Service) MeasureSoon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, measurePatience)
	defer cancel()
	_ = s.measure(ctx)
}

// MeasureLater brings the sizes up to date for later callers, unless it has just been asked to.
func (s *Service) MeasureLater(ctx context.Context) {
	if s.meter.asked.Take("", 1) == 0 {
		go s.MeasureSoon(context.WithoutCancel(ctx))
	}
}

func (s *Service) measure(ctx context.Context) error {
	measured := s.meter.flight.DoChan("", func() (any, error) {
		began := time.Now()
		if began.Before(s.meter.restUntil) {
			return nil, nil
		}
		ctx := context.WithoutCancel(ctx)
		sizes, whole, err := s.diskUse(ctx)
		if took := time.Since(began); took > quickMeasure {
			s.meter.restUntil = time.Now().Add(9 * took)
		}
		if err != nil {
			return nil, fmt.Errorf("measure the stacks' data: %w", err)
		}
		if err := s.DB.Write(ctx, func(tx *gorm.DB) error { return storage.SetMeasured(tx, sizes, whole) }); err != nil {
			return nil, err
		}
		return nil, s.tellOverDisk(ctx)
	})
	select {
	case result := <-measured:
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// diskUse believes a node only about data that it has. whole says that every node and provider was measured.
func (s *Service) diskUse(ctx context.Context) (sizes map[string]int64, whole bool, _ error) {
	records, volumes, err := storage.Everywhere(s.DB.Read(ctx))
	rows, unread := s.Stacks.All(ctx)
	if err := cmp.Or(err, unread); err != nil {
		return nil, false, err
	}
	type place struct{ dataID, node string }
	has, roams := map[place]bool{}, map[string]bool{}
	for _, volume := range volumes {
		has[place{volume.DataID, volume.Node}] = true
	}
	for _, row := range rows {
		for _, name := range row.Nodes() {
			has[place{row.DataID, name}], roams[row.DataID] = true, row.OnSwarm()
		}
	}
	sizes, unread = s.Runtime.ProvidedUse(ctx, records, volumes)
	whole = unread == nil
	for _, host := range s.Nodes.All() {
		found, err := s.Runtime.DiskUse(ctx, host.Name)
		if whole = whole && err == nil; err != nil && host.Name == node.LocalName {
			return nil, false, err
		}
		for id, size := range found {
			if has[place{id, host.Name}] || host.SwarmID != "" && roams[id] || host.Name == node.LocalName {
				sizes[id] += size
			}
		}
	}
	return sizes, whole, nil
}

func (s *Service) measureIfLimited(ctx context.Context) error {
	if quotas, err := quota.OnDisk(s.DB.Read(ctx)); err != nil || len(quotas) == 0 {
		return err
	}
	return s.measure(ctx)
}

// tellOverDisk records one event each time that a tenant or an environment passes its quota.
func (s *Service) tellOverDisk(ctx context.Context) error {
	quotas, err := quota.OnDisk(s.DB.Read(ctx))
	for _, q := range quotas {
		size, err := storage.Charged(s.DB.Read(ctx), q.Scope)
		if over := size > *q.Disk; err == nil && over != q.OverDisk {
			err = s.DB.Write(ctx, func(tx *gorm.DB) error {
				if err := quota.SetOverDisk(tx, q.Scope, over); err != nil || !over {
					return err
				}
				detail := fmt.Sprintf("used %s, limit %s", units.BytesSize(float64(size)), units.BytesSize(float64(*q.Disk)))
				return Caller{Scope: q.Scope, Actor: "shc"}.Record(tx, errs.DiskExceeded, q.Path(), detail)
			})
		}
		if err != nil {
			return err
		}
	}
	return err
}
