name: postgres
version: 1.0.0
description: PostgreSQL 17, with a role and a database for each app that plugs into it
vars:
  password: {generate: 32, description: That of the superuser postgres}
  max_connections: {type: int, default: 100}
  memory: {type: size, default: 1g, description: The memory limit}
sockets:
  db:
    interface: postgres
    service: postgres
    values:
      host: ${link_host}
      port: "5432"
      user: ${link_user}
      password: ${link_password}
      database: ${link_user}
      url: postgres://${link_user}:${link_password}@${link_host}:5432/${link_user}
    # Each takes a lock first, since a killed server's action may still be running when the next begins.
    connect:
      exec: postgres
      run: |
        psql -Xq -o /dev/null -U postgres -v ON_ERROR_STOP=1 -v name="$link_user" -v password="$link_password" <<'SQL'
        SELECT pg_advisory_lock(1);
        REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC;
        SELECT format('CREATE ROLE %I', :'name') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'name') \gexec
        SELECT format('CREATE DATABASE %1$I OWNER %1$I ALLOW_CONNECTIONS false', :'name')
          WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'name') \gexec
        REVOKE ALL ON DATABASE :"name" FROM PUBLIC;
        ALTER DATABASE :"name" ALLOW_CONNECTIONS true;
        ALTER ROLE :"name" LOGIN PASSWORD :'password';
        SQL
    disconnect:
      exec: postgres
      run: |
        psql -Xq -o /dev/null -U postgres -v ON_ERROR_STOP=1 -v name="$link_user" <<'SQL'
        SELECT pg_advisory_lock(1);
        SELECT format('ALTER ROLE %I NOLOGIN', rolname) FROM pg_roles WHERE rolname = :'name' \gexec
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = :'name';
        SQL
    purge:
      exec: postgres
      run: |
        psql -Xq -o /dev/null -U postgres -v ON_ERROR_STOP=1 -v name="$link_user" <<'SQL'
        SELECT pg_advisory_lock(1);
        SELECT format('ALTER DATABASE %I IS_TEMPLATE false', datname) FROM pg_database WHERE datname = :'name' AND datistemplate \gexec
        DROP DATABASE IF EXISTS :"name" WITH (FORCE);
        DROP ROLE IF EXISTS :"name";
        SQL
hooks:
  post_install: {job: set-password}
  post_upgrade: {job: set-password}
jobs:
  # The image reads POSTGRES_PASSWORD only while its data folder is empty.
  set-password:
    exec: postgres
    run: |
      psql -Xq -U postgres -v ON_ERROR_STOP=1 -v password="$password" <<'SQL'
      ALTER ROLE postgres PASSWORD :'password';
      SQL
