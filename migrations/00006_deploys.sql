-- +goose Up

-- The commit that a push deployed.
ALTER TABLE deployments ADD COLUMN source TEXT NOT NULL DEFAULT '';

-- Who uses a segment is in the summaries of the stacks' revisions.
CREATE TABLE virtual_networks (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    segments    TEXT NOT NULL,
    PRIMARY KEY (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name) ON DELETE CASCADE
);

-- A follow goes by the stack's name, since the first push may be what installs it. sealed has the login and the webhook's secret.
CREATE TABLE follows (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack       TEXT NOT NULL,
    source      TEXT NOT NULL,
    branch      TEXT NOT NULL,
    subfolder   TEXT NOT NULL,
    file        TEXT NOT NULL,
    replaces    BOOLEAN NOT NULL,
    by_member   BOOLEAN NOT NULL,
    sealed      BYTEA NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, stack),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name) ON DELETE CASCADE
);
