package policy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// classes sorts the keys of one of compose-go's types. A key that is in none of them is refused too.
type classes struct {
	// taken keys are copied, rewritten or granted by this package, or were dealt with by the loader.
	taken string
	// inert keys have no effect here, and get a note.
	inert string
	// refused holds each key's reason.
	refused map[string]string
}

const (
	forWindows  = "is for Windows"
	otherThings = "names containers outside the stack"
	useHooks    = "is not supported; use a hook in app.yaml"
	notHere     = "is not supported"
	// The engine's BuildKit ignores memory limits, and runs outside the firewall.
	needsBuildKit = "needs BuildKit, which cannot be held to a tenant's limits; build the image elsewhere"
)

func table() map[string]classes {
	return map[string]classes{
		"Project": {taken: "name services networks volumes secrets configs", refused: map[string]string{"jobs": useHooks, "models": notHere}},
		"ServiceConfig": {
			taken: `name profiles deploy restart scale container_name extends links cap_add cap_drop cgroup cpu_period cpu_quota cpus cpuset
				cpu_shares command configs device_cgroup_rules devices dns dns_opt dns_search domainname entrypoint environment env_file
				extra_hosts group_add gpus hostname image init ipc isolation labels label_file logging mem_limit mem_reservation memswap_limit
				mem_swappiness mac_address network_mode networks oom_score_adj pid pids_limit platform privileged pull_policy read_only
				runtime secrets security_opt shm_size stop_grace_period stop_signal storage_opt sysctls tmpfs ulimits user userns_mode uts
				volumes working_dir depends_on expose healthcheck ports stdin_open tty build`,
			inert: "attach develop pull_refresh_after",
			refused: map[string]string{
				"cpu_count": forWindows, "cpu_percent": forWindows, "credential_spec": forWindows,
				"external_links": otherThings, "volumes_from": "is not supported; mount the volumes by name",
				"pre_start": useHooks, "post_start": useHooks, "pre_stop": useHooks,
				"cgroup_parent": "would leave shc's control", "oom_kill_disable": "can hang the node",
				"cpu_rt_period": "starves other stacks", "cpu_rt_runtime": "starves other stacks",
				"use_api_socket": "is not supported; mount /var/run/docker.sock, with its grant",
				"provider":       notHere, "models": notHere, "annotations": notHere, "blkio_config": notHere, "umask": notHere,
				"net": notHere, "log_driver": notHere, "log_opt": notHere, "volume_driver": notHere, "dockerfile": notHere,
			},
		},
		"BuildConfig": {
			taken: "context dockerfile dockerfile_inline args labels target no_cache pull network extra_hosts shm_size",
			inert: "tags cache_from cache_to no_cache_filter platforms ulimits provenance sbom",
			refused: map[string]string{
				"ssh": needsBuildKit, "secrets": needsBuildKit, "additional_contexts": needsBuildKit,
				"entitlements": notHere, "privileged": notHere, "isolation": forWindows,
			},
		},
		"DeployConfig":      {taken: "mode replicas resources restart_policy update_config placement endpoint_mode", inert: "labels rollback_config"},
		"Placement":         {taken: "constraints max_replicas_per_node", inert: "preferences"},
		"UpdateConfig":      {taken: "order", inert: "parallelism delay failure_action monitor max_failure_ratio"},
		"Resources":         {taken: "limits reservations"},
		"Resource":          {taken: "cpus memory pids devices", refused: map[string]string{"generic_resources": notHere}},
		"RestartPolicy":     {taken: "condition max_attempts", inert: "delay window"},
		"HealthCheckConfig": {taken: "test timeout interval retries start_period start_interval disable"},
		"ServicePortConfig": {taken: "name mode host_ip target published protocol app_protocol"},
		"ServiceVolumeConfig": {
			taken: "type source target read_only consistency bind volume tmpfs", refused: map[string]string{"image": notHere},
		},
		"ServiceVolumeBind":      {taken: "propagation create_host_path", inert: "selinux", refused: map[string]string{"recursive": notHere}},
		"ServiceVolumeVolume":    {taken: "nocopy subpath", inert: "labels"},
		"ServiceVolumeTmpfs":     {taken: "size mode"},
		"ServiceConfigObjConfig": {taken: "source target uid gid mode"},
		"ServiceSecretConfig":    {taken: "source target uid gid mode"},
		"ServiceNetworkConfig": {
			taken: "aliases driver_opts ipv4_address ipv6_address priority use_service_name_alias", inert: "gw_priority",
			refused: map[string]string{"interface_name": notHere, "link_local_ips": notHere, "mac_address": "is not supported here; give it to the service"},
		},
		"ServiceDependency": {taken: "condition required restart"},
		"ExtendsConfig":     {taken: "file service"},
		"EnvFile":           {taken: "path required format"},
		"LoggingConfig":     {taken: "driver options"},
		"DeviceMapping":     {taken: "source target permissions"},
		"DeviceRequest":     {taken: "capabilities driver count device_ids options"},
		"UlimitsConfig":     {taken: "single soft hard"},
		"NetworkConfig":     {taken: "name driver driver_opts ipam external internal attachable labels enable_ipv4 enable_ipv6"},
		"IPAMConfig":        {taken: "driver config", refused: map[string]string{"options": notHere}},
		"IPAMPool":          {taken: "subnet gateway ip_range aux_addresses"},
		"VolumeConfig":      {taken: "name driver driver_opts external labels"},
		"SecretConfig":      fileObject(),
		"ConfigObjConfig":   fileObject(),
	}
}

func fileObject() classes {
	return classes{taken: "name file environment content external", inert: "labels", refused: map[string]string{
		"driver": notHere, "driver_opts": notHere, "template_driver": "is not supported; use a .tmpl file",
	}}
}

func among(keys, key string) bool { return slices.Contains(strings.Fields(keys), key) }

// keyOf returns a field's name in a compose file, or "" if no file can set it.
func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	if !field.IsExported() || field.Anonymous || key == "-" || field.Type == reflect.TypeFor[types.Extensions]() {
		return ""
	}
	return cmp.Or(key, strings.ToLower(field.Name))
}

// classify walks the model, and refuses every key that is set and not known to be safe.
func (a *admission) classify(value reflect.Value, keys []string) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for _, item := range value.Seq2() {
			a.classify(item, keys)
		}
	case reflect.Map:
		byName := map[string]reflect.Value{}
		for name, item := range value.Seq2() {
			byName[name.String()] = item
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			a.classify(byName[name], append(slices.Clip(keys), name))
		}
	case reflect.Struct:
		a.classifyFields(value, keys)
	default:
	}
}

func (a *admission) classifyFields(value reflect.Value, keys []string) {
	class := a.table[value.Type().Name()]
	for _, field := range reflect.VisibleFields(value.Type()) {
		key, item := keyOf(field), value.FieldByIndex(field.Index)
		if key == "" || item.IsZero() || (item.Kind() == reflect.Map || item.Kind() == reflect.Slice) && item.Len() == 0 {
			continue
		}
		switch at := append(slices.Clip(keys), key); {
		case among(class.taken, key):
			a.classify(item, at)
		case among(class.inert, key):
			a.note(at, "has no effect")
		default:
			a.refuse(at, "%s", cmp.Or(class.refused[key], notHere))
		}
	}
}
