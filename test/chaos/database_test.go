package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

const slotColumn = "tenant || '/' || name"

func (r *rig) checkDeployments() error {
	open := r.rows("deployments WHERE finished_at IS NULL OR rollback = 'stuck' OR lock_key IS NOT NULL", "id", "kind", "tenant", "subject", "status", "rollback")
	return same("deployments that have not ended", open, nil)
}

// checkStacks compares the rows, and what the API makes of them, with what the tenants were told.
func (r *rig) checkStacks() (err error) {
	var want, shown, revisions []string
	for _, s := range r.existing() {
		want, revisions = append(want, line(s, "running", s.revision)), append(revisions, line(s, "has", len(s.good)))
		stack, unread := s.api.Stack(r.t.Context(), s.name)
		shown, err = append(shown, line(s, stack.Status, stack.Revision)), errors.Join(err, unread)
	}
	const kept = "CASE WHEN (SELECT COUNT(*) FROM revisions WHERE stack_id = id AND NOT good) > 0 THEN -1 ELSE (SELECT COUNT(*) FROM revisions WHERE stack_id = id) END"
	return errors.Join(err, same("rows", r.rows("stacks", slotColumn, "status", "revision"), want), same("the API", shown, want),
		same("revisions, or -1 if any is not good", r.rows("stacks", slotColumn, "'has'", kept), revisions))
}

// checkQuotas works out from the tenants' own requests what the ledger must hold.
func (r *rig) checkQuotas() (err error) {
	var reserved, rooms []string
	containers, stacks := map[string]int{}, map[string]int{}
	for _, s := range r.existing() {
		each := s.live().replicas + 1
		containers[s.tenant] += each * s.copies()
		stacks[s.tenant]++
		for range s.copies() {
			reserved = append(reserved, line(s, each*replicaCPU, each*replicaMemory, each*replicaLimit))
		}
		if s.runtime == "swarm" {
			rooms = append(rooms, line(s, each*replicaCPU, each*replicaMemory))
		}
	}
	for _, tenant := range tenants {
		used, n := r.server.Quota(r.t, tenant).Used, containers[tenant]
		got := fmt.Sprintf("%.0f %d %d", *used.CPU*1000, *used.Memory, *used.Stacks)
		err = errors.Join(err, same("what "+tenant+" uses", []string{got}, []string{line(n*replicaCPU, n*replicaLimit, stacks[tenant])}))
	}
	const owner = "s.tenant || '/' || s.name"
	return errors.Join(err,
		same("reservations", r.rows("reservations JOIN stacks s ON s.id = stack_id", owner, "cpu", "memory", "charged_memory"), reserved),
		same("room in the swarm", r.rows("swarm_room JOIN stacks s ON s.id = stack_id GROUP BY s.tenant, s.name", owner, "SUM(cpu)", "SUM(memory)"), rooms))
}

// checkSecrets requires one document for each data record, and that a store has the password that it was first given.
func (r *rig) checkSecrets() (err error) {
	var records []string
	for _, s := range r.stacks {
		if s.stage != empty {
			records = append(records, s.String())
		}
	}
	for _, s := range r.existing() {
		ctx, cancel := context.WithTimeout(r.t.Context(), visitorPatience)
		err = errors.Join(err, s.requirePassword(ctx))
		cancel()
		for _, gateway := range s.gateways() {
			if _, page := r.visit(r.t.Context(), gateway, http.MethodGet, s.host("store"), "/env/PASSWORD", ""); page != s.password {
				err = errors.Join(err, fmt.Errorf("the store of %s has the password %.40q, and not %q", s, page, s.password))
			}
		}
	}
	return errors.Join(err, same("data records", r.rows("data_records", slotColumn), records),
		same("documents", r.rows("secrets WHERE namespace <> 'system'", "namespace", "name"), r.rows("data_records", "'data/' || id", "secrets_key")))
}
