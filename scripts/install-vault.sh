#!/usr/bin/env bash
# install-vault.sh VERSION DIR puts the tests' Vault at DIR/bin/vault. Debian has no package of it.
source "$(dirname "$0")/lib.sh"

version=$1 dir=$2

if have vault; then
	mkdir -p "$dir/bin"
	ln -sf "$(command -v vault)" "$dir/bin/vault"
elif have micromamba; then
	say "Installing Vault $version into $dir"
	micromamba create --quiet -y -p "$dir" -c conda-forge "vault=$version"
else
	die "the tests need Vault: install it, or micromamba, which can fetch it"
fi
