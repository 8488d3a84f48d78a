package job

import (
	"maps"
	"strconv"

	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Targets returns a group for each replica behind each of a stack's exporters.
func Targets(installed *stack.Installed, addresses map[spec.Container]string) (groups []wire.TargetGroup) {
	st := installed.Spec()
	for _, exporter := range st.Exporters {
		owner, _ := st.Service(st.NetworkOwner(exporter.Service))
		for _, replica := range spec.UpTo(owner.Replicas) {
			address, placed := addresses[installed.Current.Layout.Container(owner.Name, replica)]
			labels := map[string]string{
				"__metrics_path__": exporter.Path, "shc_tenant": installed.Tenant, "shc_environment": installed.Environment,
				"shc_stack": installed.Name, "shc_service": exporter.Service, "shc_exporter": exporter.Name,
				// The address changes with each upgrade, and would start new series.
				"instance": installed.Name + "-" + exporter.Service + "-" + strconv.Itoa(replica) + ":" + strconv.Itoa(int(exporter.Port)),
			}
			if len(installed.Current.Nodes) > 1 {
				labels["shc_node"] = installed.Node
			}
			if maps.Copy(labels, exporter.Labels); placed {
				groups = append(groups, wire.TargetGroup{Targets: []string{address + ":" + strconv.Itoa(int(exporter.Port))}, Labels: labels})
			}
		}
	}
	return groups
}
