-- +goose Up

-- agent_key is the public key of the node's agent. A node that was removed keeps its row, for the data that is recorded on it.
ALTER TABLE nodes ADD COLUMN state TEXT NOT NULL DEFAULT 'active';
ALTER TABLE nodes ADD COLUMN agent_key TEXT NOT NULL DEFAULT '';
ALTER TABLE nodes ADD COLUMN address TEXT NOT NULL DEFAULT '';
ALTER TABLE nodes ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE nodes ADD COLUMN facts TEXT NOT NULL DEFAULT '{}';
-- Its id in the server's swarm, once that has been proved.
ALTER TABLE nodes ADD COLUMN swarm_id TEXT NOT NULL DEFAULT '';

CREATE TABLE join_tokens (
    hash       TEXT PRIMARY KEY,
    expires_at TIMESTAMP NOT NULL
);

-- The node that a pending deployment has waited for longest.
ALTER TABLE deployments ADD COLUMN awaited TEXT NOT NULL DEFAULT '';
ALTER TABLE deployments ADD COLUMN awaited_since TIMESTAMP;

-- A Swarm stack's reservation counts against quotas alone. Its room is in swarm_room, by the revision that took it.
ALTER TABLE reservations ADD COLUMN on_swarm BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE swarm_room (
    stack_id TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    swarm_id TEXT NOT NULL,
    revision INTEGER NOT NULL,
    cpu      BIGINT NOT NULL,
    memory   BIGINT NOT NULL,
    ports    TEXT,
    PRIMARY KEY (stack_id, swarm_id, revision)
);

-- Where the provider keeps the record's volumes. It is empty for local.
ALTER TABLE data_records ADD COLUMN location TEXT NOT NULL DEFAULT '';

-- The two stacks meet in their environment's overlay, and not in a node's bridge.
ALTER TABLE links ADD COLUMN overlay BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE subnets ADD COLUMN overlay BOOLEAN NOT NULL DEFAULT FALSE;

-- The tables below gain the node in their keys. SQLite cannot alter a key, so each is made anew.
CREATE TABLE node_hosts (
    name        TEXT NOT NULL,
    node        TEXT NOT NULL REFERENCES nodes (name),
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    routes      TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    PRIMARY KEY (name, node)
);
INSERT INTO node_hosts SELECT name, node, tenant, environment, stack_id, routes, revision FROM hosts;
DROP TABLE hosts;
ALTER TABLE node_hosts RENAME TO hosts;
CREATE INDEX hosts_by_stack ON hosts (stack_id);

CREATE TABLE node_places (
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
    UNIQUE (stack_id, node, service, generation, replica)
);
INSERT INTO node_places SELECT node, tenant, environment, place, stack_id, service, generation, replica, revision FROM places;
DROP TABLE places;
ALTER TABLE node_places RENAME TO places;

-- node is empty for a volume that every node can mount.
CREATE TABLE node_volumes (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    data_id     TEXT NOT NULL REFERENCES data_records (id) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    node        TEXT NOT NULL,
    engine_name TEXT NOT NULL,
    deployment  TEXT NOT NULL,
    written     BYTEA,
    created_at  TIMESTAMP NOT NULL,
    PRIMARY KEY (data_id, name, node),
    UNIQUE (engine_name, node)
);
INSERT INTO node_volumes SELECT tenant, environment, data_id, name, 'local', engine_name, deployment, written, created_at FROM volumes;

CREATE TABLE node_files (
    engine_name TEXT NOT NULL,
    node        TEXT NOT NULL,
    reference   BYTEA NOT NULL,
    sealed      BYTEA NOT NULL,
    PRIMARY KEY (engine_name, node, reference),
    FOREIGN KEY (engine_name, node) REFERENCES node_volumes (engine_name, node) ON DELETE CASCADE
);
INSERT INTO node_files SELECT engine_name, 'local', reference, sealed FROM written_files;
DROP TABLE written_files;
DROP TABLE volumes;
ALTER TABLE node_volumes RENAME TO volumes;
ALTER TABLE node_files RENAME TO written_files;
