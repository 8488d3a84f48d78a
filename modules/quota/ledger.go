// Package quota is the ledger of what each stack reserves on each node, and holds the tenants' limits on it.
package quota

import (
	"cmp"
	"math"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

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
	// OnSwarm counts against quotas alone. Such a stack has a Room on each of its nodes.
	OnSwarm bool
}

// ReservationOf works out what a stack takes.
func ReservationOf(scope spec.Scope, stackID, node string, stack *spec.Stack) Reservation {
	need := placement.CostOf(stack)
	r := Reservation{Scope: scope, StackID: stackID, Node: node, CPU: need.CPU, Memory: need.Memory, ChargedMemory: need.Charged, MemoryCapped: true}
	for _, service := range stack.Services {
		if service.Replicas > 0 {
			r.CPULimit = max(r.CPULimit, cmp.Or(service.Resources.CPULimit, math.MaxInt64))
			r.MemoryCapped = r.MemoryCapped && service.Resources.MemoryLimit > 0
		}
	}
	return r
}

// Cost is what the reservation holds.
func (r Reservation) Cost() placement.Cost {
	return placement.Cost{CPU: r.CPU, Memory: r.Memory, Charged: r.ChargedMemory}
}

// Plus returns the reservation, holding that much more.
func (r Reservation) Plus(more placement.Cost) Reservation {
	r.CPU, r.Memory, r.ChargedMemory = r.CPU+more.CPU, r.Memory+more.Memory, r.ChargedMemory+more.Charged
	return r
}

// Held returns a stack's reservations, by node.
func Held(query *gorm.DB, scope spec.Scope, stackID string) (map[string]Reservation, error) {
	var rows []Reservation
	err := db.Within(query, scope.Tenant, scope.Environment).Where("stack_id = ?", stackID).Find(&rows).Error
	held := map[string]Reservation{}
	for _, r := range rows {
		held[r.Node] = r
	}
	return held, err
}

// Reserved adds up the reservations of the plain containers on each node.
func Reserved(query *gorm.DB) (map[string]placement.Resources, error) {
	var sums []struct {
		Node string
		placement.Resources
	}
	err := query.Model(&Reservation{}).Where("NOT on_swarm").Group("node").Select("node, " + db.Sum("cpu") + " AS cpu, " + db.Sum("memory") + " AS memory").Scan(&sums).Error
	reserved := map[string]placement.Resources{}
	for _, sum := range sums {
		reserved[sum.Node] = sum.Resources
	}
	return reserved, err
}

// Release gives up a stack's reservation on one node.
func Release(tx *gorm.DB, stackID, node string) error {
	return tx.Where("stack_id = ? AND node = ?", stackID, node).Delete(&Reservation{}).Error
}

// Set stores a reservation. If it grows, the caller holds the nodes' lock, and has seen that it fits.
func Set(tx *gorm.DB, r Reservation) error {
	return tx.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "stack_id"}, {Name: "node"}},
		DoUpdates: clause.AssignmentColumns([]string{"cpu", "memory", "charged_memory", "cpu_limit", "memory_capped"}),
	}).Create(&r).Error
}

// Used adds up the stacks under scope. It leaves Disk to the data records.
func Used(query *gorm.DB, scope spec.Scope) (used Amounts, err error) {
	under := func() *gorm.DB { return db.Under(query, scope.Tenant, scope.Environment).Model(&Reservation{}) }
	stacks := under().Select("COUNT(DISTINCT stack_id)") // by itself, SQLite counts along the index, and sorts nothing
	err = under().Select(db.Sum("cpu")+" AS cpu, "+db.Sum("charged_memory")+" AS memory, (?) AS stacks", stacks).Scan(&used).Error
	return used, err
}

// Uncapped returns the reservations under the quota whose containers it does not limit.
func (q Quota) Uncapped(query *gorm.DB) (rows []Reservation, err error) {
	cpu := int64(math.MaxInt64)
	if q.CPU != nil {
		cpu = max(*q.CPU, placement.LeastCPU)
	} else if q.Memory == nil {
		return nil, nil
	}
	err = db.Under(query, q.Tenant, q.Environment).Where("cpu_limit > ? OR (? AND NOT memory_capped)", cpu, q.Memory != nil).Find(&rows).Error
	return rows, err
}

// Uncharged returns the reservations that were stored with no ChargedMemory.
func Uncharged(query *gorm.DB) (rows []Reservation, err error) {
	err = query.Omit("charged_memory").Where("charged_memory IS NULL").Find(&rows).Error
	return rows, err
}
