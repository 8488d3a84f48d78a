package stack

import (
	"slices"

	"gorm.io/gorm"

	"shc/modules/spec"
)

// Joined is a revision that runs, or may come to, with the segments that it joins.
type Joined struct {
	Name    string
	Summary Summary `gorm:"serializer:json"`
}

// OnSegments returns each stack's last good revision and those after it, if they join a segment.
func OnSegments(query *gorm.DB, scope spec.Scope) (joined []Joined, err error) {
	err = query.Table("revisions r").Select("s.name, r.summary").Joins("JOIN stacks s ON s.id = r.stack_id").
		Where(`r.tenant = ? AND r.environment = ? AND r.summary LIKE '%"segments"%'`, scope.Tenant, scope.Environment). // as its index has it
		Where("r.number >= COALESCE((SELECT MAX(g.number) FROM revisions g WHERE g.stack_id = r.stack_id AND g.good), 0)").
		Order("s.name").Find(&joined).Error
	return joined, err
}

// SegmentUsers returns the stacks on each segment, by its path.
func SegmentUsers(query *gorm.DB, scope spec.Scope) (map[string][]string, error) {
	joined, err := OnSegments(query, scope)
	users := map[string][]string{}
	for _, j := range joined {
		for _, path := range j.Summary.Segments {
			users[path] = slices.Compact(append(users[path], j.Name))
		}
	}
	return users, err
}
