-- shc's role and database. Run it as a superuser, with the role's password in SHC_DB_PASSWORD:
--   psql --file postgres.sql
-- It needs psql 15 or later, and can be repeated, which changes the password.
\set ON_ERROR_STOP on
\getenv password SHC_DB_PASSWORD

SELECT 'CREATE ROLE shc_server LOGIN' WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'shc_server') \gexec
ALTER ROLE shc_server PASSWORD :'password';

-- The server makes and migrates its own tables, so it owns the database, and has no right beyond it.
SELECT 'CREATE DATABASE shc OWNER shc_server TEMPLATE template0 ENCODING ''UTF8''' WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'shc') \gexec
REVOKE ALL ON DATABASE shc FROM PUBLIC;
