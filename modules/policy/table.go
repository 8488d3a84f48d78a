package policy

import "sync"

// byKey holds a text for some of a type's keys. docs/compose-support.md is made of these texts.
type byKey map[string]string

// classes sorts the keys of one of compose-go's types. A key that is in none of them is refused too.
type classes struct {
	// taken keys mean what they mean to Compose, and rewritten says what becomes of each of the others that count.
	taken     string
	rewritten byKey
	// inert keys have no effect here, and get a note. implied ones get none, since the loader fills them in.
	inert, implied string
	// refused holds each key's reason. Those of refusedInUse pass where no service uses their owner.
	refused, refusedInUse byKey

	// The rest qualify a taken or rewritten key, and the keys below it: which values are refused, which need
	// a grant, and which Swarm cannot express.
	limits, grants, notOnSwarm byKey
}

const (
	forWindows  = "is for Windows"
	otherThings = "names containers outside the stack"
	useHooks    = "is not supported; use a hook in app.yaml"
	notHere     = "is not supported"
	// The engine's BuildKit ignores memory limits, and runs outside the firewall.
	needsBuildKit = "needs BuildKit, which cannot be held to a tenant's limits; build the image elsewhere"

	anyValue       = "any value"
	negative       = "a negative number"
	outsideFolder  = "a path outside the app's folder"
	otherContainer = "`container:NAME`, or a service that has not exactly one replica"
	reservedLabels = "names that start with `shc.`, `com.docker.`, `io.docker.` or `org.dockerproject.`"
	spaced         = "an entry with a space"
	scoped         = "a name scoped to the stack"
	onlyOnSwarm    = "has an effect only on Swarm"
	shortestCheck  = "raised to 100ms if less"
	composeLoses   = "holds on Engine 20.10 too, where Compose loses it"
	driverOptions  = "`driver-options`"
	hostNamespaces = "`host-namespaces`, for `host`"
)

