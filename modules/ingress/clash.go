package ingress

import (
	"cmp"
	"fmt"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Clashes returns a conflict for each of the revision's hosts and ports that another stack has. It names that stack only inside the revision's own environment.
func Clashes(query *gorm.DB, installed *stack.Installed) (found []wire.Change, err error) {
	add := func(resource, name, holderID string) {
		holder, unread := stack.NameOf(query, installed.Scope, holderID)
		cause := "is taken by another stack"
		if holder != "" {
			cause = fmt.Sprintf("is taken by stack %q", holder)
		}
		found, err = append(found, wire.Change{Op: wire.OpConflict, Resource: resource, Name: name, Cause: cause}), cmp.Or(err, unread)
	}
	var hosts []hostRow
	var ports []portRow
	if wanted := installed.Spec().Hosts(); len(wanted) > 0 {
		err = query.Where("name IN ? AND stack_id <> ?", wanted, installed.ID).Order("name").Find(&hosts).Error
	}
	for _, row := range hosts {
		add("host", row.Name, row.StackID)
	}
	wanted, byNumber := installed.Spec().HeldPorts(), map[uint16][]portRow{}
	if err == nil && len(wanted) > 0 && !installed.OnSwarm() {
		err = query.Where("node IN ? AND stack_id <> ?", installed.Gateways(), installed.ID).Find(&ports).Error
	}
	for _, row := range ports {
		byNumber[row.Number] = append(byNumber[row.Number], row)
	}
	for _, port := range wanted {
		for _, other := range byNumber[port.Host] {
			if port.Clashes(other.port()) {
				add("port", port.String(), other.StackID)
			}
		}
	}
	return found, err
}

func requireUntaken(tx *gorm.DB, installed *stack.Installed) error {
	switch found, err := Clashes(tx, installed); {
	case err != nil || len(found) == 0:
		return err
	case found[0].Resource == "host":
		return errs.HostTaken.Newf("host %s %s", found[0].Name, found[0].Cause).Hint("choose another --host")
	default:
		return errs.PortTaken.Newf("port %s %s", found[0].Name, found[0].Cause).Hint("publish another port, or route to the service with --host")
	}
}
