#!/usr/bin/env bash
# install-traefik.sh VERSION DIR puts the gateway's peer in the benchmark at DIR/bin/traefik. Debian has no package of it.
source "$(dirname "$0")/lib.sh"

version=$1 dir=$2

have micromamba || die "the benchmark needs Traefik $version: name one with TRAEFIK=PATH, or install micromamba, which can fetch it"
say "Installing Traefik $version into $dir"
micromamba create --quiet -y -p "$dir" -c conda-forge "traefik=$version"
