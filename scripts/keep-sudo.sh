#!/usr/bin/env bash
# Runs a command that calls sudo now and then, asking for the password once, at the start.
source "$(dirname "$0")/lib.sh"

if ((EUID != 0)); then
	say "The test engines run as root, through sudo"
	as_root true
	# sudo forgets a password after some minutes. This ends soon after the command, which takes over $$.
	while sleep 10 && kill -0 $$ && sudo -n true; do :; done &>/dev/null &
fi
exec "$@"
