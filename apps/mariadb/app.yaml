name: mariadb
version: 1.1.0
description: MariaDB 11.8, with a user and a database for each app that plugs into it
vars:
  root_password: {generate: 32, pattern: "[^'\\\\]+", description: "That of root, who logs in only inside the container. No ' and no backslash"}
  memory: {type: size, default: 1g, description: The memory limit}
sockets:
  db:
    interface: mysql
    service: mariadb
    values:
      host: ${link_host}
      port: "3306"
      user: ${link_user}
      password: ${link_password}
      database: ${link_user}
      url: mysql://${link_user}:${link_password}@${link_host}:3306/${link_user}
    # link_user and link_password hold only letters and digits.
    connect:
      exec: mariadb
      run: |
        MYSQL_PWD=$root_password mariadb -u root <<SQL
        CREATE DATABASE IF NOT EXISTS $link_user CHARACTER SET utf8mb4;
        CREATE USER IF NOT EXISTS $link_user ACCOUNT LOCK;
        GRANT ALL ON $link_user.* TO $link_user;
        ALTER USER $link_user IDENTIFIED BY '$link_password' ACCOUNT UNLOCK;
        SQL
    disconnect:
      exec: mariadb
      run: |
        MYSQL_PWD=$root_password mariadb -u root <<SQL
        DROP USER IF EXISTS $link_user;
        KILL CONNECTION USER $link_user;
        SQL
    purge:
      exec: mariadb
      run: MYSQL_PWD=$root_password mariadb -u root -e "DROP DATABASE IF EXISTS $link_user"
    # A consumer that was paused with a table locked would hold up the dump for hours, so each table is tried first.
    dump:
      exec: mariadb
      timeout: 24h
      run: |
        set -e
        consumer() { MYSQL_PWD=$link_password mariadb -h 127.0.0.1 -u "$link_user" --binary-mode "$@" "$link_user"; }
        consumer -Nr <<'SQL' | consumer --init-command='SET lock_wait_timeout = 30' >/dev/null
        SELECT CONCAT('SELECT 1 FROM `', REPLACE(table_name, '`', '``'), '` LIMIT 0;') FROM information_schema.tables
          WHERE table_schema = DATABASE() AND table_type <> 'VIEW';
        SQL
        MYSQL_PWD=$root_password mariadb-dump -u root --single-transaction --routines --events --hex-blob --max-allowed-packet=1G "$link_user"
    # As the consumer, who becomes the definer of every view, trigger and routine. One from before a change of
    # collation also names its old database. No line of data starts like theirs.
    load:
      exec: mariadb
      timeout: 24h
      run: |
        set -e
        MYSQL_PWD=$root_password mariadb -u root -e 'SET GLOBAL max_allowed_packet = 1073741824' </dev/null # in hex, a value is twice its size
        LC_ALL=C sed -E '/^(\/\*!|CREATE DEFINER)/s/DEFINER=`[^`]*`@`[^`]*`//; s/^ALTER DATABASE `[^`]*`/ALTER DATABASE/' |
          MYSQL_PWD=$link_password mariadb -h 127.0.0.1 -u "$link_user" --binary-mode --local-infile=0 --max-allowed-packet=1G "$link_user"
backup:
  consistency: hooks
  copies: {data: backup}
hooks:
  # The tool leaves out the image's own files, such as the login of its health check.
  pre_backup:
    exec: mariadb
    timeout: 24h
    run: |
      set -e
      rm -rf /backup/* /backup/.[!.]*
      MYSQL_PWD=$root_password mariadb-backup --backup --user=root --target-dir=/backup
      mariadb-backup --prepare --target-dir=/backup
      find /var/lib/mysql -maxdepth 1 -type f -name '.*' -exec cp -p {} /backup \;
      chown -R mysql:mysql /backup
  post_backup: {exec: mariadb, run: "rm -rf /backup/* /backup/.[!.]*"}
  post_install: {job: set-password}
  post_upgrade: {job: set-password}
  post_restore: {job: set-password}
jobs:
  # The image reads MARIADB_ROOT_PASSWORD only while its data folder is empty. Once the container's
  # own root needs no password, a new one can be set without the old.
  set-password:
    exec: mariadb
    run: |
      MYSQL_PWD=$root_password mariadb -u root <<SQL
      ALTER USER root@localhost IDENTIFIED VIA unix_socket OR mysql_native_password USING PASSWORD('$root_password');
      SQL
