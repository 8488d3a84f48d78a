-- +goose Up

-- source is what lists show. sealed has the whole URL and the login.
ALTER TABLE repos ADD COLUMN sealed BYTEA;
ALTER TABLE repos ADD COLUMN by_member BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE repos ADD COLUMN ref TEXT NOT NULL DEFAULT '';
ALTER TABLE repos ADD COLUMN subfolder TEXT NOT NULL DEFAULT '';
ALTER TABLE repos ADD COLUMN checksum TEXT NOT NULL DEFAULT '';
ALTER TABLE repos ADD COLUMN host_key TEXT NOT NULL DEFAULT '';
ALTER TABLE repos ADD COLUMN revision TEXT NOT NULL DEFAULT '';
ALTER TABLE repos ADD COLUMN apps INTEGER NOT NULL DEFAULT 0;
ALTER TABLE repos ADD COLUMN broken INTEGER NOT NULL DEFAULT 0;
ALTER TABLE repos ADD COLUMN failure TEXT NOT NULL DEFAULT '';
-- In nanoseconds; 0 is never.
ALTER TABLE repos ADD COLUMN sync_every BIGINT NOT NULL DEFAULT 0;
ALTER TABLE repos ADD COLUMN synced_at TIMESTAMP;
ALTER TABLE repos ADD COLUMN due_at TIMESTAMP;

-- The apps of a git or archive repo, as of its last sync. sealed is the bundle, and null where there is an error.
CREATE TABLE repo_apps (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    repo        TEXT NOT NULL,
    folder      TEXT NOT NULL,
    name        TEXT NOT NULL,
    version     TEXT NOT NULL,
    description TEXT NOT NULL,
    digest      TEXT NOT NULL,
    size        BIGINT NOT NULL,
    error       TEXT,
    sealed      BYTEA,
    PRIMARY KEY (tenant, environment, repo, folder),
    FOREIGN KEY (tenant, environment, repo) REFERENCES repos (tenant, environment, name) ON DELETE CASCADE
);
CREATE INDEX repo_apps_by_name ON repo_apps (tenant, environment, repo, name, folder);

-- A consumer's credentials for a socket. They belong to its data record, and last while the provider's does.
CREATE TABLE links (
    id            TEXT PRIMARY KEY,
    tenant        TEXT NOT NULL,
    environment   TEXT NOT NULL,
    consumer      TEXT NOT NULL,
    consumer_data TEXT NOT NULL REFERENCES data_records (id),
    plug          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    provider_data TEXT NOT NULL REFERENCES data_records (id) ON DELETE CASCADE,
    socket        TEXT NOT NULL,
    interface     TEXT NOT NULL,
    login         TEXT NOT NULL,
    sealed        BYTEA NOT NULL,
    connected     BOOLEAN NOT NULL,
    UNIQUE (consumer_data, plug, provider_data, socket)
);
CREATE INDEX links_by_provider ON links (provider_data);
CREATE INDEX links_by_scope ON links (tenant, environment);

-- The name of a job or a workflow.
ALTER TABLE deployments ADD COLUMN task TEXT NOT NULL DEFAULT '';
CREATE INDEX deployments_by_task ON deployments (subject_id, task, created_at);

CREATE TABLE schedules (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    job         TEXT NOT NULL,
    cron        TEXT NOT NULL,
    time_zone   TEXT NOT NULL,
    due_at      TIMESTAMP NOT NULL,
    PRIMARY KEY (stack_id, job)
);
CREATE INDEX schedules_by_time ON schedules (due_at);

-- Runs in a row that were missed for one reason. next_at is when the one after them was due.
CREATE TABLE missed_runs (
    stack_id TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    job      TEXT NOT NULL,
    first_at TIMESTAMP NOT NULL,
    last_at  TIMESTAMP NOT NULL,
    next_at  TIMESTAMP NOT NULL,
    count    INTEGER NOT NULL,
    reason   TEXT NOT NULL,
    PRIMARY KEY (stack_id, job, first_at)
);
