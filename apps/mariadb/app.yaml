name: mariadb
version: 1.0.0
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
hooks:
  post_install: {job: set-password}
  post_upgrade: {job: set-password}
jobs:
  # The image reads MARIADB_ROOT_PASSWORD only while its data folder is empty. Once the container's
  # own root needs no password, a new one can be set without the old.
  set-password:
    exec: mariadb
    run: |
      MYSQL_PWD=$root_password mariadb -u root <<SQL
      ALTER USER root@localhost IDENTIFIED VIA unix_socket OR mysql_native_password USING PASSWORD('$root_password');
      SQL
