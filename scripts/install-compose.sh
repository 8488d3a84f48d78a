#!/usr/bin/env bash
# install-compose.sh VERSION DIR puts the benchmark's peer at DIR/bin/docker-compose.
source "$(dirname "$0")/lib.sh"

version=$1 dir=$2

say "Installing Docker Compose $version into $dir"
if have micromamba; then
	micromamba create --quiet -y -p "$dir" -c conda-forge "docker-compose=$version"
else
	module=github.com/docker/compose/v${version%%.*}
	GOBIN=$dir/bin go install -ldflags "-s -X $module/internal.Version=v$version" "$module/cmd@v$version"
	mv "$dir/bin/cmd" "$dir/bin/docker-compose"
fi
