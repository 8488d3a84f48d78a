package deploy

import "fmt"

// rewrites are all the ways in which Engine 20.10 may see shc differ from Compose.
var rewrites = []rewrite{
	{"compose.md", "carry shc's labels in place of Compose's", `
		{any} (Config.,)Labels.com.docker.compose.config-hash | "{hex}" | -
		{any} (Config.,)Labels.com.docker.compose.project | "{word}" | -
		{any} (Config.,)Labels.com.docker.compose.version | "{version}" | -
		{any} Labels.com.docker.compose.(network,volume) | "{word}" | -
		{container} Config.Labels.com.docker.compose.(service,container-number) | "{word}" | -
		{container} Config.Labels.com.docker.compose.depends_on | "{conditions}" | -
		{container} Config.Labels.com.docker.compose.image | "sha256:{hex}" | -
		{container} Config.Labels.com.docker.compose.oneoff | "False" | -
		{container} Config.Labels.com.docker.compose.project.working_dir | "<folder>" | -
		{container} Config.Labels.com.docker.compose.project.config_files | "<folder>/compose.yaml" | -
		{container} Config.Labels.com.docker.compose.project.config_files | "<folder>/compose.yaml,<folder>/compose.override.yml" | -
		forms/built.1 Config.Labels.com.docker.compose.image.builder | "classic" | -
		{any} (Config.,)Labels.shc.(instance,data,stack-id) | - | "{id}"
		{any} (Config.,)Labels.shc.(stack,role) | - | "{word}"
		{any} (Config.,)Labels.shc.tenant | - | "default"
		{any} (Config.,)Labels.shc.environment | - | "production"
		{any} (Config.,)Labels.shc.(deployment,generation) | - | ""
		{any} Labels.shc.(service,replica,hash) | - | ""
		{any} Labels.shc.deployment | - | "{id}"
		{container} Config.Labels.shc.(service,replica) | - | "{word}"
		{container} Config.Labels.shc.hash | - | "{hex}"`},
	{"compose.md", "A container has a name of shc's, and does not answer to Compose's `PROJECT-SERVICE-1`", `
		{container} Name | "/{word}-{n}" | "/{word}-{n}-{id}"
		forms/(built,chosen).1 Networks.<network:default>.Aliases | ["<(built,chosen).1>","(built,chosen)","forms-(built,chosen)-1"] | ["<(built,chosen).1>","(built,chosen)"]
		forms/(layered,listed,mapped).1 Networks.<network:default>.Aliases | ["<(layered,listed,mapped).1>","forms-(layered,listed,mapped)-1","(layered,listed,mapped)"] | ["<(layered,listed,mapped).1>","(layered,listed,mapped)"]
		settings/confined.1 Networks.<network:default>.Aliases | ["<confined.1>","confined","settings-confined-1"] | ["<confined.1>","confined"]
		settings/deployed.(1,2) Networks.<network:default>.Aliases | ["<deployed.(1,2)>","deployed","settings-deployed-(1,2)"] | ["<deployed.(1,2)>","deployed"]
		settings/process.1 Networks.<network:default>.Aliases | ["<process.1>","box","process","settings-process-1"] | ["<process.1>","box","process"]`},
	{"compose.md", "a rotated log (3 files of 10 MB)", `
		{container} HostConfig.LogConfig.Config.max-file | - | "3"
		{container} HostConfig.LogConfig.Config.max-size | - | "10m"`},
	{"compose.md", "a limit of 4,096 processes", `{container} HostConfig.PidsLimit | - | 4096`},
	{"compose.md", "no swap beyond its memory limit", `settings/deployed.(1,2) HostConfig.MemorySwap | 100663296 | 50331648`},
	{"compose.md", "10 seconds to stop", `{container} Config.StopTimeout | - | 10`},
	{"compose.md", "no raw sockets", `
		{container} HostConfig.CapDrop | - | ["CAP_NET_RAW"]
		settings/confined.1 HostConfig.CapDrop | ["CAP_CHOWN"] | ["CAP_CHOWN","CAP_NET_RAW"]`},
	{"server.md", "Each of a stack's networks is a bridge with a /25", `
		(forms,settings,wiring)/network:default IPAM.Config | [{"Gateway":"172.{n}.0.1","Subnet":"172.{n}.0.0/16"}] | [{"Gateway":"10.208.{n}.{n}","IPRange":"10.208.{n}.{n}/26","Subnet":"10.208.{n}.{n}/25"}]
		wiring/network:inner IPAM.Config | [{"Gateway":"172.{n}.0.1","Subnet":"172.{n}.0.0/16"}] | [{"Gateway":"10.208.{n}.{n}","IPRange":"10.208.{n}.{n}/26","Subnet":"10.208.{n}.{n}/25"}]
		{container} Networks.<network:(default,inner)>.(Gateway,IPAddress) | "172.{n}.0.{n}" | "10.208.{n}.{n}"
		{container} Networks.<network:(default,inner)>.IPPrefixLen | 16 | 25`},
	{"server.md", "Replicas have fixed addresses", `{container} Networks.<network:(default,inner)>.IPAMConfig.IPv4Address | - | "10.208.{n}.{n}"`},

	{"compose.md", "stays as it was typed wherever a field holds text", `
		forms/mapped.1 Config.Env.VERSION | "1.1" | "1.10"
		forms/mapped.1 Config.Env.OCTAL | "8" | "010"
		forms/mapped.1 Config.Env.HEX | "16" | "0x10"
		forms/mapped.1 Config.Env.EXPONENT | "1000" | "1e3"
		forms/mapped.1 Config.Env.DAY | "2024-01-02 00:00:00 +0000 UTC" | "2024-01-02"
		forms/built.1 Config.Env.PYTHON | "3.1" | "3.10"`},
	{"compose.md", "`!reset` removes an entry even if the earlier file gave it in a list", `forms/layered.1 Config.Env.LISTED | "own" | -`},
	{"compose.md", "A port with no host port is not published", `wiring/front.1 HostConfig.PortBindings.9000/tcp | [{"HostIp":"","HostPort":""}] | -`},
	{"compose.md", "Each relative bind is a kept volume", `
		wiring/reader.1 (HostConfig.,)Mounts./files/site.Type | "bind" | "volume"
		wiring/reader.1 HostConfig.Mounts./files/site.Source | "<folder>/site" | "<volume:site>"
		wiring/reader.1 HostConfig.Mounts./files/site.VolumeOptions.NoCopy | - | true
		wiring/reader.1 HostConfig.Mounts./files/(site,site.conf).BindOptions.CreateMountpoint | true | -
		wiring/reader.1 Mounts./files/site.Driver | - | "local"
		wiring/reader.1 Mounts./files/site.Name | - | "<volume:site>"
		wiring/reader.1 Mounts./files/site.Propagation | "rprivate" | ""
		wiring/reader.1 Mounts./files/site.Source | "<folder>/site" | "<files:site>"
		wiring/reader.1 (HostConfig.,)Mounts./files/site.conf.Source | "<folder>/site.conf" | "<files:bound-files>/site.conf"
		wiring/reader.1 Mounts./files/site.conf.Propagation | "rprivate" | "rslave"` + ownVolumes("wiring", "site,bound-files")},

	{support, "pinned, and run by its digest or id", `{container} Config.Image | "shc-test/(app,declaring):1" | "sha256:{hex}"`},
	{support, "an image that shc [builds](builds.md) and names", `
		forms/built.1 Config.Image | "forms-built" | "sha256:{hex}"
		forms/built.1 Image | "sha256:{hex}" | "sha256:{hex}"`},
	{support, "a name with no value and no var keeps the image's value", `
		forms/listed.1 Config.Env.FROM_IMAGE | false | "image"
		forms/(listed,mapped).1 Config.Env.UNSET | false | -`},
	{support, "`tag` has no effect on a log that stays on the node", `forms/listed.1 HostConfig.LogConfig.Config.tag | "listed" | -`},
	{support, "the `cpus` that `cpu_quota` and `cpu_period` come to", `
		settings/migrate.1 HostConfig.CpuPeriod | 50000 | 0
		settings/migrate.1 HostConfig.CpuQuota | 25000 | 0
		settings/migrate.1 HostConfig.NanoCpus | 0 | 500000000`},
	{support, "lowered to 1024 if more", `settings/migrate.1 HostConfig.CpuShares | 2048 | 1024`},
	{support, "`default` is left unsaid", `settings/process.1 HostConfig.Isolation | "default" | ""`},
	{support, "container_name` | rewritten: an alias inside the stack", `wiring/front.1 Name | "/door" | "/wiring-front-1-{id}"`},
	{support, "each alias names its service for the whole stack", `
		wiring/front.1 Networks.<network:(default,planned)>.Links | ["wiring-store-1:shelf","wiring-store-1:store-1","wiring-store-1:wiring-store-1"] | -
		wiring/store.1 Networks.<network:(default,inner)>.Aliases | ["<store.1>","store","wiring-store-1"] | ["<store.1>","shelf","store"]`},
	{support, "mac_address` | rewritten: holds on Engine 20.10 too", `wiring/front.1 (Config,Networks.<network:planned>).MacAddress | - | "02:00:00:00:00:0a"`},
	{support, "create_host_path` | rewritten: holds on Engine 20.10 too", `wiring/store.1 HostConfig.Mounts./made.BindOptions.CreateMountpoint | - | true`},
	{support, "`bridge`, `default` and an empty one become the stack's default network", `
		wiring/reader.1 HostConfig.NetworkMode | "bridge" | "<network:default>"
		wiring/reader.1 Networks.bridge.(Gateway,IPAddress) | "172.17.0.{n}" | -
		wiring/reader.1 Networks.bridge.(GlobalIPv6Address,IPv6Gateway) | "" | -
		wiring/reader.1 Networks.bridge.GlobalIPv6PrefixLen | 0 | -
		wiring/reader.1 Networks.bridge.IPPrefixLen | 16 | -
		wiring/reader.1 Networks.bridge.NetworkID | "{hex}" | -
		wiring/reader.1 Networks.<network:default>.(Gateway,IPAddress) | - | "10.208.{n}.{n}"
		wiring/reader.1 Networks.<network:default>.(GlobalIPv6Address,IPv6Gateway) | - | ""
		wiring/reader.1 Networks.<network:default>.GlobalIPv6PrefixLen | - | 0
		wiring/reader.1 Networks.<network:default>.IPPrefixLen | - | 25
		wiring/reader.1 Networks.<network:default>.NetworkID | - | "<network:default>"
		wiring/reader.1 Networks.<network:default>.Aliases | - | ["<reader.1>","reader"]`},
	{support, "An anonymous volume, like an image's `VOLUME`, is a kept volume for each replica", `
		wiring/store.1 HostConfig.Mounts./anonymous.Source | - | "<volume:store-anonymous>"
		wiring/store.1 Mounts./anonymous.Name | "{hex}" | "<volume:store-anonymous>"
		wiring/store.1 Mounts./anonymous.Source | "{path}/{hex}/_data" | "<files:store-anonymous>"` + ownVolumes("wiring", "store-anonymous") +
		imageVolume("forms", "listed.1", "listed-state") + imageVolume("settings", "migrate.1", "migrate-state") +
		imageVolume("settings", "deployed.1", "deployed-state") + imageVolume("settings", "deployed.2", "deployed-state-2")},
	{support, "`/etc/localtime` and `/etc/timezone` are read-only", `
		wiring/store.1 HostConfig.Mounts./etc/localtime.BindOptions.CreateMountpoint | true | -
		wiring/store.1 HostConfig.Mounts./etc/localtime.ReadOnly | - | true
		wiring/store.1 Mounts./etc/localtime.RW | true | false`},
	{support, "a `tmpfs` becomes an entry of the service's `tmpfs`", `
		wiring/store.1 HostConfig.Tmpfs./scratch | - | "size=2097152,mode=1770"
		wiring/store.1 HostConfig.Mounts./scratch.TmpfsOptions.Mode | 1016 | -
		wiring/store.1 HostConfig.Mounts./scratch.TmpfsOptions.SizeBytes | 2097152 | -
		wiring/store.1 (HostConfig.,)Mounts./scratch.Type | "tmpfs" | -
		wiring/store.1 Mounts./scratch.(Propagation,Source) | "" | -
		wiring/store.1 Mounts./scratch.RW | true | -`},
	{support, "0444 if not given, whatever the file's own", `wiring/reader.1 Files.(/files,/run/secrets)/filed.Mode | "644" | "444"`},
	{support, "read-only files, in a volume that goes with the stack", `
		wiring/reader.1 (HostConfig.,)Mounts./files/filed.Source | "<folder>/site.conf" | "<files:configs-and-secrets>/configs-filed-0-0-444"
		wiring/reader.1 (HostConfig.,)Mounts./run/secrets/filed.Source | "<folder>/password.txt" | "<files:configs-and-secrets>/secrets-filed-0-0-444"
		wiring/reader.1 Mounts.(/files,/run/secrets)/filed.Propagation | "rprivate" | "rslave"
		wiring/reader.1 (HostConfig.,)Mounts./files/from-var.Source | - | "<files:configs-and-secrets>/configs-from-var-0-0-444"
		wiring/reader.1 (HostConfig.,)Mounts./files/inline.Source | - | "<files:configs-and-secrets>/configs-inline-7-8-440"
		wiring/reader.1 (HostConfig.,)Mounts./run/secrets/token.Source | - | "<files:configs-and-secrets>/secrets-from-var-7-8-400"
		wiring/reader.1 (HostConfig.,)Mounts.(/files/from-var,/files/inline,/run/secrets/token).Type | - | "bind"
		wiring/reader.1 HostConfig.Mounts.(/files/from-var,/files/inline,/run/secrets/token).ReadOnly | - | true
		wiring/reader.1 Mounts.(/files/from-var,/files/inline,/run/secrets/token).RW | - | false
		wiring/reader.1 Mounts.(/files/from-var,/files/inline,/run/secrets/token).Propagation | - | "rslave"` + ownVolumes("wiring", "configs-and-secrets")},
}

// onCgroupV1 is no difference on a later one, where it is the engine's own default.
var onCgroupV1 = rewrite{"compose.md", "a private cgroup namespace", `{container} HostConfig.CgroupnsMode | "host" | "private"`}

const support = "compose-support.md"

// ownVolumes are those that only shc makes.
func ownVolumes(project, names string) string {
	return fmt.Sprintf(`
		%[1]s/volume:(%[2]s) (Driver,Scope) | - | "local"
		%[1]s/volume:(%[2]s) Mountpoint | - | "<files:(%[2]s)>"
		%[1]s/volume:(%[2]s) Name | - | "<volume:(%[2]s)>"`, project, names)
}

func imageVolume(project, container, name string) string {
	return fmt.Sprintf(`
		%[1]s/%[2]s HostConfig.Mounts./state.Source | - | "<volume:%[3]s>"
		%[1]s/%[2]s HostConfig.Mounts./state.Type | - | "volume"
		%[1]s/%[2]s Mounts./state.Name | "{hex}" | "<volume:%[3]s>"
		%[1]s/%[2]s Mounts./state.Source | "{path}/{hex}/_data" | "<files:%[3]s>"`, project, container, name) + ownVolumes(project, name)
}
