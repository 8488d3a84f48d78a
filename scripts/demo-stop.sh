#!/usr/bin/env bash
# Stops the demo's server, and removes .demo and what the demo made on the engine.
source "$(dirname "$0")/lib.sh"
source scripts/demo-lib.sh

# The gateway mounts a folder of its server's data, which tells the demo from other installations.
demo_instances() { engine ps --all --filter "volume=$data/gateway" --format '{{.Label "shc.instance"}}'; }

remove_instance() {
	local ours=(--filter "label=shc.instance=$1") images id
	images=$(engine ps --all "${ours[@]}" --format '{{.Image}}' | sed -n '\|^shc.invalid/self:|p' | sort -u)
	# One at a time, or engines below 23 can hang.
	for id in $(engine ps --all --quiet "${ours[@]}"); do
		engine rm --force --volumes "$id"
	done
	for kind in network volume; do
		for id in $(engine "$kind" ls --quiet "${ours[@]}"); do
			engine "$kind" rm "$id"
		done
	done
	for id in $images; do
		# The firewall's rules outlive its container.
		engine run --rm --network host --userns host --user 0 --cap-add NET_ADMIN "$id" firewall --table "shc-$1" --remove ||
			say "Cannot remove the nftables table shc-$1"
		engine rmi "$id" 2>/dev/null || say "Keeping the image $id, which something else uses"
	done
}

if [[ ! -d $demo ]]; then
	say "There is no demo to stop"
	exit
fi
reach_engine
stop_server
say "Removing the demo's containers, networks, volumes and data"
instances=$(demo_instances)
for instance in $instances; do
	remove_instance "$instance" >/dev/null
done
"${elevate[@]}" rm -rf "$demo"
