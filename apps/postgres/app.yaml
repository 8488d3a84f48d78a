name: postgres
version: 1.1.1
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
    # The first line names the extensions that the consumer could not make itself, and the second has its settings,
    # and its role if a row policy names that.
    dump:
      exec: postgres
      timeout: 24h
      run: |
        set -e
        export PGOPTIONS=--search_path=pg_catalog # else the consumer's own functions could stand in for those below
        psql -XAt -U postgres -v ON_ERROR_STOP=1 -d "$link_user" -c "SELECT COALESCE(string_agg(extname, ' '), '') FROM pg_extension
          WHERE extname <> 'plpgsql' AND extowner <> (SELECT datdba FROM pg_database WHERE datname = current_database())"
        psql -XAt -U postgres -v ON_ERROR_STOP=1 -d "$link_user" -c "SELECT COALESCE(jsonb_agg(jsonb_build_array(setrole <> 0, setting) ORDER BY setdatabase), '[]')
          || (SELECT COALESCE(jsonb_agg(jsonb_build_object('role', pg_get_userbyid(datdba))), '[]') FROM pg_database
            WHERE datname = current_database() AND EXISTS (SELECT FROM pg_policy WHERE datdba = ANY (polroles)))
          FROM pg_database d, pg_db_role_setting, unnest(setconfig) setting
          WHERE datname = current_database() AND setdatabase IN (0, d.oid) AND setrole IN (0, datdba) AND (setdatabase, setrole) <> (0, 0)"
        pg_dump -U postgres --format=custom --compress=0 --lock-wait-timeout=30s "$link_user"
    # As the consumer, since a load runs the functions in the dump. A role with no login stands in for the dump's, until its policies are the consumer's.
    load:
      exec: postgres
      timeout: 24h
      run: |
        set -ef
        read -r extensions
        read -r settings
        for name in $extensions; do
          echo 'CREATE EXTENSION IF NOT EXISTS :"name" CASCADE' | psql -Xq -U postgres -v ON_ERROR_STOP=1 -v name="$name" -d "$link_user"
        done
        former=$(echo "SELECT s->>'role' FROM jsonb_array_elements(:'settings') s WHERE s ? 'role' LIMIT 1" | psql -XAt -U postgres -v ON_ERROR_STOP=1 -v settings="$settings")
        psql -Xq -U postgres -v ON_ERROR_STOP=1 -v former="$former" <<'SQL'
        SELECT format('CREATE ROLE %I', :'former'), format('COMMENT ON ROLE %I IS %L', :'former', 'a stand-in')
          WHERE :'former' <> '' AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'former') \gexec
        SQL
        pg_restore -U "$link_user" -d "$link_user" --no-owner --no-acl --exit-on-error ${extensions:+--no-comments}
        cat >/dev/null
        psql -Xq -o /dev/null -U "$link_user" -d "$link_user" -v ON_ERROR_STOP=1 -v settings="$settings" -v former="$former" <<'SQL'
        SELECT format('ALTER POLICY %I ON %s TO %s', polname, polrelid::regclass,
            (SELECT string_agg(CASE WHEN id = named.oid THEN 'CURRENT_USER' ELSE id::regrole::text END, ', ') FROM unnest(polroles) id))
          FROM pg_policy, pg_roles named WHERE rolname = :'former' AND named.oid = ANY (polroles) \gexec
        SELECT set_config('shc.settings', :'settings', false);
        DO $$ DECLARE s jsonb; name text; BEGIN
          FOR s IN SELECT value FROM jsonb_array_elements(current_setting('shc.settings')::jsonb) WHERE jsonb_typeof(value) = 'array' LOOP BEGIN
            name := split_part(s->>1, '=', 1);
            PERFORM set_config(name, substr(s->>1, length(name) + 2), true);
            EXECUTE format('ALTER %s %I SET %I FROM CURRENT', CASE WHEN (s->>0)::bool THEN 'ROLE' ELSE 'DATABASE' END, session_user, name);
            EXECUTE format('RESET %I', name);
          EXCEPTION WHEN OTHERS THEN RAISE WARNING 'the setting % was left out: %', name, SQLERRM;
          END; END LOOP;
        END $$;
        SQL
        psql -Xq -U postgres -v ON_ERROR_STOP=1 -v former="$former" <<'SQL'
        SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE rolname = :'former' AND shobj_description(oid, 'pg_authid') = 'a stand-in'
          AND NOT EXISTS (SELECT FROM pg_shdepend WHERE refobjid = pg_roles.oid) \gexec
        SQL
backup:
  consistency: hooks
  copies: {data: backup}
hooks:
  pre_backup:
    exec: postgres
    timeout: 24h
    run: |
      set -e
      rm -rf /backup/* /backup/.[!.]*
      pg_basebackup -U postgres -D /backup --checkpoint=fast --wal-method=stream --no-sync --no-manifest
      chown -R postgres:postgres /backup
      chmod 700 /backup
  post_backup: {exec: postgres, run: "rm -rf /backup/* /backup/.[!.]*"}
  post_install: {job: set-password}
  post_upgrade: {job: set-password}
  post_restore: {job: set-password}
jobs:
  # The image reads POSTGRES_PASSWORD only while its data folder is empty.
  set-password:
    exec: postgres
    run: |
      psql -Xq -U postgres -v ON_ERROR_STOP=1 -v password="$password" <<'SQL'
      ALTER ROLE postgres PASSWORD :'password';
      SQL
