#!/usr/bin/env bash
# install-compose.sh VERSION DIR puts Compose at DIR/bin/docker-compose, for the benchmark and the test that compares shc with it.
source "$(dirname "$0")/lib.sh"

version=$1 dir=$2

say "Installing Docker Compose $version into $dir"
if have micromamba; then
	micromamba create --quiet -y -p "$dir" -c conda-forge "docker-compose=$version"
else
	module=github.com/docker/compose/v${version%%.*}
	# `go install` refuses a module whose go.mod excludes versions, so build it where it is unpacked.
	go mod download -C / "$module@v$version"
	go build -C "$(go list -C / -m -f '{{.Dir}}' "$module@v$version")" -mod=readonly \
		-ldflags "-s -X $module/internal.Version=v$version" -o "$dir/bin/docker-compose" ./cmd
fi
