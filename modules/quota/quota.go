package quota

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/docker/go-units"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Amounts are thousandths of a CPU, bytes, bytes and a count.
type Amounts struct{ CPU, Memory, Disk, Stacks int64 }

// With adds one stack's reservations, as Used counts them.
func (a Amounts) With(reservations []Reservation) Amounts {
	for _, r := range reservations {
		a.CPU, a.Memory = a.CPU+r.CPU, a.Memory+r.ChargedMemory
	}
	a.Stacks += min(int64(len(reservations)), 1)
	return a
}

// Less subtracts other.
func (a Amounts) Less(other Amounts) Amounts {
	return Amounts{a.CPU - other.CPU, a.Memory - other.Memory, a.Disk - other.Disk, a.Stacks - other.Stacks}
}

// Quota limits a tenant, or one of its environments. A nil limit is none.
type Quota struct {
	spec.Scope
	CPU, Memory, Disk, Stacks *int64
	// DefaultMemory is the limit of a container that has none, where there is a memory quota.
	DefaultMemory *int64
	// OverDisk says that the tenant has been told.
	OverDisk bool
}

// TableName tells GORM where quotas are stored.
func (Quota) TableName() string { return "quotas" }

// Of returns the scope's own quota, which may have no limits.
func Of(query *gorm.DB, scope spec.Scope) (Quota, error) {
	quota := Quota{Scope: scope}
	err := db.Within(query, scope.Tenant, scope.Environment).Limit(1).Find(&quota).Error
	return quota, err
}

// Over returns the quotas that bind an environment: its own, then its tenant's.
func Over(query *gorm.DB, scope spec.Scope) (quotas []Quota, err error) {
	err = query.Where("tenant = ? AND environment IN ?", scope.Tenant, []string{"", scope.Environment}).Order("environment DESC").Find(&quotas).Error
	return quotas, err
}

// OnDisk returns every quota that has a limit on disk.
func OnDisk(query *gorm.DB) (quotas []Quota, err error) {
	err = query.Where("disk IS NOT NULL").Find(&quotas).Error
	return quotas, err
}

// Save stores the quota. The caller holds the tenant's lock.
func (q Quota) Save(tx *gorm.DB) error {
	key := []clause.Column{{Name: "tenant"}, {Name: "environment"}}
	return tx.Clauses(clause.OnConflict{Columns: key, UpdateAll: true}).Create(&q).Error
}

// SetOverDisk raises or lowers OverDisk.
func SetOverDisk(tx *gorm.DB, scope spec.Scope, over bool) error {
	return db.Within(tx, scope.Tenant, scope.Environment).Model(&Quota{}).Update("over_disk", over).Error
}

// Forget removes an environment's quota.
func Forget(tx *gorm.DB, scope spec.Scope) error {
	return db.Within(tx, scope.Tenant, scope.Environment).Delete(&Quota{}).Error
}

// CapsOf returns what the quotas make of each container on a node.
func CapsOf(quotas []Quota, node placement.Node) spec.Caps {
	var caps spec.Caps
	lower := func(have *int64, limit int64) { *have = min(cmp.Or(*have, limit), limit) }
	for _, q := range quotas {
		if q.CPU != nil {
			lower(&caps.CPU, min(max(*q.CPU, placement.LeastCPU), node.Size.CPU)) // the engine refuses any other
		}
		if q.Memory != nil {
			lower(&caps.Memory, max(*q.Memory, placement.LeastMemory))
		}
		if q.DefaultMemory != nil {
			caps.DefaultMemory = cmp.Or(caps.DefaultMemory, *q.DefaultMemory)
		}
		caps.Logs = caps.Logs || q.Disk != nil
	}
	return caps
}

// unit reads and shows one kind of amount.
type unit struct {
	example string
	parse   func(string) (float64, error)
	show    func(int64) string
}

