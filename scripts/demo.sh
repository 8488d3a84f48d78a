#!/usr/bin/env bash
# Starts bin/shc with its data in .demo, installs hello and fetches its page.
source "$(dirname "$0")/lib.sh"
source scripts/demo-lib.sh

host=hello.localhost

port_taken() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# free_port WANTED FALLBACK prints the wanted port, or else the first free one from the fallback up.
free_port() {
	local port=$1 next=$2
	while port_taken "$port"; do
		port=$((next++))
	done
	echo "$port"
}

# fetch PORT HOST PATH prints a page that answers 200. curl may be absent, and the host may not resolve.
fetch() (
	exec 3<>"/dev/tcp/127.0.0.1/$1" || exit
	printf 'GET %s HTTP/1.0\r\nHost: %s\r\n\r\n' "$3" "$2" >&3
	read -r -t 120 _ status _ <&3 && [[ $status == 200 ]] && sed '1,/^\r$/d' <&3
) 2>/dev/null

server_answers() { fetch "$api_port" 127.0.0.1 /healthz >/dev/null; }

choose_ports() {
	api_port=$(free_port 7420 7421)
	# An earlier run's gateway still holds its port.
	if [[ -f $demo/http.port ]]; then
		http_port=$(<"$demo/http.port")
	else
		http_port=$(free_port 80 8080)
	fi
}

start_server() {
	say "Starting shc, with its API on 127.0.0.1:$api_port and apps on 127.0.0.1:$http_port"
	local pid
	# The empty environment keeps out SHC_ variables that are meant for another server.
	pid=$(detach "$demo/server.log" env -i "PATH=$PATH" "DOCKER_HOST=$DOCKER_HOST" "$PWD/bin/shc" serve \
		--data-dir "$data" --listen "127.0.0.1:$api_port" --http "127.0.0.1:$http_port" --domain localhost)
	echo "$pid" >"$demo/server.pid"
	await answers_or_ended "$pid" "$data" server_answers || true
	if ! server_answers; then
		rm -f "$demo/http.port"
		die "shc did not start:"$'\n'"$("${elevate[@]}" tail "$demo/server.log")"
	fi
	echo "$http_port" >"$demo/http.port"
}

write_client() {
	local command=("${elevate[@]}" env -u SHC_URL -u SHC_TOKEN -u SHC_TENANT -u SHC_ENV "SHC_DATA_DIR=$data" "$PWD/bin/shc")
	printf '#!/usr/bin/env bash\nexec %s "$@"\n' "${command[*]@Q}" >"$demo/shc"
	chmod +x "$demo/shc"
}

install_hello() {
	if "$demo/shc" stack show hello &>/dev/null; then
		say "hello is already installed"
		await fetch "$http_port" "$host" / >/dev/null || true # it may be starting along with Docker
	else
		say "Installing hello"
		"$demo/shc" install hello
	fi
}

show_page() {
	local url=http://$host:$http_port
	url=${url%:80}
	say "Fetching $url through the gateway"
	fetch "$http_port" "$host" / || die "the page did not answer; see: .demo/shc stack show hello"
	cat <<-EOF

		hello is running at $url

		  Console:        http://127.0.0.1:$api_port, with the token in .demo/data/admin.token
		  More commands:  .demo/shc stack list
		                  .demo/shc install hello --stack hi --var greeting=Hi
		  Server log:     .demo/server.log
		  Stop it all:    make demo-stop
	EOF
}

reach_engine
mkdir -p "$demo"
stop_server # the binary may be newer than the running one
choose_ports
start_server
write_client
install_hello
show_page
