// Package quota is the ledger of what each stack reserves on each node.
package quota

import (
	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/spec"
)

// A reservation goes with its stack's row.
type reservation struct {
	spec.Scope
	StackID string
	Node    string
	CPU     int64
	Memory  int64
}

// Reserve takes room for a stack, or refuses. The caller holds the node's lock.
func Reserve(tx *gorm.DB, scope spec.Scope, stackID string, node placement.Node, need placement.Resources) error {
	var reserved placement.Resources
	err := tx.Model(&reservation{}).Where("node = ?", node.Name).
		Select("CAST(COALESCE(SUM(cpu), 0) AS BIGINT) AS cpu, CAST(COALESCE(SUM(memory), 0) AS BIGINT) AS memory").Scan(&reserved).Error
	if err != nil {
		return err
	}
	if err := placement.CheckRoom(node, reserved, need); err != nil {
		return err
	}
	return tx.Create(&reservation{scope, stackID, node.Name, need.CPU, need.Memory}).Error
}
