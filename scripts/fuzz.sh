#!/bin/sh
# fuzz.sh TIME PATTERN runs each fuzz target whose name matches for that long, two at a time, and fails if any does.
# Left to itself, Go spends up to a minute on shortening each new input, and little of the time on finding them.
set -eu

# shellcheck disable=SC2016 # the inner shell expands them
grep -rEo --include='*_test.go' '^func Fuzz\w+' modules test | sed -E 's|/[^/]*:func | |' | grep -E " .*($2)" | sort |
	xargs -r -n 2 -P 2 sh -c '
		if log=$(go test "./$1" -vet=off -run "^$" -fuzz "^$2$" -fuzztime "$0" -fuzzminimizetime 50x 2>&1); then
			echo "ok   $2 $(echo "$log" | grep execs: | tail -n 1)"
		else
			printf "FAIL %s\n%s\n" "$2" "$(echo "$log" | grep -v "^fuzz: ")"
			exit 1
		fi' "$1"
