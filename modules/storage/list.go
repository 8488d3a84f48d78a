package storage

import (
	"context"

	"shc/modules/platform/db"
	"shc/modules/spec"
)

// Holding is a record with its volumes, by name.
type Holding struct {
	Record
	// InUse says that a stack has the record.
	InUse   bool
	Volumes []Volume `gorm:"-"`
}

// Holdings returns, by name, the first limit records after that name which have a volume or no stack. only may name the one to take.
func (s *Store) Holdings(ctx context.Context, scope spec.Scope, only, after string, limit int) (held []Holding, _ error) {
	const inUse = "EXISTS (SELECT 1 FROM stacks WHERE stacks.data_id = data_records.id)"
	query := within(s.db.Read(ctx), scope).Model(&Record{}).Select("id, name, app, provider, created_at, "+inUse+" AS in_use").
		Where("name > ? AND (EXISTS (SELECT 1 FROM volumes WHERE volumes.data_id = data_records.id) OR NOT "+inUse+")", after)
	if only != "" {
		query = query.Where("name = ?", only)
	}
	if err := db.Page(query, 0, limit).Order("name").Scan(&held).Error; err != nil || len(held) == 0 {
		return nil, err
	}
	records := within(s.db.Read(ctx), scope).Model(&Record{}).Select("id").Where("name BETWEEN ? AND ?", held[0].Name, held[len(held)-1].Name)
	var volumes []Volume
	err := s.db.Read(ctx).Omit("written").Where("data_id IN (?)", records).Order("name, node").Find(&volumes).Error
	byRecord := map[string][]Volume{}
	for _, volume := range volumes {
		byRecord[volume.DataID] = append(byRecord[volume.DataID], volume)
	}
	for i := range held {
		held[i].Volumes = byRecord[held[i].ID]
	}
	if err != nil {
		return nil, err
	}
	return held, nil
}
