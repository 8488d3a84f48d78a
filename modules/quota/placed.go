package quota

import (
	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Placed is all that a stack holds on one node.
type Placed struct {
	spec.Scope
	Name string
	placement.Resources
}

// PlacedOn returns a page of the stacks on a node, of every tenant. A Swarm worker without an agent has only a swarmID.
func PlacedOn(query *gorm.DB, node, swarmID string, page wire.Page) (placed []Placed, err error) {
	const held = `JOIN (SELECT stack_id, cpu, memory FROM reservations WHERE node = ? AND NOT on_swarm
		UNION ALL SELECT stack_id, cpu, memory FROM swarm_room WHERE swarm_id = ?) held ON held.stack_id = stacks.id`
	const stack = "tenant, environment, name"
	err = db.Page(query, page.Offset, page.Limit).Table("stacks").Joins(held, node, swarmID).Group(stack).Order(stack).
		Select(stack + ", " + db.Sum("cpu") + " AS cpu, " + db.Sum("memory") + " AS memory").Scan(&placed).Error
	return placed, err
}
