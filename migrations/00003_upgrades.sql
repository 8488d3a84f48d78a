-- +goose Up

-- The highest number that a revision has had, failed ones too.
ALTER TABLE stacks ADD COLUMN last_revision INTEGER NOT NULL DEFAULT 1;

-- A revision is good once its deployment has succeeded. It carries what the stack's row takes from it.
ALTER TABLE revisions ADD COLUMN good BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE revisions ADD COLUMN version TEXT NOT NULL DEFAULT '';
ALTER TABLE revisions ADD COLUMN summary TEXT NOT NULL DEFAULT '{}';
UPDATE revisions SET
    good    = (SELECT status NOT IN ('created', 'failed') FROM stacks WHERE stacks.id = revisions.stack_id),
    version = (SELECT version FROM stacks WHERE stacks.id = revisions.stack_id),
    summary = (SELECT summary FROM stacks WHERE stacks.id = revisions.stack_id);

ALTER TABLE deployments ADD COLUMN facts TEXT NOT NULL DEFAULT '';
ALTER TABLE deployments ADD COLUMN idempotency_key TEXT;
ALTER TABLE deployments ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX deployments_by_key ON deployments (tenant, environment, idempotency_key);

-- The revision that took a host name or a port, whose undo gives it up.
ALTER TABLE hosts ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;
ALTER TABLE ports ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;

-- A routed container's place in its environment's shared network, counted from the subnet's start.
-- generation tells a replica from the one that it replaces.
CREATE TABLE places (
    node        TEXT NOT NULL REFERENCES nodes (name),
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    place       INTEGER NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    service     TEXT NOT NULL,
    generation  INTEGER NOT NULL,
    replica     INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    PRIMARY KEY (node, tenant, environment, place),
    UNIQUE (stack_id, service, generation, replica)
);
INSERT INTO places SELECT node, tenant, environment, place, stack_id, service, 0, replica, 1 FROM addresses;
DROP TABLE addresses;

-- A zone in which shc writes records. Its key or token is a named secret.
CREATE TABLE dns_zones (
    name       TEXT PRIMARY KEY,
    settings   TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);

-- A row is written before its record is made, and deleted after its record.
CREATE TABLE dns_records (
    host        TEXT NOT NULL,
    type        TEXT NOT NULL,
    value       TEXT NOT NULL,
    zone        TEXT NOT NULL REFERENCES dns_zones (name) ON DELETE CASCADE,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    PRIMARY KEY (host, type, value)
);
CREATE INDEX dns_records_by_stack ON dns_records (stack_id);

-- sealed is the chain and its key, as PEM.
CREATE TABLE uploaded_certificates (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    set_by      TEXT NOT NULL,
    set_at      TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name) ON DELETE CASCADE
);

-- The ACME account and the certificates that it was issued, under certmagic's names.
CREATE TABLE acme_files (
    name     TEXT PRIMARY KEY,
    sealed   BYTEA NOT NULL,
    modified TIMESTAMP NOT NULL
);

-- Why a host's last order failed, and when the next is due.
CREATE TABLE acme_failures (
    host     TEXT PRIMARY KEY,
    cause    TEXT NOT NULL,
    failures INTEGER NOT NULL,
    retry_at TIMESTAMP NOT NULL
);
