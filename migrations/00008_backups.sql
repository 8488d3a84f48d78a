-- +goose Up

-- A backup outlives its stack and its deployment. One that failed or was missed has no file. An empty location is the data directory's.
CREATE TABLE backups (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack       TEXT NOT NULL,
    status      TEXT NOT NULL,
    reason      TEXT NOT NULL,
    location    TEXT NOT NULL,
    size        BIGINT NOT NULL,
    summary     TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name) ON DELETE CASCADE
);
CREATE INDEX backups_by_stack ON backups (tenant, environment, stack, created_at);

-- stack_id is null for the server's own. deployment is the last that it started.
CREATE TABLE backup_schedules (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack       TEXT NOT NULL,
    stack_id    TEXT REFERENCES stacks (id) ON DELETE CASCADE,
    settings    TEXT NOT NULL,
    by_member   BOOLEAN NOT NULL,
    deployment  TEXT NOT NULL,
    due_at      TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant, environment, stack)
);
CREATE INDEX backup_schedules_by_time ON backup_schedules (due_at);
CREATE INDEX backup_schedules_by_stack ON backup_schedules (stack_id);

-- The key of the tenant system also locks the server's own backups.
CREATE TABLE backup_keys (
    tenant TEXT PRIMARY KEY REFERENCES tenants (name) ON DELETE CASCADE,
    sealed BYTEA NOT NULL
);
