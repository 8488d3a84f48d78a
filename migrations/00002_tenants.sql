-- +goose Up
-- In the tables below, an empty environment stands for the whole tenant.

-- Members see no audit event from before created_at, which an earlier tenant of the name may have left.
ALTER TABLE tenants ADD COLUMN created_at TIMESTAMP;
ALTER TABLE tenants ADD COLUMN removing BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE environments ADD COLUMN removing BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE allowances (
    tenant TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    kind   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (tenant, kind, value)
);

CREATE TABLE users (
    id            TEXT PRIMARY KEY,
    tenant        TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    environment   TEXT NOT NULL,
    name          TEXT NOT NULL,
    role          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    created_by    TEXT NOT NULL,
    created_at    TIMESTAMP NOT NULL,
    UNIQUE (tenant, name)
);

CREATE TABLE access_tokens (
    id          TEXT PRIMARY KEY,
    hash        TEXT NOT NULL UNIQUE,
    kind        TEXT NOT NULL,
    actor       TEXT NOT NULL,
    role        TEXT NOT NULL,
    tenant      TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    environment TEXT NOT NULL,
    user_id     TEXT REFERENCES users (id) ON DELETE CASCADE,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    expires_at  TIMESTAMP
);
CREATE INDEX access_tokens_by_tenant ON access_tokens (tenant);

INSERT INTO access_tokens (id, hash, kind, actor, role, tenant, environment, created_by, created_at)
SELECT substr(hash, 1, 12), hash, 'machine', actor, role, 'system', '', 'shc', created_at FROM tokens WHERE role = 'operator';
DROP TABLE tokens;

-- A null limit is no limit.
CREATE TABLE quotas (
    tenant         TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    environment    TEXT NOT NULL,
    cpu            BIGINT,
    memory         BIGINT,
    disk           BIGINT,
    stacks         BIGINT,
    default_memory BIGINT,
    over_disk      BOOLEAN NOT NULL,
    PRIMARY KEY (tenant, environment)
);

-- charged_memory is null until the server has worked it out from the stack's sealed revision.
ALTER TABLE reservations ADD COLUMN charged_memory BIGINT;
ALTER TABLE reservations ADD COLUMN cpu_limit BIGINT NOT NULL DEFAULT 0;
ALTER TABLE reservations ADD COLUMN memory_capped BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE data_records ADD COLUMN measured BIGINT NOT NULL DEFAULT 0;
ALTER TABLE data_records ADD COLUMN grants TEXT;

-- volumes.written holds the reference of the present files. The others are for a deployment's undo.
CREATE TABLE written_files (
    engine_name TEXT NOT NULL REFERENCES volumes (engine_name) ON DELETE CASCADE,
    reference   BYTEA NOT NULL,
    sealed      BYTEA NOT NULL,
    PRIMARY KEY (engine_name, reference)
);

-- The value is in the secret store, under the id.
CREATE TABLE named_secrets (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL REFERENCES tenants (name),
    environment TEXT NOT NULL,
    kind        TEXT NOT NULL,
    name        TEXT NOT NULL,
    set_by      TEXT NOT NULL,
    set_at      TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, kind, name)
);

-- It tells a secret store that has lost the sealing key from that of a new installation.
CREATE TABLE seal_checks (
    fingerprint TEXT PRIMARY KEY
);

ALTER TABLE audit_events ADD COLUMN detail TEXT NOT NULL DEFAULT '';
CREATE INDEX audit_events_by_tenant ON audit_events (tenant, created_at);
CREATE INDEX audit_events_by_time ON audit_events (created_at);