var table = sync.OnceValue(func() map[string]classes {
	return map[string]classes{
		"Project": {
			taken: "services networks volumes secrets configs include", implied: "version",
			rewritten: byKey{"name": "the stack's name for `shc deploy`, unless that is given another"},
			refused:   byKey{"jobs": useHooks, "models": notHere}, limits: byKey{"include": outsideFolder},
		},
		"ServiceConfig": serviceClasses(),
		"BuildConfig": {
			taken: "context dockerfile dockerfile_inline args labels target no_cache pull network extra_hosts shm_size",
			inert: "tags cache_from cache_to no_cache_filter platforms ulimits provenance sbom",
			refused: byKey{
				"ssh": needsBuildKit, "secrets": needsBuildKit, "additional_contexts": needsBuildKit,
				"entitlements": notHere, "privileged": notHere, "isolation": forWindows,
			},
			limits: byKey{"context": "a URL, or " + outsideFolder, "labels": reservedLabels, "network": "all but `default` and `none`", "extra_hosts": spaced},
		},
		"DeployConfig": {
			taken: "replicas resources restart_policy update_config placement", inert: "labels rollback_config",
			rewritten: byKey{"mode": "`global` " + onlyOnSwarm + ", and the job modes have none", "endpoint_mode": "always `dnsrr`"},
			limits:    byKey{"replicas": negative},
		},
		"Placement":    {rewritten: byKey{"constraints": onlyOnSwarm, "max_replicas_per_node": onlyOnSwarm}, inert: "preferences"},
		"UpdateConfig": {taken: "order", inert: "parallelism delay failure_action monitor max_failure_ratio"},
		"Resources":    {taken: "limits reservations"},
		"Resource": {
			taken: "cpus memory pids devices", refused: byKey{"generic_resources": notHere},
			limits: byKey{"cpus": negative, "memory": "less than 6 MiB", "pids": negative},
			grants: byKey{"devices": "`device:gpu`"}, notOnSwarm: byKey{"devices": anyValue},
		},
		"RestartPolicy": {taken: "condition max_attempts", inert: "delay window"},
		"HealthCheckConfig": {taken: "test retries disable", rewritten: byKey{
			"timeout": shortestCheck, "interval": shortestCheck, "start_period": shortestCheck, "start_interval": shortestCheck + ", and left out below Engine 25",
		}},
		"ServicePortConfig": {
			taken: "host_ip target protocol", inert: "name app_protocol", implied: "mode",
			rewritten: byKey{"published": "reserved on the node, or [a route](compose.md#ports)"},
			limits:    byKey{"published": "a range for one container port; several replicas, outside Swarm"}, notOnSwarm: byKey{"host_ip": "one address"},
		},
		"ServiceVolumeConfig": {
			taken: "target read_only bind volume tmpfs", inert: "consistency", refused: byKey{"image": notHere},
			rewritten: byKey{
				"type": "a `tmpfs` becomes an entry of the service's `tmpfs`",
				"source": "an undeclared volume is declared. An anonymous volume, like an image's `VOLUME`, is a kept volume for each replica. " +
					"A [relative bind](compose.md#relative-binds) is a kept volume. `/etc/localtime` and `/etc/timezone` are read-only, if the node has them",
			},
			limits: byKey{"type": "all but `volume`, `bind` and `tmpfs`", "source": "a relative path that leaves the app's folder", "target": "`/`, or a path in `/proc`"},
			grants: byKey{"source": "`docker-socket`, for the engine's; `host-path:/PREFIX`, for any other absolute path"},
		},
		"ServiceVolumeBind": {
			taken: "propagation", inert: "selinux", refused: byKey{"recursive": notHere},
			rewritten: byKey{"create_host_path": composeLoses},
			grants:    byKey{"propagation": driverOptions + ", for `shared` and `rshared`"},
		},
		"ServiceVolumeVolume":    {taken: "nocopy subpath", inert: "labels", limits: byKey{"subpath": "any value, below Engine 26"}, notOnSwarm: byKey{"subpath": anyValue}},
		"ServiceVolumeTmpfs":     {taken: "size mode"},
		"ServiceConfigObjConfig": fileUse(),
		"ServiceSecretConfig":    fileUse(),
		"ServiceNetworkConfig": {
			taken: "aliases driver_opts ipv4_address ipv6_address priority use_service_name_alias", inert: "gw_priority",
			refused:    byKey{"interface_name": notHere, "link_local_ips": notHere, "mac_address": "is not supported here; give it to the service"},
			grants:     byKey{"driver_opts": driverOptions, "ipv4_address": driverOptions, "ipv6_address": driverOptions},
			notOnSwarm: byKey{"ipv4_address": anyValue, "ipv6_address": anyValue},
		},
		"ServiceDependency": {taken: "condition required", implied: "restart"},
		"ExtendsConfig":     {taken: "file service", limits: byKey{"file": outsideFolder}},
		"EnvFile":           {taken: "path required format", limits: byKey{"path": outsideFolder, "format": "all but `raw`"}},
		"LoggingConfig": {
			taken: "driver", rewritten: byKey{"options": "`tag` has no effect on a log that stays on the node"},
			limits: byKey{"options": "a log of more than 20 GiB; a `max-buffer-size` over 32 MiB"},
			grants: byKey{"driver": driverOptions + ", but for `json-file`, `local` and `none`"},
		},
		"DeviceMapping": {taken: "source target permissions", limits: byKey{"source": "all but an absolute path"}},
		"DeviceRequest": {taken: "capabilities driver count device_ids options"},
		"UlimitsConfig": {taken: "single soft hard"},
		"NetworkConfig": {
			taken: "driver_opts ipam internal labels enable_ipv4 enable_ipv6", inert: "attachable",
			rewritten: byKey{
				"name": scoped, "driver": "`bridge` and `overlay` both mean the runtime's own",
				"external": "the stack's default network; one named `NETWORK/SEGMENT` also joins that [segment](networks.md)",
			},
			limits:     byKey{"driver": "`host`, `none` and `null`", "enable_ipv4": "`false`", "labels": reservedLabels},
			grants:     byKey{"driver": driverOptions + ", for any other", "driver_opts": driverOptions, "enable_ipv6": driverOptions},
			notOnSwarm: byKey{"driver": "any other", "enable_ipv6": anyValue},
		},
		"IPAMConfig": {taken: "driver config", refused: byKey{"options": notHere}, limits: byKey{"driver": "all but `default`"}, grants: byKey{"config": driverOptions}},
		"IPAMPool":   {taken: "subnet gateway ip_range aux_addresses"},
		"VolumeConfig": {
			taken: "driver driver_opts labels", rewritten: byKey{"name": scoped},
			refusedInUse: byKey{"external": "a stack cannot use a volume outside itself; without external, shc keeps the volume"},
			limits:       byKey{"name": "that of another volume", "driver_opts": "a bind whose `device` is a relative path", "labels": reservedLabels},
			grants:       byKey{"driver": driverOptions + ", but for `local`", "driver_opts": driverOptions + ", unless all are empty"},
		},
		"SecretConfig":    fileObject(),
		"ConfigObjConfig": fileObject(),
	}
})

