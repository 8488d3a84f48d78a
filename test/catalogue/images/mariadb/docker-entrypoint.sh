#!/bin/sh
set -eu
: "${MARIADB_ROOT_PASSWORD:?}"
mkdir -p /run/mysqld
chown mysql /var/lib/mysql /run/mysqld
if [ ! -d /var/lib/mysql/mysql ]; then
	mariadb-install-db --user=mysql --datadir=/var/lib/mysql --auth-root-authentication-method=normal --skip-test-db --skip-name-resolve \
		--innodb-log-file-size=8M >/dev/null
	as mysql mariadbd --datadir=/var/lib/mysql --innodb-log-file-size=8M --bootstrap <<SQL
FLUSH PRIVILEGES;
DROP USER IF EXISTS root@'127.0.0.1', root@'::1', root@'$(hostname)';
ALTER USER root@localhost IDENTIFIED BY '$MARIADB_ROOT_PASSWORD';
CREATE USER healthcheck@'127.0.0.1';
SQL
fi
exec as mysql "$@" --datadir=/var/lib/mysql --innodb-log-file-size=8M --skip-name-resolve
