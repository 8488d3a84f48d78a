// Package quota is the ledger of what each stack reserves on each node, and holds the tenants' limits on it.
package quota

import (
	"cmp"
	"math"

	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/spec"
)

// Reservation goes with its stack's row.
type Reservation struct {
	spec.Scope
	StackID string
	Node    string
	// CPU and Memory count against the node. CPU and ChargedMemory count against quotas.
	CPU           int64
	Memory        int64
	ChargedMemory int64
	// CPULimit is the largest of a container, and MemoryCapped says that each has one for memory.
	// A stack from before its quota may have more than that allows.
	CPULimit     int64
	MemoryCapped bool
}

// ReservationOf works out what a stack takes.
func ReservationOf(scope spec.Scope, stackID, node string, stack *spec.Stack) Reservation {
	need := placement.Need(stack)
	r := Reservation{Scope: scope, StackID: stackID, Node: node, CPU: need.CPU, Memory: need.Memory, ChargedMemory: placement.ChargedMemory(stack), MemoryCapped: true}
	for _, service := range stack.Services {
		if service.Replicas > 0 {
			r.CPULimit = max(r.CPULimit, cmp.Or(service.Resources.CPULimit, math.MaxInt64))
			r.MemoryCapped = r.MemoryCapped && service.Resources.MemoryLimit > 0
		}
	}
	return r
}

// Reserve takes room on the node, or refuses. The caller holds the node's lock.
func Reserve(tx *gorm.DB, node placement.Node, r Reservation) error {
	var reserved placement.Resources
	err := tx.Model(&Reservation{}).Where("node = ?", node.Name).Select(db.Sum("cpu") + " AS cpu, " + db.Sum("memory") + " AS memory").Scan(&reserved).Error
	if err != nil {
		return err
	}
	if err := placement.CheckRoom(node, reserved, placement.Resources{CPU: r.CPU, Memory: r.Memory}); err != nil {
		return err
	}
	return tx.Create(&r).Error
}

// Used adds up the stacks under scope. It leaves Disk to the data records.
func Used(query *gorm.DB, scope spec.Scope) (used Amounts, err error) {
	err = db.Under(query, scope.Tenant, scope.Environment).Model(&Reservation{}).
		Select(db.Sum("cpu") + " AS cpu, " + db.Sum("charged_memory") + " AS memory, COUNT(DISTINCT stack_id) AS stacks").Scan(&used).Error
	return used, err
}

// Uncapped returns the reservations under the quota whose containers it does not limit.
func (q Quota) Uncapped(query *gorm.DB) (rows []Reservation, err error) {
	cpu := int64(math.MaxInt64)
	if q.CPU != nil {
		cpu = max(*q.CPU, placement.LeastCPU)
	}
	err = db.Under(query, q.Tenant, q.Environment).Where("cpu_limit > ? OR (? AND NOT memory_capped)", cpu, q.Memory != nil).Find(&rows).Error
	return rows, err
}

// Uncharged returns the reservations that were stored with no ChargedMemory.
func Uncharged(query *gorm.DB) (rows []Reservation, err error) {
	err = query.Omit("charged_memory").Where("charged_memory IS NULL").Find(&rows).Error
	return rows, err
}

// Charge completes one of those.
func Charge(tx *gorm.DB, r Reservation) error {
	return tx.Where("stack_id = ? AND node = ?", r.StackID, r.Node).Select("charged_memory", "cpu_limit", "memory_capped").Updates(&r).Error
}
