#!/usr/bin/env bash
# Installs the programs that test/world runs, where they are missing.
source "$(dirname "$0")/lib.sh"
source scripts/apt.sh

no_cluster=/etc/postgresql-common/createcluster.d/shc-no-cluster.conf

# The tests' image has no C library.
have_static_busybox() { have busybox && ! ldd "$(command -v busybox)" &>/dev/null; }

have_postgres() { have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; }

missing_packages() {
	have_static_busybox || echo busybox-static
	have_postgres || echo postgresql
	have docker-registry || echo docker-registry
	have nginx || echo nginx-light
	have knotd || echo knot
	have pebble || echo pebble
	have wrk || echo wrk
	have git || echo git
	have curl || echo curl
	have chromium || echo chromium
	# The tests make the built-in apps' images of these. None of them brings a service.
	have mariadbd || echo mariadb-server-core
	have mariadb-dump || echo mariadb-client
	have mariadb-backup || echo mariadb-backup
	have redis-cli || echo redis-tools
	have php || echo php-cli
	compgen -G '/usr/lib/apache2/modules/libphp*.so' >/dev/null || echo libapache2-mod-php
	[[ -d /usr/share/wordpress ]] || echo wordpress
	have npm || echo npm
	/usr/bin/python3 -m pip --version &>/dev/null || echo python3-pip
	have systemd-analyze || echo systemd # the package's units run under it, in namespaces
	have ip || echo iproute2
	have iptables || echo iptables
	have unshare || echo util-linux
	have mount || echo mount
}

# The tests start their own PostgreSQL, so the package need not make a cluster.
prevent_cluster() {
	trap 'as_root rm -f "$no_cluster"' EXIT
	as_root mkdir -p "${no_cluster%/*}"
	echo 'create_main_cluster = false' | as_root tee "$no_cluster" >/dev/null
}

# They start their own registry, nginx and DNS server too, and the packages' would listen on the machine's addresses.
disable_service() {
	if has_systemd; then
		as_root systemctl disable --quiet --now "$1"
	else
		as_root update-rc.d "$1" disable
		as_root service "$1" stop >/dev/null || true # it fails if nothing started it
	fi
}

install_docker
mapfile -t missing < <(missing_packages)
((${#missing[@]})) || exit 0

say "Installing for the tests: ${missing[*]}"
update_lists "${missing[@]}"
have_postgres || prevent_cluster
apt_install "${missing[@]}"
for service in docker-registry nginx knot; do
	if [[ ${missing[*]} == *$service* ]]; then
		disable_service "$service"
	fi
done