func serviceClasses() classes {
	const cpuLimit, readOnlyFiles = "the `cpus` that `cpu_quota` and `cpu_period` come to", "read-only files, in a volume that goes with the stack"
	return classes{
		taken: `name profiles deploy restart scale extends cap_add cap_drop cgroup cpus cpuset command device_cgroup_rules devices
			dns dns_opt dns_search domainname entrypoint env_file extra_hosts group_add gpus init ipc labels label_file logging
			mem_limit mem_reservation memswap_limit mem_swappiness networks oom_score_adj pid pids_limit platform privileged
			read_only runtime security_opt shm_size stop_grace_period stop_signal storage_opt sysctls tmpfs ulimits user userns_mode uts
			volumes working_dir depends_on expose healthcheck ports stdin_open tty`,
		rewritten: byKey{
			"build": "an image that shc [builds](builds.md) and names", "image": "pinned, and run by its digest or id",
			"pull_policy": "a period, such as `daily`, counts as `always`", "configs": readOnlyFiles, "secrets": readOnlyFiles,
			"container_name": "an alias inside the stack", "links": "each alias names its service for the whole stack",
			"hostname":     "an alias inside the stack, if the service is in the shared network or a segment",
			"network_mode": "`bridge`, `default` and an empty one become the stack's default network",
			"environment":  "a name with no value and no var keeps the image's value, where Compose would unset it",
			"cpu_period":   cpuLimit, "cpu_quota": cpuLimit, "cpu_shares": "lowered to 1024 if more",
			"isolation": "`default` is left unsaid", "mac_address": composeLoses,
		},
		inert: "attach develop pull_refresh_after",
		refused: byKey{
			"cpu_count": forWindows, "cpu_percent": forWindows, "credential_spec": forWindows,
			"external_links": otherThings, "volumes_from": "is not supported; mount the volumes by name",
			"pre_start": useHooks, "post_start": useHooks, "pre_stop": useHooks,
			"cgroup_parent": "would leave shc's control", "oom_kill_disable": "can hang the node",
			"cpu_rt_period": "starves other stacks", "cpu_rt_runtime": "starves other stacks",
			"use_api_socket": "is not supported; mount /var/run/docker.sock, with its grant",
			"provider":       notHere, "models": notHere, "annotations": notHere, "blkio_config": notHere, "umask": notHere,
			"net": notHere, "log_driver": notHere, "log_opt": notHere, "volume_driver": notHere, "dockerfile": notHere,
		},
		limits: byKey{
			"image": "an image's id", "labels": reservedLabels, "label_file": outsideFolder, "isolation": "all but `default`",
			"network_mode": "a network's name, " + otherContainer, "pid": otherContainer, "ipc": otherContainer,
			"cpus": "less than 0.01", "pids_limit": negative, "oom_score_adj": negative, "scale": negative,
			"mem_limit": "less than 6 MiB", "memswap_limit": "less than 6 MiB, and so -1", "mem_reservation": "less than 6 MiB, or more than the limit",
			"dns": spaced, "dns_opt": spaced, "dns_search": spaced, "extra_hosts": spaced,
			"security_opt": "a seccomp profile", "storage_opt": "all but `size`", "stop_grace_period": "more than an hour",
			"tmpfs": "options other than " + quoted(tmpfsOptionNames), "working_dir": "a path in `/proc`",
		},
		grants: byKey{
			"privileged": "`privileged`", "device_cgroup_rules": "`privileged`", "devices": "`device:/PATH`", "gpus": "`device:gpu`",
			"network_mode": "`host-network`, for `host`", "cap_add": "`capability:NAME`, but for " + quoted(safeCapabilities),
			"pid": hostNamespaces, "ipc": hostNamespaces, "uts": hostNamespaces, "userns_mode": hostNamespaces, "cgroup": hostNamespaces,
			"extra_hosts": "`host-access`, for `host-gateway`", "dns": "`host-access`, for a loopback, link-local or unspecified address",
			"security_opt": "`unconfined`, but for `no-new-privileges`", "runtime": "`unconfined`", "ulimits": "`unconfined`, for `rtprio` and `nice`",
			"sysctls": "`unconfined`, but for " + quoted(safeSysctls), "cpuset": driverOptions, "mac_address": driverOptions,
		},
		notOnSwarm: byKey{
			"privileged": anyValue, "devices": anyValue, "device_cgroup_rules": anyValue, "gpus": anyValue, "runtime": anyValue,
			"pid": anyValue, "uts": anyValue, "userns_mode": anyValue, "cgroup": anyValue, "ipc": "all but `private`",
			"cpuset": anyValue, "cpu_shares": anyValue, "memswap_limit": anyValue, "mem_swappiness": anyValue, "oom_score_adj": anyValue,
			"storage_opt": anyValue, "domainname": anyValue, "mac_address": anyValue, "network_mode": "`host` and `service:NAME`",
			"security_opt": "all but `no-new-privileges`", "tmpfs": "options other than " + quoted(tmpfsOnSwarm),
		},
	}
}

func fileUse() classes {
	const notANumber = "a name"
	return classes{
		taken: "source target uid gid", rewritten: byKey{"mode": "0444 if not given, whatever the file's own"},
		limits: byKey{"uid": notANumber, "gid": notANumber},
	}
}

func fileObject() classes {
	return classes{
		taken: "file environment content", inert: "labels", implied: "name",
		refused:      byKey{"driver": notHere, "driver_opts": notHere, "template_driver": "is not supported; use a .tmpl file"},
		refusedInUse: byKey{"external": "is not supported; take it from a var, with environment: NAME"},
		limits:       byKey{"file": "a folder, or " + outsideFolder},
	}
}
