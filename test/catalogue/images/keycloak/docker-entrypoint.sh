#!/bin/sh
# It stands in for Keycloak: it logs in to its database with the values that it is given, and shows what it found there.
set -eu
[ "$*/$KC_DB/$KC_HTTP_ENABLED/$KC_HEALTH_ENABLED" = start/postgres/true/true ]
mkdir -p /tmp/site/realms /tmp/management/health
PGPASSWORD=$KC_DB_PASSWORD psql -XqAt -v ON_ERROR_STOP=1 -h "$KC_DB_URL_HOST" -p "$KC_DB_URL_PORT" -U "$KC_DB_USERNAME" \
	-v admin="$KC_BOOTSTRAP_ADMIN_USERNAME" -v host="$KC_HOSTNAME" "$KC_DB_URL_DATABASE" >/tmp/site/realms/master <<'SQL'
CREATE TABLE IF NOT EXISTS starts (admin text);
INSERT INTO starts VALUES (:'admin');
SELECT format('%s at %s, start %s', :'admin', :'host', count(*)) FROM starts;
SQL
echo UP >/tmp/management/health/ready
httpd -p 9000 -h /tmp/management
trap exit TERM
httpd -f -p 8080 -h /tmp/site &
wait
