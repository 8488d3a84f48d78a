#!/usr/bin/env bash
# install-program.sh NAME PACKAGE DIR puts a program that Debian has no package of at DIR/bin/NAME.
source "$(dirname "$0")/lib.sh"

name=$1 package=$2 dir=$3

if have "$name"; then
	mkdir -p "$dir/bin"
	ln -sf "$(command -v "$name")" "$dir/bin/$name"
elif have micromamba; then
	say "Installing $package into $dir"
	micromamba create --quiet -y -p "$dir" -c conda-forge "$package"
else
	die "the tests need $name: install it, or micromamba, which can fetch it"
fi
