-- +goose Up
-- Times are UTC.

CREATE TABLE installation (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL
);

CREATE TABLE tenants (
    name TEXT PRIMARY KEY
);

CREATE TABLE environments (
    tenant TEXT NOT NULL REFERENCES tenants (name),
    name   TEXT NOT NULL,
    PRIMARY KEY (tenant, name)
);

INSERT INTO tenants (name) VALUES ('system'), ('default');
INSERT INTO environments (tenant, name) VALUES ('system', 'system'), ('default', 'production');

CREATE TABLE tokens (
    hash        TEXT PRIMARY KEY,
    actor       TEXT NOT NULL,
    role        TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);

CREATE TABLE secrets (
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    ciphertext BYTEA NOT NULL,
    PRIMARY KEY (namespace, name)
);

CREATE TABLE audit_events (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    actor       TEXT NOT NULL,
    code        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    deployment  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL
);
CREATE INDEX audit_events_by_scope ON audit_events (tenant, environment, created_at);

CREATE TABLE nodes (
    name TEXT PRIMARY KEY
);
INSERT INTO nodes (name) VALUES ('local');

CREATE TABLE repos (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    kind        TEXT NOT NULL,
    source      TEXT NOT NULL,
    priority    INTEGER NOT NULL,
    created_by  TEXT NOT NULL,
    PRIMARY KEY (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO repos (tenant, environment, name, kind, source, priority, created_by)
VALUES ('system', 'system', 'builtin', 'builtin', '', 1000, 'shc');

CREATE TABLE bundles (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    digest      TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    stored_by   TEXT NOT NULL,
    stored_at   TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant, environment, digest),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);

CREATE TABLE data_records (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    app         TEXT NOT NULL,
    node        TEXT NOT NULL REFERENCES nodes (name),
    provider    TEXT NOT NULL,
    disk        BIGINT NOT NULL,
    secrets_key TEXT NOT NULL,
    removing    BOOLEAN NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);

CREATE TABLE volumes (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    data_id     TEXT NOT NULL REFERENCES data_records (id) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    engine_name TEXT NOT NULL UNIQUE,
    deployment  TEXT NOT NULL,
    written     BYTEA,
    created_at  TIMESTAMP NOT NULL,
    PRIMARY KEY (data_id, name)
);

CREATE TABLE stacks (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    status      TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    app         TEXT NOT NULL,
    version     TEXT NOT NULL,
    runtime     TEXT NOT NULL,
    summary     TEXT NOT NULL,
    past_hooks  BOOLEAN NOT NULL,
    node        TEXT NOT NULL REFERENCES nodes (name),
    data_id     TEXT NOT NULL UNIQUE REFERENCES data_records (id),
    deployment  TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);

CREATE TABLE revisions (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    bundle      TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    PRIMARY KEY (stack_id, number),
    FOREIGN KEY (tenant, environment, bundle) REFERENCES bundles (tenant, environment, digest)
);
CREATE INDEX revisions_by_bundle ON revisions (tenant, environment, bundle);

CREATE TABLE reservations (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    cpu         BIGINT NOT NULL,
    memory      BIGINT NOT NULL,
    PRIMARY KEY (stack_id, node)
);

CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    routes      TEXT NOT NULL
);
CREATE INDEX hosts_by_stack ON hosts (stack_id);

CREATE TABLE ports (
    node        TEXT NOT NULL REFERENCES nodes (name),
    protocol    TEXT NOT NULL,
    number      INTEGER NOT NULL,
    address     TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    PRIMARY KEY (node, protocol, number, address)
);
CREATE INDEX ports_by_stack ON ports (stack_id);

-- stack_id is null for an environment's shared network and for the gateway's own.
CREATE TABLE subnets (
    node        TEXT NOT NULL REFERENCES nodes (name),
    network     TEXT NOT NULL,
    prefix      TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT REFERENCES stacks (id) ON DELETE CASCADE,
    PRIMARY KEY (node, network),
    UNIQUE (node, prefix)
);
CREATE INDEX subnets_by_stack ON subnets (stack_id);

-- A routed replica's place in its environment's shared network, counted from the subnet's start.
CREATE TABLE addresses (
    node        TEXT NOT NULL REFERENCES nodes (name),
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    place       INTEGER NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    service     TEXT NOT NULL,
    replica     INTEGER NOT NULL,
    PRIMARY KEY (node, tenant, environment, place),
    UNIQUE (stack_id, service, replica)
);

-- No foreign key leads to stacks: a deployment outlives its stack.
CREATE TABLE deployments (
    id           TEXT PRIMARY KEY,
    tenant       TEXT NOT NULL,
    environment  TEXT NOT NULL,
    actor        TEXT NOT NULL,
    kind         TEXT NOT NULL,
    subject      TEXT NOT NULL,
    subject_id   TEXT NOT NULL,
    revision     INTEGER NOT NULL,
    lock_key     TEXT UNIQUE,
    status       TEXT NOT NULL,
    rollback     TEXT NOT NULL,
    no_rollback  BOOLEAN NOT NULL,
    error        TEXT,
    step_count   INTEGER NOT NULL,
    progress     DOUBLE PRECISION NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    finished_at  TIMESTAMP
);
CREATE INDEX deployments_by_scope ON deployments (tenant, environment, created_at);
CREATE INDEX deployments_by_subject ON deployments (tenant, environment, subject, created_at);
CREATE INDEX deployments_by_subject_id ON deployments (subject_id);

CREATE TABLE steps (
    deployment TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    parent     INTEGER NOT NULL,
    node       TEXT NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (deployment, number)
);

CREATE TABLE step_logs (
    deployment TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    text       BYTEA NOT NULL,
    dropped    BIGINT NOT NULL,
    PRIMARY KEY (deployment, number)
);
