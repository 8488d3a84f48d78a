# shellcheck shell=bash
# What every script starts with.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian leaves these out of an ordinary user's path.
PATH=$PATH:/usr/sbin:/sbin

say() { echo "==> $*" >&2; }

die() {
	echo "error: $*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

has_systemd() { [[ -d /run/systemd/system ]]; }

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		have sudo || die "this needs root, and sudo is not installed"
		sudo "$@"
	fi
}

# await COMMAND... repeats the command until it succeeds, and fails after two minutes.
await() {
	local give_up=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < give_up)) || return 1
		sleep 0.1
	done
}
