#!/usr/bin/env bash
# install-traefik.sh VERSION DIR puts Traefik at DIR/bin/traefik, for the benchmark and the built-in app's test. Debian has no package of it.
source "$(dirname "$0")/lib.sh"

version=$1 dir=$2

have micromamba || die "this needs Traefik $version: name one with TRAEFIK=PATH, or install micromamba, which can fetch it"
say "Installing Traefik $version into $dir"
micromamba create --quiet -y -p "$dir" -c conda-forge "traefik=$version"
