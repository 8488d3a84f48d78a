# shellcheck shell=bash
# What starting and stopping the demo share. Source lib.sh first.
source scripts/apt.sh

demo=$PWD/.demo
data=$demo/data

# shc does not read the client's contexts, so name one engine for both.
system_engine=unix:///var/run/docker.sock
export DOCKER_HOST=${DOCKER_HOST:-$system_engine}

# What goes before a command that uses the engine or the data directory: sudo, or nothing.
elevate=()

engine() { "${elevate[@]}" env "DOCKER_HOST=$DOCKER_HOST" docker "$@"; }

engine_answers() { engine version &>/dev/null; }

# detach LOG COMMAND... starts a program that outlives the terminal, and prints its process id.
detach() {
	# shellcheck disable=SC2016
	"${elevate[@]}" sh -c 'trap "" HUP; setsid "$@" </dev/null >"$0" 2>&1 & echo $!' "$@"
}

start_engine() {
	say "Starting Docker"
	if has_systemd; then
		as_root systemctl start docker
		await engine_answers || die "Docker did not start; see: journalctl -u docker"
	else
		local log=/var/log/docker.log pid
		pid=$(detach "$log" env "PATH=$PATH" dockerd)
		await answers_or_ended "$pid" dockerd engine_answers || true
		engine_answers || die "Docker did not start; see $log"
	fi
}

# reach_engine sets elevate, and installs and starts Docker if need be.
reach_engine() {
	# A server that once ran as root has left files that only root can read.
	if [[ ! -e $data || -O $data ]] && engine_answers; then
		return
	fi
	if ((EUID != 0)); then
		say "Using sudo to reach Docker"
		as_root true
		elevate=(sudo)
	fi
	engine_answers && return
	[[ $DOCKER_HOST == "$system_engine" ]] || die "no engine answers at DOCKER_HOST=$DOCKER_HOST"
	install_docker
	engine_answers || start_engine
}

# runs PID TEXT checks the command line too, since process ids are reused.
runs() { "${elevate[@]}" grep -qsaF -- "$2" "/proc/$1/cmdline"; }

ended() { ! runs "$@"; }

# answers_or_ended PID TEXT COMMAND...
answers_or_ended() { "${@:3}" || ended "$1" "$2"; }

stop_server() {
	[[ -f $demo/server.pid ]] || return 0
	local pid
	pid=$(<"$demo/server.pid")
	runs "$pid" "$data" || return 0
	say "Stopping the demo's server"
	"${elevate[@]}" bash -c "kill $pid"
	await ended "$pid" "$data" || die "the server, process $pid, did not stop"
}
