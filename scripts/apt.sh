# shellcheck shell=bash
# Installs Debian packages. Source lib.sh first.

lists_updated=false

update_lists() {
	have apt-get || die "packages are installed only on Debian; install these yourself: $*"
	$lists_updated || as_root apt-get -qq update || say "Some package lists could not be updated; trying those at hand"
	lists_updated=true
}

apt_install() {
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 install --no-install-recommends "$@" </dev/null
}

# install_docker adds whichever of the engine and its client is missing.
install_docker() {
	have dockerd && have docker && return
	say "Installing Docker from Debian's packages"
	update_lists docker
	local packages=()
	have dockerd || packages+=(docker.io)
	# The client is a package of its own from Debian 13 on.
	if ! have docker && [[ $(apt-cache show docker-cli 2>/dev/null) ]]; then
		packages+=(docker-cli)
	fi
	# Under AppArmor the engine starts no container without the parser, which it only recommends.
	if grep -qs Y /sys/module/apparmor/parameters/enabled && ! have apparmor_parser; then
		packages+=(apparmor)
	fi
	# apt would otherwise make room by removing another vendor's Docker.
	if ! apt_install --no-remove "${packages[@]}" || ! have docker; then
		die "cannot install Docker; install its engine and client yourself"
	fi
}