var (
	cpus = unit{"a number of CPUs such as 1.5", func(text string) (float64, error) {
		number, err := strconv.ParseFloat(text, 64)
		return number * 1000, err
	}, func(n int64) string { return fmt.Sprint(float64(n) / 1000) }}
	size = unit{"a size such as 4GiB", func(text string) (float64, error) {
		number, err := units.RAMInBytes(text)
		return float64(number), err
	}, func(n int64) string { return units.BytesSize(float64(n)) }}
	count = unit{"a whole number", func(text string) (float64, error) {
		number, err := strconv.Atoi(text)
		return float64(number), err
	}, func(n int64) string { return strconv.FormatInt(n, 10) }}
)

// Change sets the limits that the request names, and describes them.
func (q *Quota) Change(req wire.QuotaRequest) (changes []string, _ error) {
	for _, field := range []struct {
		name, text string
		unit
		limit **int64
		least int64
	}{
		{"cpu", req.CPU, cpus, &q.CPU, 0}, {"memory", req.Memory, size, &q.Memory, 0}, {"disk", req.Disk, size, &q.Disk, 0},
		{"stacks", req.Stacks, count, &q.Stacks, 0}, {"default memory", req.DefaultMemory, size, &q.DefaultMemory, placement.LeastMemory},
	} {
		switch number, err := field.parse(strings.TrimSpace(field.text)); {
		case field.text == "":
		case field.text == "none":
			*field.limit, changes = nil, append(changes, field.name+" none")
		case err == nil && number >= float64(field.least) && number <= placement.MostBytes:
			*field.limit = new(int64(math.Round(number)))
			changes = append(changes, field.name+" "+field.show(**field.limit))
		default:
			return nil, errs.BadRequest.Newf("the %s %.40q is not %s, of at least %s, or none", field.name, field.text, field.example, field.show(field.least))
		}
	}
	if len(changes) == 0 {
		return nil, errs.BadRequest.Newf("name a limit to set: cpu, memory, disk, stacks or default memory")
	}
	return changes, nil
}

// Free lowers free to what the quota leaves beside what is used. It may be negative.
func (q Quota) Free(used Amounts, free placement.Cost) placement.Cost {
	if q.CPU != nil {
		free.CPU = min(free.CPU, *q.CPU-used.CPU)
	}
	if q.Memory != nil {
		free.Charged = min(free.Charged, *q.Memory-used.Memory)
	}
	return free
}

// Binding returns the quota without the limits that need takes nothing of. A tenant who is over one can still change its stacks.
func (q Quota) Binding(need Amounts) Quota {
	for limit, amount := range map[**int64]int64{&q.CPU: need.CPU, &q.Memory: need.Memory, &q.Disk: need.Disk, &q.Stacks: need.Stacks} {
		if amount <= 0 {
			*limit = nil
		}
	}
	return q
}

// Check refuses a need that does not fit beside what is used, and names each limit that it passes.
func (q Quota) Check(used, need Amounts) error {
	var passed, hints []string
	for _, r := range []struct {
		name string
		unit
		limit      *int64
		used, need int64
		hint       string
	}{
		{"stacks", count, q.Stacks, used.Stacks, need.Stacks, "uninstall a stack"},
		{"cpu", cpus, q.CPU, used.CPU, need.CPU, "lower the CPU reservations or the replicas"},
		{"memory", size, q.Memory, used.Memory, need.Memory, "give each service a lower mem_limit, since one without is charged the default"},
		{"disk", size, q.Disk, used.Disk, need.Disk, "delete data, which `shc volume list` shows"},
	} {
		if r.limit != nil && r.used+r.need > *r.limit {
			passed = append(passed, fmt.Sprintf("%s: need %s, used %s, limit %s", r.name, r.show(r.need), r.show(r.used), r.show(*r.limit)))
			hints = append(hints, r.hint)
		}
	}
	if passed == nil {
		return nil
	}
	return errs.QuotaExceeded.Newf("over the quota of %s: %s", q.Path(), strings.Join(passed, "; ")).
		Hint("%s; or ask the operator for more", strings.Join(hints, "; "))
}
