package stack

import (
	"gorm.io/gorm"

	"shc/modules/spec"
)

// CountByStatus counts the stacks of all tenants.
func CountByStatus(query *gorm.DB) (map[Status]int, error) {
	var rows []struct {
		Status Status
		Stacks int
	}
	err := query.Model(&Stack{}).Select("status, COUNT(*) AS stacks").Group("status").Scan(&rows).Error
	counts := map[Status]int{}
	for _, row := range rows {
		counts[row.Status] = row.Stacks
	}
	return counts, err
}

// Scopes returns the environments that have a stack with that status.
func Scopes(query *gorm.DB, status Status) (scopes []spec.Scope, err error) {
	err = query.Model(&Stack{}).Where("status = ?", status).Distinct("tenant", "environment").Scan(&scopes).Error
	return scopes, err
}
