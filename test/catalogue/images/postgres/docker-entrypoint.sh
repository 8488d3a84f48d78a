#!/bin/sh
set -eu
: "${POSTGRES_PASSWORD:?}"
mkdir -p /var/run/postgresql
chown postgres "$PGDATA" /var/run/postgresql
chmod 700 "$PGDATA"
if [ ! -s "$PGDATA/PG_VERSION" ]; then
	printf %s "$POSTGRES_PASSWORD" >/tmp/password
	as postgres initdb --no-sync --auth=trust --locale=C --encoding=UTF8 --pwfile=/tmp/password
	echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
	echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
fi
as postgres "$@" &
trap "kill -INT $!; wait" TERM # the official image stops by that signal, which this engine cannot commit
wait $!
